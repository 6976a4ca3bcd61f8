#pragma once

#include "support/result.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kweld {

/// Owns a file descriptor.
class FileDescriptor {
public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor &operator=(FileDescriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

private:
  int number_;
};

/// An `io` error from errno: "cannot ACTION PATH: REASON".
tl::unexpected<Error> fail_with_errno(const char *action, const std::string &path);

/// Never waits, not even for a named pipe. On failure, errno tells why.
FileDescriptor open_to_read(const std::string &path);

/// The whole of a regular file. `path` is for messages.
Result<std::string> read_file(const FileDescriptor &file, const std::string &path,
                              std::uint64_t max_bytes);
Result<std::string> read_file(const std::string &path, std::uint64_t max_bytes = UINT32_MAX);

/// Writes at an offset. Past the limit on file sizes it fails, where write() would raise SIGXFSZ.
Result<> write_at(const FileDescriptor &file, const std::string &path, std::string_view bytes,
                  std::uint64_t offset);

/// Readers see the old file or the whole new one, which is private to its user. The bytes pass
/// through `staging`, by default a name beside `path`.
Result<> write_file_atomically(const std::string &path, std::string_view bytes,
                               std::string staging = {});

/// Creates a folder and its missing parents, private to their user.
Result<> make_private_directory(const std::string &path);

/// Closes all but the standard three, so that a helper keeps none of a program's pipes open.
void close_inherited_descriptors();

/// The program or library that this function was linked into, or nothing if /proc is absent.
/// Unlike dladdr(), it gives an absolute path however the file was loaded.
std::string path_of_this_code();

} // namespace kweld
