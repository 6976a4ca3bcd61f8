#pragma once

#include "jit/plan/layout.h"

#include <map>

namespace kweld::jit {

/// Removes a dependence between work-items by moving one member's code into another's.
class Rewrites {
public:
  explicit Rewrites(Workspace &workspace) : workspace_(workspace) {}

  /// `members[first]` writes `memory`, and `members[second]` comes later and reads it elsewhere.
  /// Changes `members` and returns true if that can be mended.
  bool mend(Members &members, std::size_t first, std::size_t second, std::uint32_t memory);

private:
  const Member *with_producer(const Member &producer, const Member &consumer, std::uint32_t memory);
  const Member *with_epilogue(const Member &host, const Member &map, std::uint32_t memory);
  const Member *adopt(std::optional<passes::Stage> stage, const Member &model);

  using Made = std::map<std::tuple<const Member *, const Member *, std::uint32_t>, const Member *>;
  Workspace &workspace_;
  Made inlined_;
  Made attached_;
};

} // namespace kweld::jit
