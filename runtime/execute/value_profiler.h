#pragma once

#include "runtime/model/request.h"

#include <span>

namespace kweld {

/// Watches some of a sequence's values, to find those that stay the same from launch to launch.
class ValueProfiler {
public:
  /// Gives the stable ones among `ranges`, whenever one has just been the same `launches` times.
  std::vector<FixedValue> observe(std::span<const ByteRange> ranges, const Values &values,
                                  std::uint64_t launches);

private:
  struct Watched {
    FixedValue value;
    std::uint64_t streak = 0;
  };

  std::vector<Watched> watched_;
};

bool has_value(const Values &values, const FixedValue &fixed);

} // namespace kweld
