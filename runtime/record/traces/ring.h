#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace kweld::record {

/// Counts the launches since a queue was made.
using Position = std::uint64_t;

/// The latest items of an endless sequence, by their positions in it. It grows only as needed, and
/// uses its slots again.
template <class Item> class Ring {
public:
  [[nodiscard]] Position begin() const { return begin_; }
  [[nodiscard]] Position end() const { return end_; }
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return end_ == begin_; }
  Item &front() { return (*this)[begin_]; }
  Item &operator[](Position position) { return slots_[position & mask_]; }
  const Item &operator[](Position position) const { return slots_[position & mask_]; }

  /// The slot that `push` will add. It holds whatever it held before.
  Item &next() {
    if (slots_.empty() || size() > mask_) [[unlikely]]
      grow();
    return (*this)[end_];
  }
  Item &push() {
    Item &slot = next();
    ++end_;
    return slot;
  }
  void drop_before(Position position) { begin_ = std::max(begin_, position); }

private:
  void grow() {
    std::vector<Item> larger(std::max<std::size_t>(2 * slots_.size(), 2));
    for (Position position = begin_; position < end_; ++position)
      larger[position % larger.size()] = std::move((*this)[position]);
    slots_.swap(larger);
    mask_ = slots_.size() - 1;
  }

  std::vector<Item> slots_;
  Position mask_ = 0;
  Position begin_ = 0;
  Position end_ = 0;
};

inline std::uint32_t mix(std::uint32_t hash, std::uint64_t value) {
  return static_cast<std::uint32_t>(((hash ^ (value << 17U)) + value + 1) * 0x9e3779b97f4a7c15U >>
                                    32U);
}

} // namespace kweld::record
