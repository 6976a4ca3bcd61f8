#include "jit/plan/verdicts.h"

#include "passes/analysis/witness.h"

namespace kweld::jit {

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
        if (const auto asserted = asserted_overlap(sharing, second, items)) {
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
std::optional<Overlap> Verdicts::asserted_overlap(const Sharing &sharing, const Member &second,
                                                  const passes::Correspondence &items) {
  const Promotion promotion = workspace_.promotions[sharing.memory];
  const bool in_group = promotion == Promotion::to_local && items.local;
  if (passes::reason_for(*sharing.first, *sharing.second) != Reason::unknown_index ||
      !(in_group || promotion == Promotion::to_private || workspace_.request.options.no_barriers))
    return std::nullopt;
  const auto collide_across = [&](std::int64_t block) {
    return passes::find_collision(*sharing.first, *sharing.second, second.stage.geometry, block,
                                  workspace_.table);
  };
  if (collide_across(in_group ? (*items.local)[0].sample() : 1))
    return std::nullopt;
  return in_group ? Overlap::same_group : Overlap::same_item;
}

} // namespace kweld::jit
