#include "jit/plan/layout.h"

namespace kweld::jit {
namespace {

/// Shapes that differ leave work-items idle. This many are too few to matter.
constexpr std::int64_t negligible_items = 4096;

/// The member whose dimensions the kernel takes.
const Member &anchor_of(const Members &members) {
  return **std::ranges::max_element(members, {}, [](const Member *member) {
    return std::pair(member->needs_groups, member->dimensions);
  });
}

bool agree_on_groups(const Members &members, const Member &anchor, Assumptions &assumptions) {
  return llvm::all_of(members, [&](const Member *member) {
    if (!member->needs_groups)
      return true;
    const Box &own = *member->stage.geometry.local;
    const Box &shared = *anchor.stage.geometry.local;
    return member->sub_group_size == anchor.sub_group_size &&
           assumptions.require_equal(own[0], shared[0]) &&
           assumptions.require_equal(own[1], shared[1]) &&
           assumptions.require_equal(own[2], shared[2]);
  });
}

/// A size that the user gave, which a barrier between the members could use.
std::optional<Box> given_group_size(const Members &members, const Layout &layout) {
  for (const Member *member : members)
    if (member->stage.geometry.local && layout.reshaped.empty())
      return member->stage.geometry.local;
  return std::nullopt;
}

bool is_wasteful(const Members &members, const Layout &layout) {
  std::int64_t largest = 0;
  for (const Member *member : members)
    largest = std::max(largest, passes::volume(member->stage.geometry.extent).sample());
  const Uniform items = passes::volume(layout.extent);
  return !items.is_defined() || (items.sample() - negligible_items) / 2 > largest;
}

/// Reshaped members are spread over rows, which a range that was trimmed to nothing leaves empty.
bool has_room_for_reshaped(const Layout &layout, Assumptions &assumptions) {
  return layout.reshaped.empty() ||
         llvm::all_of(llvm::ArrayRef(layout.extent).take_front(layout.dimensions - 1),
                      [&](const Uniform &size) { return assumptions.require(at_most(1, size)); });
}

} // namespace

std::optional<Layout> lay_out(const Members &members, Reshape reshape, Assumptions &assumptions) {
  const Member &anchor = anchor_of(members);
  if (!agree_on_groups(members, anchor, assumptions))
    return std::nullopt;
  Layout layout;
  layout.dimensions = anchor.dimensions;
  layout.needs_groups = anchor.needs_groups;
  for (const Member *member : members) {
    const bool same_shape =
        passes::same_box(member->stage.geometry.extent, anchor.stage.geometry.extent);
    if (!member->needs_groups && !same_shape &&
        (member->dimensions != anchor.dimensions ||
         (reshape == Reshape::other_shapes && anchor.dimensions > 1)))
      layout.reshaped.push_back(member);
  }
  layout.local =
      anchor.needs_groups ? anchor.stage.geometry.local : given_group_size(members, layout);
  layout.extent = enclosing_extent(members, layout);
  if (is_wasteful(members, layout) || !has_room_for_reshaped(layout, assumptions))
    return std::nullopt;
  return layout;
}

Box enclosing_extent(const Members &members, const Layout &layout) {
  std::optional<Box> aligned;
  for (const Member *member : members)
    if (const Box &own = member->stage.geometry.extent; !layout.is_reshaped(member))
      aligned = !aligned ? own
                         : Box{greatest((*aligned)[0], own[0]), greatest((*aligned)[1], own[1]),
                               greatest((*aligned)[2], own[2])};
  Box extent = aligned.value_or(Box{1, 1, 1});
  const auto is_grouped_extent = [&](unsigned dimension) {
    return llvm::any_of(members, [&](const Member *member) {
      return member->needs_groups &&
             member->stage.geometry.extent[dimension].same_as(extent[dimension]);
    });
  };

  Uniform lower_items = 1;
  for (unsigned dimension = 0; dimension < layout.dimensions; ++dimension) {
    Uniform &size = extent[dimension];
    if (dimension + 1 == layout.dimensions)
      for (const Member *member : layout.reshaped)
        size = greatest(size, divide_up(passes::volume(member->stage.geometry.extent),
                                        greatest(lower_items, 1)));
    if (layout.needs_groups && !is_grouped_extent(dimension))
      size = divide_up(greatest(size, 1), (*layout.local)[dimension]) * (*layout.local)[dimension];
    lower_items = lower_items * size;
  }
  return extent;
}

} // namespace kweld::jit
