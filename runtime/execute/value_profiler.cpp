#include "runtime/execute/value_profiler.h"

namespace kweld {

bool has_value(const Values &values, const FixedValue &fixed) {
  return std::string_view(values).substr(fixed.position).starts_with(fixed.bytes);
}

std::vector<FixedValue> ValueProfiler::observe(std::span<const ByteRange> ranges,
                                               const Values &values, std::uint64_t launches) {
  watched_.resize(ranges.size());
  bool news = false;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    auto &[value, streak] = watched_[i];
    if (value.position != ranges[i].position || value.bytes.size() != ranges[i].size ||
        !has_value(values, value)) {
      value.position = ranges[i].position;
      value.bytes.assign(values, ranges[i].position, ranges[i].size);
      streak = 0;
    }
    news = ++streak == launches || news;
  }

  std::vector<FixedValue> stable;
  for (const auto &[value, streak] : watched_)
    if (news && streak >= launches)
      stable.push_back(value);
  return stable;
}

} // namespace kweld
