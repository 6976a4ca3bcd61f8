#include "jit/plan/group.h"

#include "jit/plan/cost.h"
#include "jit/plan/driver_faults.h"
#include "jit/plan/properties.h"

namespace kweld::jit {
namespace {

constexpr std::size_t max_rewrites = 32;

} // namespace

Sharing Group::sharing_of(std::uint32_t memory) const {
  Sharing widest{memory};
  for (const Verdict *verdict : verdicts)
    for (const Sharing &sharing : verdict->sharings)
      if (sharing.memory == memory) {
        widest.overlap = std::max(widest.overlap, sharing.overlap);
        widest.trusted = widest.trusted || sharing.trusted;
      }
  return widest;
}

tl::expected<Group, Cut> GroupFormer::form(const Launches &launches) {
  auto plain = form(launches, Reshape::other_dimensions, Remedy::none);
  if (plain || plain.error().refusal.reason == Reason::resource_limit ||
      plain.error().refusal.reason == Reason::nothing_to_gain)
    return plain;
  const auto has_rows = [&](auto launch) { return workspace_.members[launch].dimensions > 1; };
  if (llvm::any_of(launches, has_rows))
    if (auto reshaped = form(launches, Reshape::other_shapes, Remedy::none))
      return reshaped;
  const auto has_offset = [&](auto launch) {
    return workspace_.request.launches[launch].offset_at;
  };
  if (llvm::any_of(launches, has_offset))
    if (auto lined_up = form(launches, Reshape::other_dimensions, Remedy::line_up))
      return lined_up;
  return form(launches, Reshape::other_dimensions, Remedy::move_code);
}

tl::expected<Group, Cut> GroupFormer::form(const Launches &launches, Reshape reshape,
                                           Remedy remedy) {
  Group group{launches, {}, reshape};
  for (const std::uint32_t launch : launches)
    group.members.push_back(&workspace_.members[launch]);
  return settle(std::move(group), remedy);
}

/// Lays out the members and judges them, again after each rewrite.
tl::expected<Group, Cut> GroupFormer::settle(Group group, Remedy remedy) {
  const Launches &launches = group.launches;
  const auto cut = [&](Reason reason, std::string detail) {
    return tl::unexpected(Cut{workspace_.refusal(reason, {launches.front(), launches.back()},
                                                 std::nullopt, "", std::move(detail)),
                              group.assumptions.denied});
  };

  if (one_dwarfs_the_rest(group.members, workspace_.job.device))
    return cut(Reason::nothing_to_gain, "");
  for (std::size_t rewrites = 0;; ++rewrites) {
    group.assumptions = {};
    if (auto limit = exceeded_limit(group.members, workspace_, group.assumptions))
      return cut(Reason::resource_limit, std::move(*limit));
    auto layout = lay_out(group.members, group.reshape, group.assumptions);
    if (!layout)
      return cut(Reason::incompatible_ranges, "");
    group.layout = std::move(*layout);

    const Verdict *refusing = judge_pairs(group);
    const auto waits = [&](const Verdict *each) { return needs_barrier(*each, workspace_); };
    const bool adds_barrier = !refusing && llvm::any_of(group.verdicts, waits);
    if (would_meet_barrier(group.members, adds_barrier))
      return cut(Reason::driver_fault, "a barrier beside a loop that does not count");
    if (!refusing && (group.layout.needs_groups || adds_barrier) &&
        would_build_slowly(group.members))
      return cut(Reason::resource_limit, "the driver's time to build it");
    if (!refusing)
      return group;
    if (rewrites == max_rewrites || !apply(remedy, *refusing, group))
      return tl::unexpected(cut_for(*refusing));
  }
}

void GroupFormer::attach_reshaped_maps(Group &group) {
  for (std::size_t next = 0, rewrites = 0; next < group.verdicts.size() && rewrites < max_rewrites;)
    if (auto attached = with_map_attached(group, *group.verdicts[next++])) {
      group = std::move(*attached);
      next = 0;
      ++rewrites;
    }
}

std::optional<Group> GroupFormer::with_map_attached(const Group &group, const Verdict &verdict) {
  const bool reader_moves = group.layout.is_reshaped(verdict.second);
  // A promotion speaks of the items as launched, and gives the same gain.
  const auto is_promoted = [&](unsigned memory) {
    return workspace_.promotions[memory] != Promotion::none;
  };
  const auto uses_promotion = [&](const Member *member) {
    return llvm::any_of(member->reads.set_bits(), is_promoted) ||
           llvm::any_of(member->writes.set_bits(), is_promoted);
  };
  if (reader_moves == group.layout.is_reshaped(verdict.first) || uses_promotion(verdict.first) ||
      uses_promotion(verdict.second))
    return std::nullopt;
  for (const Sharing &sharing : verdict.sharings) {
    Group changed = group;
    if (rewrites_.attach(changed.members, group.place_of(verdict.first),
                         group.place_of(verdict.second), sharing.memory,
                         reader_moves ? passes::Direction::stores : passes::Direction::loads))
      if (auto settled = settle(std::move(changed), Remedy::none))
        return std::move(*settled);
  }
  return std::nullopt;
}

bool GroupFormer::apply(Remedy remedy, const Verdict &refusing, Group &group) {
  const std::size_t first = group.place_of(refusing.first);
  const std::size_t second = group.place_of(refusing.second);
  if (remedy != Remedy::move_code)
    return remedy == Remedy::line_up && rewrites_.line_up(group.members, first, second);
  const std::uint32_t memory = refusing.sharings.back().memory;
  const std::size_t members = group.members.size();
  if (!rewrites_.mend(group.members, first, second, memory))
    return false;
  if (group.members.size() == members)
    group.recomputed.push_back(memory);
  return true;
}

/// Returns the first verdict that refuses. The nearest writer comes first: it is the one to mend.
const Verdict *GroupFormer::judge_pairs(Group &group) {
  group.verdicts.clear();
  const Members &members = group.members;
  for (std::size_t second = 1; second < members.size(); ++second)
    for (std::size_t first = second; first-- > 0;) {
      if (!members[first]->conflicts_with(*members[second]))
        continue;
      const Verdict &verdict = verdicts_.of(*members[first], *members[second], group.layout);
      if (verdict.refuses())
        return &verdict;
      group.verdicts.push_back(&verdict);
    }
  return nullptr;
}

Cut GroupFormer::cut_for(const Verdict &verdict) const {
  const Sharing &sharing = verdict.sharings.back();
  const Reason reason = passes::reason_for(*sharing.first, *sharing.second);
  const bool first_is_to_blame =
      sharing.first->offset.has_opaque_term() && !sharing.second->offset.has_opaque_term();
  const Member &writer = *verdict.first;
  const bool is_too_costly =
      sharing.first->touch.writes && sharing.second->touch.reads && !writer.needs_groups &&
      !has_loop(*writer.stage.function) &&
      !recomputing_pays(writer, *verdict.second, sharing.memory, workspace_.job.device);
  Cut cut{
      workspace_.refusal(reason, {writer.launch, verdict.second->launch}, sharing.memory,
                         (first_is_to_blame ? sharing.first : sharing.second)->location,
                         is_too_costly ? "computing it again at each read would cost more" : ""),
      verdict.assumptions.denied};
  if (reason == Reason::index_may_wrap)
    for (const Member *member : {verdict.first, verdict.second})
      llvm::append_range(cut.denied, member->stage.assumptions.denied);
  return cut;
}

} // namespace kweld::jit
