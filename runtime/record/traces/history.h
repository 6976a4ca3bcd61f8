#pragma once

#include "runtime/record/traces/ring.h"

#include <chrono>
#include <span>

namespace kweld::record {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::uint64_t;

/// Where a buffer stands in the history that saw it last.
struct Usage {
  std::uint64_t size = 0;
  std::uint64_t history = 0;
  /// The first and the last of its recent launches.
  Position first = 0;
  Position last = 0;
  /// Of its last use, counting every buffer argument of every launch.
  Position argument = 0;
};

/// What is noted of each launch, fill or copy, whether or not it is held back.
struct LaunchInfo {
  /// Hashes of the kernel and of its program that are the same in every run. A fill or a copy has
  /// no program.
  std::uint32_t kernel = 0;
  std::uint64_t program = 0;
  std::uint64_t items = 0;
  std::span<Usage *const> buffers;
};

/// The latest launches of one queue: their kernels, and how their buffers connect them.
class History {
public:
  struct Entry {
    std::uint32_t kernel = 0;
    std::uint32_t buffers = 0;
    Position first_argument = 0;
    std::uint64_t program = 0;
    /// Of its largest buffer, or four for each item if that is more.
    std::uint64_t bytes = 0;
    /// The buffers that it was the last to use, and that have since been released.
    std::uint16_t released = 0;
    /// The length of the known trace that it was part of.
    std::uint16_t matched = 0;
  };

  History();

  [[nodiscard]] Position end() const { return entries_.end(); }
  Entry &operator[](Position position) { return entries_[position]; }
  const Entry &operator[](Position position) const { return entries_[position]; }
  /// Whether the buffer's last use is among the launches that are kept.
  [[nodiscard]] bool knows(const Usage &usage) const {
    return usage.history == serial_ && usage.last >= entries_.begin();
  }

  /// Gives the launch's dataflow hash, as a `CutFinder` takes it.
  std::uint32_t add(const LaunchInfo &launch);
  void drop_before(Position position);

  /// Names a launch by its kernel and by which arguments since `start` were the same buffers. So a
  /// sequence has the same signatures whatever came before it.
  [[nodiscard]] std::uint32_t signature(Position position, Position start) const;
  /// Launches that differ about fourfold in size, or more, are of different classes.
  [[nodiscard]] std::uint8_t size_class(Position position) const;
  /// The least distance at which these launches' kernels repeat.
  [[nodiscard]] std::size_t period(Position start, std::size_t count) const;

  template <class Field>
  std::uint64_t sum(Field Entry::*field, Position start, Position end) const {
    std::uint64_t total = 0;
    for (Position position = start; position < end; ++position)
      total += entries_[position].*field;
    return total;
  }

private:
  std::uint64_t serial_;
  Ring<Entry> entries_;
  /// For each buffer argument, how far back the same buffer was one before, or zero.
  Ring<Position> distances_;
};

} // namespace kweld::record
