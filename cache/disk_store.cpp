#include "cache/disk_store.h"

#include "cache/ledger.h"
#include "support/files.h"

#include <algorithm>
#include <cerrno>
#include <dirent.h>
#include <fcntl.h>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

namespace kweld::cache {
namespace {

constexpr std::string_view entry_suffix = ".entry";
constexpr const char *staging_name = "/incoming";
constexpr std::uint64_t block_bytes = 4096;

std::uint64_t in_whole_blocks(std::uint64_t bytes) {
  return (bytes + block_bytes - 1) / block_bytes * block_bytes;
}

bool is_absent(int error) { return error == ENOENT || error == ENOTDIR; }

/// Entries are code that will run, so nobody else may have been able to write one.
bool is_trusted(const FileDescriptor &file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// The kernel's own time stamps are too coarse to order uses. A read-only folder keeps its old
/// ones.
void mark_used(const std::string &path) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const timespec times[] = {now, now};
  utimensat(AT_FDCWD, path.c_str(), times, 0);
}

std::chrono::system_clock::time_point modified_at(const struct stat &status) {
  return std::chrono::system_clock::from_time_t(status.st_mtim.tv_sec) +
         std::chrono::nanoseconds(status.st_mtim.tv_nsec);
}

std::optional<Digest> key_named_by(std::string_view name, std::string_view shard) {
  if (!name.starts_with(shard) || !name.ends_with(entry_suffix))
    return std::nullopt;
  name.remove_suffix(entry_suffix.size());
  const std::optional<Digest> key = Digest::from_hex(name);
  return key && key->hex() == name ? key : std::nullopt;
}

Result<> list_shard(const std::string &root, const std::string &shard,
                    std::vector<DiskStore::Item> &items) {
  const std::string path = root + "/" + shard;
  const std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir(path.c_str()), closedir);
  if (!folder)
    return is_absent(errno) ? Result<>() : fail_with_errno("list", path);
  while (const dirent *file = readdir(folder.get())) {
    const std::optional<Digest> key = key_named_by(file->d_name, shard);
    struct stat status{};
    if (key && fstatat(dirfd(folder.get()), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode))
      items.push_back({*key, in_whole_blocks(status.st_size), modified_at(status)});
  }
  return {};
}

} // namespace

DiskStore::DiskStore(const std::string &directory, std::uint64_t max_bytes)
    : root_(directory + "/entries-1"), max_bytes_(max_bytes) {}

std::string DiskStore::path_of(const Digest &key) const {
  const std::string name = key.hex();
  return root_ + "/" + name.substr(0, 2) + "/" + name + std::string(entry_suffix);
}

void DiskStore::stop_waiting() {
  stop_waiting_at_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(10);
}

Result<std::optional<Entry>> DiskStore::get(const Digest &key) {
  Result<std::optional<Entry>> entry = peek(key);
  if (entry && *entry)
    mark_used(path_of(key));
  return entry;
}

Result<std::optional<Entry>> DiskStore::peek(const Digest &key) const {
  const std::string path = path_of(key);
  const FileDescriptor file = open_to_read(path);
  if (!file && is_absent(errno))
    return std::nullopt;
  KWELD_ASSIGN(const std::string bytes, read_file(file, path, max_entry_bytes));

  Result<Entry> entry = is_trusted(file)
                            ? unseal(bytes, key)
                            : fail(ErrorKind::damaged, "another user could have written it");
  if (!entry)
    return fail(entry.error().kind, "cannot use " + path + ": " + entry.error().message);
  return *std::move(entry);
}

Result<> DiskStore::put(const Entry &entry) {
  const std::string bytes = seal(entry);
  const std::uint64_t size = in_whole_blocks(bytes.size());
  if (const std::uint64_t limit = std::min(max_bytes_, max_entry_bytes); size > limit)
    return fail(ErrorKind::out_of_memory, "an entry of " + std::to_string(size) +
                                              " bytes exceeds the limit of " +
                                              std::to_string(limit));

  KWELD_ASSIGN(Ledger ledger, Ledger::lock(root_, stop_waiting_at_));
  std::optional<std::uint64_t> used = ledger.used_bytes();
  if (!used || *used > max_bytes_ - size) {
    // Freeing a tenth spreads the scan's cost over many writes.
    KWELD_ASSIGN(used, evict_down_to(std::min(max_bytes_ - size, max_bytes_ - max_bytes_ / 10)));
  }
  // Counted first, so that a writer who is killed leaves the count high.
  KWELD_TRY(ledger.record(*used + size));

  // Writers share one staging name, so those who are killed leave at most one file behind.
  const std::string path = path_of(entry.key);
  KWELD_TRY(make_private_directory(path.substr(0, path.rfind('/'))));
  KWELD_TRY(write_file_atomically(path, bytes, root_ + staging_name));
  mark_used(path);
  return {};
}

Result<std::vector<DiskStore::Item>> DiskStore::list() const {
  constexpr std::string_view digits = "0123456789abcdef";
  std::vector<Item> items;
  for (const char high : digits)
    for (const char low : digits)
      KWELD_TRY(list_shard(root_, {high, low}, items));
  std::ranges::sort(items, {}, &Item::last_used);
  return items;
}

Result<> DiskStore::remove(const std::vector<Item> &items) {
  if (items.empty())
    return {};
  KWELD_ASSIGN(Ledger ledger, Ledger::lock(root_, stop_waiting_at_));
  unlink((root_ + staging_name).c_str());
  for (const Item &item : items)
    KWELD_TRY(delete_file(item.key));
  KWELD_ASSIGN(const std::uint64_t used, evict_down_to(UINT64_MAX));
  return ledger.record(used);
}

/// Returns how many bytes stay.
Result<std::uint64_t> DiskStore::evict_down_to(std::uint64_t bytes) {
  KWELD_ASSIGN(const std::vector<Item> items, list());
  std::uint64_t used = 0;
  for (const Item &item : items)
    used += item.bytes;
  for (auto oldest = items.begin(); used > bytes; ++oldest) {
    KWELD_TRY(delete_file(oldest->key));
    used -= oldest->bytes;
  }
  return used;
}

Result<> DiskStore::delete_file(const Digest &key) {
  const std::string path = path_of(key);
  if (unlink(path.c_str()) != 0 && !is_absent(errno))
    return fail_with_errno("delete", path);
  return {};
}

} // namespace kweld::cache
