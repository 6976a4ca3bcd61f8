#include "runtime/record/traces/history.h"

#include "runtime/record/traces/cut_finder.h"

#include <atomic>
#include <bit>

namespace kweld::record {

History::History() {
  static std::atomic<std::uint64_t> made{0};
  serial_ = ++made;
}

std::uint32_t History::add(const LaunchInfo &launch) {
  const Position now = end();
  Entry &entry = entries_.push();
  entry = {launch.kernel, static_cast<std::uint32_t>(launch.buffers.size()), distances_.end(),
           launch.program, 4 * launch.items};
  std::uint32_t dataflow = launch.kernel;
  for (Usage *usage : launch.buffers) {
    const bool known = usage->history == serial_;
    const bool recent = known && now - usage->last <= CutFinder::max_period;
    const Position argument = distances_.end();
    distances_.push() = known ? argument - usage->argument : 0;
    dataflow = mix(dataflow, recent ? now - usage->last + 1 : 0);
    entry.bytes = std::max(entry.bytes, usage->size);
    *usage = {usage->size, serial_, recent ? usage->first : now, now, argument};
  }
  return dataflow;
}

void History::drop_before(Position position) {
  distances_.drop_before(position < end() ? entries_[position].first_argument : distances_.end());
  entries_.drop_before(position);
}

std::uint32_t History::signature(Position position, Position start) const {
  const Entry &entry = entries_[position];
  const Position origin = entries_[start].first_argument;
  std::uint32_t signature = entry.kernel;
  for (Position at = entry.first_argument; at < entry.first_argument + entry.buffers; ++at)
    signature = mix(signature, distances_[at] <= at - origin ? distances_[at] : 0);
  return signature;
}

std::uint8_t History::size_class(Position position) const {
  return static_cast<std::uint8_t>(std::bit_width(entries_[position].bytes) / 2);
}

std::size_t History::period(Position start, std::size_t count) const {
  std::size_t period = 1;
  for (Position at = start; at + period < start + count; ++at)
    if (entries_[at].kernel != entries_[at + period].kernel) {
      ++period;
      at = start - 1;
    }
  return period;
}

} // namespace kweld::record
