#include "jit/plan/verdicts.h"

#include "passes/analysis/witness.h"

#include <llvm/ADT/Sequence.h>

namespace kweld::jit {
namespace {

/// Whether the first sizes of the box are those at a position of the values.
bool starts_with_sizes(const Box &box, std::uint32_t position, unsigned count, Workspace &workspace,
                       Assumptions &assumptions) {
  return llvm::all_of(llvm::seq(count), [&](unsigned dimension) {
    return assumptions.require_equal(box[dimension],
                                     workspace.table.load(position + 8 * dimension, 8));
  });
}

/// A property speaks of the work-items that the user launched. A transfer has none, flattening and
/// rewriting hand work to other items, and rows of another length give them other numbers.
bool has_items_as_launched(const Member &member, const Box *numbered_in, Workspace &workspace,
                           Assumptions &assumptions) {
  const LaunchShape &launch = workspace.request.launches[member.launch];
  return launch.operation == Operation::kernel && !member.flattened &&
         &member == &workspace.members[member.launch] &&
         (!numbered_in || starts_with_sizes(*numbered_in, launch.global_at, launch.dimensions - 1U,
                                            workspace, assumptions));
}

/// The kernel's work-group size may come from a third launch, of which a property says nothing.
bool has_groups_as_launched(Verdict &verdict, const Box &local, Workspace &workspace) {
  const LaunchShape &first = workspace.request.launches[verdict.first->launch];
  const LaunchShape &second = workspace.request.launches[verdict.second->launch];
  const auto agrees = [&](const LaunchShape &launch) {
    return !launch.local_at || starts_with_sizes(local, *launch.local_at, launch.dimensions,
                                                 workspace, verdict.assumptions);
  };
  return (first.local_at || second.local_at) && agrees(first) && agrees(second);
}

} // namespace

const Verdict &Verdicts::of(const Member &first, const Member &second, const Layout &layout) {
  const auto box_of = [&](const Member &member) {
    return layout.is_reshaped(&member) ? member.stage.geometry.extent : layout.extent;
  };
  passes::Correspondence items;
  Identities identities;
  const auto remember = [&](const Box &box) {
    for (const Uniform &size : box)
      identities.push_back(size.identity());
  };
  const bool any_reshaped = layout.is_reshaped(&first) || layout.is_reshaped(&second);
  if (any_reshaped && !passes::same_box(box_of(first), box_of(second))) {
    items.boxes = {box_of(first), box_of(second)};
    remember(items.boxes->first);
    remember(items.boxes->second);
  } else if (layout.local && !any_reshaped) {
    items.local = layout.local;
    remember(*layout.local);
  }
  const auto [entry, is_new] = known_.try_emplace({&first, &second, std::move(identities)});
  if (is_new)
    entry->second = judge(first, second, items);
  return entry->second;
}

Verdict Verdicts::judge(const Member &first, const Member &second,
                        const passes::Correspondence &items) {
  Verdict verdict{&first, &second};
  for (const passes::Access &earlier : first.stage.accesses)
    for (const passes::Access &later : second.stage.accesses) {
      if (!passes::may_conflict(earlier, later))
        continue;
      verdict.assumptions.denied.clear();
      Sharing sharing{earlier.memory, passes::classify(earlier, later, items, verdict.assumptions),
                      false, &earlier, &later};
      if (sharing.overlap == Overlap::anybody)
        if (const auto asserted = verdict.assumptions.attempt(
                [&] { return asserted_overlap(sharing, verdict, items); })) {
          sharing.overlap = *asserted;
          sharing.trusted = true;
        }
      const auto says_as_much = [&](const Sharing &each) {
        return each.memory == sharing.memory && each.overlap >= sharing.overlap &&
               each.trusted == sharing.trusted;
      };
      if (llvm::none_of(verdict.sharings, says_as_much))
        verdict.sharings.push_back(sharing);
      if (verdict.refuses())
        return verdict;
    }
  return verdict;
}

/// What a property claims, where the analysis can neither prove nor disprove it.
std::optional<Overlap> Verdicts::asserted_overlap(const Sharing &sharing, Verdict &verdict,
                                                  const passes::Correspondence &items) {
  if (passes::reason_for(*sharing.first, *sharing.second) != Reason::unknown_index)
    return std::nullopt;
  const Promotion promotion = workspace_.promotions[sharing.memory];
  const bool in_group = promotion == Promotion::to_local && items.local &&
                        has_groups_as_launched(verdict, *items.local, workspace_);
  if (!in_group && promotion != Promotion::to_private && !workspace_.request.options.no_barriers)
    return std::nullopt;
  if (!has_items_as_launched(*verdict.first, items.boxes ? &items.boxes->first : nullptr,
                             workspace_, verdict.assumptions) ||
      !has_items_as_launched(*verdict.second, items.boxes ? &items.boxes->second : nullptr,
                             workspace_, verdict.assumptions) ||
      passes::find_collision(*sharing.first, *sharing.second, verdict.second->stage.geometry,
                             in_group ? (*items.local)[0].sample() : 1, workspace_.table))
    return std::nullopt;
  return in_group ? Overlap::same_group : Overlap::same_item;
}

} // namespace kweld::jit
