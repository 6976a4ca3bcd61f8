#include "runtime/record/host_ranges.h"

namespace kweld::record {

std::shared_ptr<Storage> HostRanges::Range::live_buffer() {
  for (; !buffers.empty(); buffers.pop_back())
    if (auto buffer = buffers.back().lock();
        buffer && (buffer->references > 0 || buffer->all_held_uses > 0))
      return buffer;
  return nullptr;
}

void HostRanges::add(const std::shared_ptr<Storage> &buffer,
                     const std::function<void(Storage &)> &overlaps) {
  if (ranges_.size() >= sweep_at_) {
    for (auto each = ranges_.begin(); each != ranges_.end();)
      each = each->second.live_buffer() ? std::next(each) : ranges_.erase(each);
    sweep_at_ = std::max(2 * ranges_.size(), sweep_at_);
  }

  auto start = reinterpret_cast<std::uintptr_t>(buffer->address);
  Range merged{start + buffer->size};
  auto other = ranges_.upper_bound(start);
  if (other != ranges_.begin() && std::prev(other)->second.end > start)
    --other;
  for (; other != ranges_.end() && other->first < merged.end; other = ranges_.erase(other)) {
    Range &range = other->second;
    const auto live = range.live_buffer();
    if (!live)
      continue;
    overlaps(*live);
    start = std::min(start, other->first);
    merged.end = std::max(merged.end, range.end);
    if (range.buffers.size() > merged.buffers.size())
      range.buffers.swap(merged.buffers);
    merged.buffers.insert(merged.buffers.end(), range.buffers.begin(), range.buffers.end());
  }
  merged.buffers.push_back(buffer);
  ranges_.emplace(start, std::move(merged));
}

} // namespace kweld::record
