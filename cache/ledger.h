#pragma once

#include "support/files.h"

#include <atomic>
#include <chrono>

namespace kweld::cache {

/// The right to write to a disk store, and the count of bytes in it. The count spares each writer
/// a scan; it may run high, but never low.
class Ledger {
public:
  using Moment = std::chrono::steady_clock::time_point;

  /// Creates the folder if needed, checks that it is the user's own, and waits briefly for a turn.
  /// Another thread may bring `latest` forward, to end the wait sooner.
  static Result<Ledger> lock(const std::string &root,
                             const std::atomic<Moment> &latest = Moment::max());

  Ledger(Ledger &&) = default;
  ~Ledger();

  /// Absent when nobody has counted yet.
  std::optional<std::uint64_t> used_bytes() const;
  Result<> record(std::uint64_t used_bytes);

private:
  Ledger(FileDescriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  FileDescriptor file_;
  std::string path_;
};

} // namespace kweld::cache
