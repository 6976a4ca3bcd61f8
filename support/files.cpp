#include "support/files.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <system_error>
#include <unistd.h>

namespace kweld {
namespace {

Result<> stage_and_rename(const std::string &path, std::string_view bytes,
                          const std::string &staging) {
  const FileDescriptor file(open(staging.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file)
    return fail_with_errno("write", path);
  KWELD_TRY(write_at(file, path, bytes, 0));
  if (std::rename(staging.c_str(), path.c_str()) != 0)
    return fail_with_errno("replace", path);
  return {};
}

} // namespace

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0)
    close(number_);
}

tl::unexpected<Error> fail_with_errno(const char *action, const std::string &path) {
  const std::string reason = std::generic_category().message(errno);
  return fail(ErrorKind::io, std::string("cannot ") + action + " " + path + ": " + reason);
}

FileDescriptor open_to_read(const std::string &path) {
  return FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

Result<std::string> read_file(const FileDescriptor &file, const std::string &path,
                              std::uint64_t max_bytes) {
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0)
    return fail_with_errno("read", path);
  if (!S_ISREG(status.st_mode))
    return fail(ErrorKind::io, path + " is not a regular file");
  if (static_cast<std::uint64_t>(status.st_size) > max_bytes)
    return fail(ErrorKind::io, path + " is larger than " + std::to_string(max_bytes) + " bytes");

  std::string bytes(status.st_size, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(file.get(), bytes.data() + done, bytes.size() - done, done);
    if (count > 0)
      done += count;
    else if (count == 0)
      bytes.resize(done);
    else if (errno != EINTR)
      return fail_with_errno("read", path);
  }
  return bytes;
}

Result<std::string> read_file(const std::string &path, std::uint64_t max_bytes) {
  return read_file(open_to_read(path), path, max_bytes);
}

Result<> write_at(const FileDescriptor &file, const std::string &path, std::string_view bytes,
                  std::uint64_t offset) {
  if (rlimit limit{};
      getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur) {
    errno = EFBIG;
    return fail_with_errno("write", path);
  }
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(file.get(), bytes.data() + done, bytes.size() - done, offset + done);
    if (count >= 0)
      done += count;
    else if (errno != EINTR)
      return fail_with_errno("write", path);
  }
  return {};
}

Result<> write_file_atomically(const std::string &path, std::string_view bytes,
                               std::string staging) {
  if (staging.empty())
    staging = path + ".part" + std::to_string(syscall(SYS_gettid));
  unlink(staging.c_str());
  Result<> written = stage_and_rename(path, bytes, staging);
  if (!written)
    unlink(staging.c_str());
  return written;
}

Result<> make_private_directory(const std::string &path) {
  const auto make = [&] { return mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
  if (make())
    return {};
  if (const std::size_t slash = path.rfind('/');
      errno == ENOENT && slash != std::string::npos && slash > 0) {
    KWELD_TRY(make_private_directory(path.substr(0, slash)));
    if (make())
      return {};
  }
  return fail_with_errno("create", path);
}

void close_inherited_descriptors() {
  constexpr long close_range_call = 436;
  if (syscall(close_range_call, 3U, ~0U, 0U) != 0)
    for (long number = std::min(sysconf(_SC_OPEN_MAX), 1L << 16); number > 2; --number)
      close(static_cast<int>(number));
}

std::string path_of_this_code() {
  const auto here = reinterpret_cast<std::uintptr_t>(&path_of_this_code);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char *rest = nullptr;
    const std::uintptr_t start = std::strtoull(line.c_str(), &rest, 16);
    if (start <= here && here < std::strtoull(rest + 1, nullptr, 16))
      return line.substr(std::min(line.find('/'), line.size()));
  }
  return {};
}

} // namespace kweld
