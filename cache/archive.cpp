#include "cache/archive.h"

#include "support/bytes.h"

#include <istream>
#include <ostream>

namespace kweld::cache {
namespace {

constexpr std::string_view archive_magic = "kweldexp";
constexpr std::uint32_t archive_version = 1;

template <class T> void write_number(std::ostream &out, T number) {
  std::string bytes;
  append_number(bytes, number);
  out << bytes;
}

/// Grows as the bytes arrive, so a wrong size allocates nothing.
Result<std::string> read_exactly(std::istream &in, std::uint64_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const std::size_t start = bytes.size();
    bytes.resize(std::min<std::uint64_t>(size, start + 65536));
    if (!in.read(bytes.data() + start, static_cast<std::streamsize>(bytes.size() - start)))
      return fail(ErrorKind::damaged, "it is truncated");
  }
  return bytes;
}

template <class T> Result<T> read_number(std::istream &in) {
  KWELD_ASSIGN(const std::string bytes, read_exactly(in, sizeof(T)));
  std::string_view rest = bytes;
  return take_number<T>(rest);
}

Result<> read_archive_header(std::istream &in) {
  if (read_exactly(in, archive_magic.size()).value_or("") != archive_magic)
    return fail(ErrorKind::damaged, "it was not made by `kweld cache export`");
  KWELD_ASSIGN(const std::uint32_t version, read_number<std::uint32_t>(in));
  if (version != archive_version)
    return fail(ErrorKind::unsupported,
                "its format, " + std::to_string(version) + ", needs a later release of kweld");
  return {};
}

Result<Entry> read_archived_entry(std::istream &in, std::uint64_t size) {
  if (size > max_entry_bytes)
    return fail(ErrorKind::damaged, "its size is past the limit");
  KWELD_ASSIGN(const std::string bytes, read_exactly(in, size));
  return unseal(bytes);
}

} // namespace

ArchiveWriter::ArchiveWriter(std::ostream &out) : out_(out) {
  out_ << archive_magic;
  write_number(out_, archive_version);
}

void ArchiveWriter::add(const Entry &entry) {
  const std::string bytes = seal(entry);
  write_number<std::uint64_t>(out_, bytes.size());
  out_ << bytes;
  ++count_;
}

void ArchiveWriter::finish() {
  write_number<std::uint64_t>(out_, 0);
  write_number(out_, count_);
  out_.flush();
}

Result<> read_archive(std::istream &in, const std::function<Result<>(const Entry &)> &visit) {
  KWELD_TRY(read_archive_header(in));
  std::uint64_t count = 0;
  for (;; ++count) {
    KWELD_ASSIGN(const std::uint64_t size, read_number<std::uint64_t>(in));
    if (size == 0)
      break;
    const Result<Entry> entry = read_archived_entry(in, size);
    if (!entry)
      return fail(entry.error().kind,
                  "entry " + std::to_string(count + 1) + ": " + entry.error().message);
    KWELD_TRY(visit(*entry));
  }
  KWELD_ASSIGN(const std::uint64_t promised, read_number<std::uint64_t>(in));
  if (promised != count || in.peek() != std::istream::traits_type::eof())
    return fail(ErrorKind::damaged, "its end does not match its entries");
  return {};
}

} // namespace kweld::cache
