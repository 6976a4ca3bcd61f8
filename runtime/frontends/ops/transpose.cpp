#include "runtime/frontends/ops/sources.h"
#include "runtime/frontends/ops/variants.h"

namespace kweld::ops {
namespace {

constexpr std::uint32_t steps_for_an_element = 8;
constexpr std::uint32_t max_tile_side = 64;

Variant transpose_variant(const Schedule &schedule, std::uint32_t threads) {
  const std::uint32_t width = std::min(schedule.transpose_width, threads);
  const std::uint32_t most_elements = threads * schedule.transpose_unroll / steps_for_an_element;
  std::uint32_t side = std::max(width, threads / width);
  while (side < max_tile_side && 4 * side * side <= most_elements)
    side *= 2;
  // Neighbouring items cover whole rows of the tile, however much it has grown.
  return {sources::transpose, "transpose", threads, std::min(side, threads), 1, side};
}

} // namespace

event transpose(queue &commands, const operand &out, const operand &in, std::size_t rows,
                std::size_t columns) {
  Call call("ops::transpose", commands, {rows, columns});
  const Array &result = call.output("out", out, rows * columns);
  const Array source = call.input("in", in, rows * columns);
  if (result.size == 0)
    return nothing_to_do(call);

  const Schedule schedule = schedule_for(call.device());
  const auto [variant, code] =
      fit(call, schedule.transpose_width * schedule.transpose_height,
          [&](std::uint32_t threads) { return transpose_variant(schedule, threads); });
  const range<2> group(variant.slices(), variant.team_size);
  const range<2> tiles(divided_up(rows, variant.held), divided_up(columns, variant.held));
  const nd_range<2> items({tiles[0] * group[0], tiles[1] * group[1]}, group);
  return call.launch(code, items, result, {&source}, static_cast<int>(rows),
                     static_cast<int>(columns));
}

} // namespace kweld::ops
