#pragma once

#include "jit/plan/layout.h"
#include "passes/analysis/coverage.h"

#include <map>

namespace kweld::jit {

/// Removes a dependence between work-items by moving a member's items, or its code.
class Rewrites {
public:
  explicit Rewrites(Workspace &workspace) : workspace_(workspace) {}

  /// `members[first]` writes `memory`, and `members[second]` comes later and reads it elsewhere.
  /// Changes `members` and returns true if that can be mended.
  bool mend(Members &members, std::size_t first, std::size_t second, std::uint32_t memory);

  /// Makes the two one member: the reader runs where the writer stores, or the writer where the
  /// reader loads.
  bool attach(Members &members, std::size_t first, std::size_t second, std::uint32_t memory,
              passes::Direction direction);

  /// Moves one of the two so that equal global ids meet, if their offsets differ.
  bool line_up(Members &members, std::size_t first, std::size_t second);

private:
  const Member *shifted(const Member &member, const Member &other);
  const Member *with_producer(const Member &producer, const Member &consumer, std::uint32_t memory);
  const Member *with_map(const Member &host, passes::Direction direction, const Member &map,
                         std::uint32_t memory);
  const Member *adopt(std::optional<passes::Stage> stage, const Member &model);

  using Made = std::map<std::tuple<const Member *, const Member *, std::uint32_t>, const Member *>;
  Workspace &workspace_;
  Made inlined_;
  std::map<passes::Direction, Made> attached_;
  Made shifted_;
};

} // namespace kweld::jit
