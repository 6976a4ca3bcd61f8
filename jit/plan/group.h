#pragma once

#include "jit/plan/rewrites.h"
#include "jit/plan/verdicts.h"

namespace kweld::jit {

using Launches = std::vector<std::uint32_t>;

/// Launches that may run as one kernel, and how.
struct Group {
  Launches launches;
  Members members;
  Reshape reshape = Reshape::other_dimensions;
  Layout layout;
  /// One for each pair of members whose order matters.
  std::vector<const Verdict *> verdicts;
  /// The memories that a member computes for itself in place of reading another item's store.
  std::vector<std::uint32_t> recomputed;
  Assumptions assumptions;

  [[nodiscard]] std::size_t place_of(const Member *member) const {
    return llvm::find(members, member) - members.begin();
  }
  /// The widest overlap in one memory, and whether a property is trusted for any of it.
  [[nodiscard]] Sharing sharing_of(std::uint32_t memory) const;
};

/// Why launches cannot form a group, and the conditions that would have let them.
struct Cut {
  Refusal refusal;
  std::vector<Uniform> denied;
};

/// The legality check.
class GroupFormer {
public:
  explicit GroupFormer(Workspace &workspace)
      : workspace_(workspace), verdicts_(workspace), rewrites_(workspace) {}

  /// `launches` are in the order of the batch.
  tl::expected<Group, Cut> form(const Launches &launches);

  /// Moves maps of another shape into the members that they share elements with. Each then has the
  /// same address for an element, so a value passes in a register.
  void attach_reshaped_maps(Group &group);

private:
  enum class Remedy : std::uint8_t { none, line_up, move_code };

  tl::expected<Group, Cut> form(const Launches &launches, Reshape reshape, Remedy remedy);
  tl::expected<Group, Cut> settle(Group group, Remedy remedy);
  std::optional<Group> with_map_attached(const Group &group, const Verdict &verdict);
  bool apply(Remedy remedy, const Verdict &refusing, Group &group);
  const Verdict *judge_pairs(Group &group);
  [[nodiscard]] Cut cut_for(const Verdict &verdict) const;

  Workspace &workspace_;
  Verdicts verdicts_;
  Rewrites rewrites_;
};

} // namespace kweld::jit
