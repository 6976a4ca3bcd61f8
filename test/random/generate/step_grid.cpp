#include "test/random/generate/step_grid.h"

#include "test/random/generate/expressions.h"

#include <algorithm>

namespace kweld::test {
namespace {

constexpr std::size_t sum_group = 32;
constexpr std::size_t sum_groups = 3;
constexpr std::array coordinates{"x", "y", "z"};

} // namespace

std::string StepGrid::is_inside(const std::array<std::string, 3> &at, std::size_t margin) const {
  std::string test = "1";
  for (std::size_t d = 0; d < dimensions; ++d)
    test += substitute(" && $c >= $m && $c < $n - $m",
                       {{'c', at[d]}, {'n', extents[d]}, {'m', std::to_string(margin)}});
  return test;
}

std::string StepGrid::find_coordinates(Items items) const {
  if (items == Items::flat)
    return std::string("const int i = get_global_id(0);\nif (i >= w * h * d) return;\n") +
           std::array{"const int x = i;\n", "const int x = i % w, y = i / w;\n",
                      "const int x = i % w, y = i / w % h, z = i / (w * h);\n"}[dimensions - 1];
  if (items == Items::border)
    return "const int i = get_global_id(0), z = at % d;\n";
  if (items == Items::one || items == Items::column)
    return std::string("const int x = at % w, z = at % d, y = ") +
           (items == Items::one ? "at % h" : "get_global_id(0)") + ";\n";
  if (items == Items::planes)
    return "const int x = get_global_id(0), y = get_global_id(1);\nfor (int z = 0; z < d; ++z)\n";
  std::string text;
  for (std::size_t d = 0; d < dimensions && items < Items::flat; ++d)
    text += substitute(
        items == Items::from_groups
            ? "const int $c = get_group_id($d) * get_local_size($d) + get_local_id($d);\n"
            : "const int $c = get_global_id($d);\n",
        {{'c', coordinates[d]},
         {'d', std::to_string(items == Items::transposed ? dimensions - 1 - d : d)}});
  if (items == Items::padded || items == Items::from_groups)
    text += "if (!(" + is_inside({"x", "y", "z"}, 0) + ")) return;\n";
  return text;
}

Range StepGrid::range_of(Items items, const Triple &size) const {
  Range range{dimensions, size};
  if (items == Items::transposed)
    std::reverse(range.global.begin(),
                 range.global.begin() + static_cast<std::ptrdiff_t>(dimensions));
  if (items == Items::padded || items == Items::from_groups || items == Items::staged) {
    range.local = {8, dimensions > 1 ? 2U : 1U, 1};
    std::ranges::transform(size, range.local, range.global.begin(), round_up);
  }
  if (items == Items::planes)
    range = {2, {size[0], size[1], 1}};
  if (items >= Items::flat)
    range = {1,
             {items == Items::flat     ? size[0] * size[1] * size[2]
              : items == Items::column ? size[1]
              : items == Items::border ? (dimensions == 1 ? 1 : std::max(size[0], size[1]))
                                       : 1,
              1, 1}};
  if (items >= Items::sums)
    range = {1, {sum_group * (items == Items::sums ? sum_groups : 1), 1, 1}, {}, {sum_group, 1, 1}};
  return range;
}

} // namespace kweld::test
