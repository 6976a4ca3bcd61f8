#pragma once

#include "runtime/record/storage.h"

#include <map>

namespace kweld::record {

/// The ranges of the host's memory that buffers use. Ranges that overlap are merged.
class HostRanges {
public:
  /// Calls `overlaps` for live buffers whose range it meets: for at least one if there are any, and
  /// for every one that had met none before.
  void add(const std::shared_ptr<Storage> &buffer, const std::function<void(Storage &)> &overlaps);

private:
  struct Range {
    std::uintptr_t end = 0;
    std::vector<std::weak_ptr<Storage>> buffers;

    /// Drops dead buffers until it finds a live one.
    std::shared_ptr<Storage> live_buffer();
  };

  std::map<std::uintptr_t, Range> ranges_;
  std::size_t sweep_at_ = 1024;
};

} // namespace kweld::record
