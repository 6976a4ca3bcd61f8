#include "test/random/generate/traversals.h"

#include <algorithm>
#include <utility>

namespace kweld::test {
namespace {

using enum Traversal::Trait;
using enum Traversal::Items;

const Traversal traversals[] = {
    {30, 1, exact, converged, "const $I i = get_global_id(0);\n$b"},
    {2, 1, exact, converged, "const $I i = get_global_id(0) - get_global_offset(0);\n$b"},
    {1, 1, exact, converged | no_offset,
     "const $I i = get_global_size(0) - 1 - get_global_id(0);\n$b"},
    {8, 1, exact, converged | grouped | no_offset,
     "const $I i = ($I)get_group_id(0) * ($I)get_local_size(0) + ($I)get_local_id(0);\n$b"},
    {2, 1, exact, converged | grouped,
     "const $I i = mad24((int)get_group_id(0), (int)G, (int)L) + get_global_offset(0);\n$b"},
    {8, 1, spare, 0, "const $I i = get_global_id(0);\nif (i < n) {\n$b}\n"},
    {6, 1, spare, 0, "const $I i = get_global_id(0);\nif (i >= n) return;\n$b"},
    {2, 1, spare, 0, "const $I i = get_global_id(0);\nif (i >= 1 && i + 1 < n) {\n$b}\n"},
    {7, 1, few, repeated, "for ($I i = get_global_id(0); i < n; i += get_global_size(0)) {\n$b}\n"},
    {2, 1, few, repeated | grouped | no_offset,
     "for ($I i = get_group_id(0) * G + L; i < n; i += G * get_num_groups(0)) {\n$b}\n"},
    {2, 1, few, repeated | no_offset,
     "const $I share = (n + get_global_size(0) - 1) / get_global_size(0);\n"
     "for ($I i = get_global_id(0) * share, end = i + share; i < end && i < n; ++i) {\n$b}\n"},
    {3, 1, one_for_m, repeated | no_offset,
     "for ($I e = 0; e < m; ++e) {\nconst $I i = get_global_id(0) * m + e;\nif (i >= n) "
     "break;\n$b}\n"},
    {4, 1, one_for_k, repeated | no_offset,
     "_Pragma(\"unroll\") for (int e = 0; e < $k; ++e) {\n"
     "const $I i = ($I)get_global_id(0) * $k + e;\nif (i < n) {\n$b}\n}\n"},
    {3, 1, one_for_k, repeated | grouped | no_offset,
     "_Pragma(\"unroll\") for (int e = 0; e < $k; ++e) {\n"
     "const $I i = (get_group_id(0) * $k + e) * G + L;\nif (i < n) {\n$b}\n}\n"},
    {1, 1, one_for_k, repeated | no_offset,
     "for (int e = 0; e < $k; ++e) {\n"
     "const $I i = e * get_global_size(0) + get_global_id(0);\nif (i >= n) continue;\n$b}\n"},
    {10, 2, exact, converged,
     "const $I x = get_global_id(0), row = get_global_id(1), i = row * w + x;\n$b"},
    {3, 2, exact, converged | grouped | no_offset,
     "const $I x = get_group_id(0) * get_local_size(0) + get_local_id(0);\n"
     "const $I row = get_group_id(1) * get_local_size(1) + get_local_id(1), i = row * w + x;\n$b"},
    {8, 2, spare, 0,
     "const $I x = get_global_id(0), row = get_global_id(1);\n"
     "if (x >= w || row >= rows) return;\nconst $I i = row * w + x;\n$b"},
    {2, 2, few, repeated,
     "const $I row = get_global_id(1);\n"
     "for ($I x = get_global_id(0); x < w && row < rows; x += get_global_size(0)) {\n"
     "const $I i = row * w + x;\n$b}\n"},
    {4, 3, exact, converged,
     "const $I x = get_global_id(0), row = get_global_id(2) * h + get_global_id(1);\n"
     "const $I i = row * w + x;\n$b"},
    {2, 3, spare, 0,
     "const $I x = get_global_id(0), y = get_global_id(1), row = get_global_id(2) * h + y;\n"
     "if (x < w && y < h && row < rows) {\nconst $I i = row * w + x;\n$b}\n"},
};

std::size_t items_for(Traversal::Items items, std::size_t elements, std::size_t k, Sizer &sizer) {
  const std::size_t each = items == one_for_k ? k : items == one_for_m ? sizer.shape.several : 1;
  if (items == few)
    return sizer.strays(10) ? sizer.sizes.between(1, 9) : sizer.shape.group[0] * 3;
  if (items == spare)
    return round_up(elements, sizer.habits.one_of({1, 8, 32}));
  return round_up(elements, each) / each;
}

/// The common box, in as many dimensions.
Triple box_in(std::size_t dimensions, Sizer &sizer) {
  Triple box = sizer.shape.box;
  for (std::size_t d = 2; d >= dimensions; --d)
    box[d - 1] *= std::exchange(box[d], 1);
  if (sizer.strays(6)) {
    std::size_t &size = box[sizer.habits.between(0, dimensions - 1)];
    size = sizer.sizes.between((size + 1) / 2, size + 5);
  }
  return box;
}

} // namespace

Domain Traversal::lay_out(std::size_t k, const Triple &group, Sizer &sizer) const {
  Domain domain{{.dimensions = dimensions, .local = group}};
  Range &range = domain.range;
  Triple end = box_in(dimensions, sizer);
  for (std::size_t d = 0; d < dimensions; ++d) {
    const std::size_t count = d == 0 ? items_for(items, end[0], k, sizer) : end[d];
    range.global[d] = round_up(count, std::max(group[d], 1UL));
    if (!is(no_offset))
      range.offset[d] = sizer.shape.offset[d] + (sizer.strays(1) ? 1 : 0);
    end[d] = range.offset[d] + (items == exact ? range.global[d] : end[d]);
    domain.reach *= std::max(end[d], range.offset[d] + range.global[d]);
  }
  domain.n = end[0] * end[1] * end[2];
  domain.w = dimensions == 1 ? sizer.shape.box[0] : end[0];
  domain.h = end[1];
  domain.rows = round_up(domain.n, domain.w) / domain.w;
  // A loop's counter passes the end by up to one step, and the last item's share lies beyond it.
  if (is(repeated))
    domain.reach += range.global[0] * std::max(k, sizer.shape.several);
  domain.reach = std::max(domain.reach, domain.rows * domain.w) + 8;
  return domain;
}

const Traversal &random_traversal(Dice &dice, std::size_t dimensions, unsigned unwanted) {
  return dice.weighted(traversals, [&](const Traversal &each) {
    return each.dimensions == dimensions && (each.traits & unwanted) == 0;
  });
}

} // namespace kweld::test
