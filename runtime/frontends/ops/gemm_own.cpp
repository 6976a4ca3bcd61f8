#include "runtime/frontends/ops/gemm.h"
#include "runtime/frontends/ops/sources.h"
#include "runtime/frontends/ops/variants.h"

namespace kweld::ops {
namespace {

constexpr std::uint32_t loads_in_flight = 4;
/// With fewer, an item waits for local memory. More leave too few registers.
constexpr std::uint32_t sums_for_an_item = 32;
constexpr std::uint32_t fewest_tile_threads = 64;
constexpr std::uint32_t fewest_part_threads = 16;
/// Past this, a tile has fewer vectors than items.
constexpr std::uint32_t most_threads_for_runs = 256;
/// So many neighbouring vectors fill a memory transaction.
constexpr std::uint32_t columns_side_by_side = 4;

event launch_product(const Product &product, const kernel &code, const detail::work_items &items) {
  const gemm_shape &shape = product.shape;
  return product.call.launch(code, items, product.c, {&product.a, &product.b},
                             static_cast<int>(shape.m), static_cast<int>(shape.n),
                             static_cast<int>(shape.k), std::uint64_t{product.a_stride},
                             std::uint64_t{product.b_stride});
}

// A length is a multiple of a power of two if all that were joined into it with `|` are.
event dot_rows(const Product &product) {
  const auto &[call, c, a, b, shape, a_stride, b_stride] = product;
  const std::uint32_t width = call.width_for(shape.k | a_stride | b_stride, {&a, &b});
  const std::size_t vectors = shape.k / width;
  const auto [variant, code] =
      fit(call, schedule_for(call.device()).reduce_threads, [&](std::uint32_t threads) {
        return Variant{sources::dot, "dot_rows",     threads, team_size_for(vectors, threads),
                       width,        loads_in_flight};
      });
  const std::size_t across = rounded_up(shape.n * variant.team_size, variant.threads);
  return launch_product(product, code,
                        nd_range<2>({shape.batches * shape.m, across}, {1, variant.threads}));
}

event dot_columns(const Product &product) {
  const auto &[call, c, a, b, shape, a_stride, b_stride] = product;
  const std::uint32_t width = call.width_for(shape.n | b_stride, {&c, &b});
  const auto [variant, code] =
      fit(call, schedule_for(call.device()).reduce_threads, [&](std::uint32_t threads) {
        const std::uint32_t team_size =
            std::min(threads, columns_side_by_side * (width > 1 ? 1 : 4));
        return Variant{sources::dot, "dot_columns", threads, team_size, width, loads_in_flight};
      });
  const range<2> group(variant.slices(), variant.team_size);
  const range<2> all(shape.batches * shape.m * group[0], rounded_up(shape.n / width, group[1]));
  return launch_product(product, code, nd_range<2>(all, group));
}

/// A tile is computed whole, so a result that would fill little of one gets smaller tiles.
std::uint32_t tile_threads(const Product &product, const Schedule &schedule) {
  const std::size_t items = product.shape.m * product.shape.n / sums_for_an_item;
  std::uint32_t threads = schedule.product_threads;
  while (threads > fewest_tile_threads && threads > items)
    threads /= 4;
  return threads;
}

Variant tiles_of(const Product &product, std::uint32_t threads, std::uint32_t parts) {
  const auto &[call, c, a, b, shape, a_stride, b_stride] = product;
  const std::size_t lengths = (shape.transpose_a ? shape.m : shape.k) |
                              (shape.transpose_b ? shape.k : shape.n) | a_stride | b_stride;
  const bool has_runs =
      call.width_for(lengths, {&a, &b}) > 1 && threads / parts <= most_threads_for_runs;
  return {.source = sources::tiled,
          .name = "tiled_product",
          .threads = threads,
          .team_size = 1U << ((std::countr_zero(threads / parts) + 1) / 2),
          .width = call.full_width(),
          .held = sums_for_an_item / call.full_width(),
          .parts = parts,
          .run = has_runs ? 4U : 1U,
          .ragged = call.width_for(shape.n, {&c}) == 1,
          .transpose_a = shape.transpose_a,
          .transpose_b = shape.transpose_b};
}

range<3> groups_for(const gemm_shape &shape, const Variant &variant) {
  return {shape.batches, divided_up(shape.m, std::size_t{variant.held} * variant.slices()),
          divided_up(shape.n, std::size_t{variant.width} * variant.team_size)};
}

event tiled_product(const Product &product) {
  const Schedule schedule = schedule_for(product.call.device());
  // Where a lone item adds up a row fastest, as on a CPU, sharing out k only adds barriers.
  const bool has_teams = schedule.reduce_threads > 1;
  const std::uint32_t wanted = tile_threads(product, schedule);
  const auto [variant, code] = fit(product.call, wanted, [&](std::uint32_t threads) {
    // A result with few tiles gets smaller ones, and as many items for each.
    Variant tiles = tiles_of(product, threads, 1);
    while (has_teams && tiles.parts < tiles.held && threads / tiles.parts > fewest_part_threads &&
           are_few(groups_for(product.shape, tiles).size(), product.call.device()))
      tiles = tiles_of(product, threads, 2 * tiles.parts);
    return tiles;
  });
  const range<3> group(variant.parts, variant.slices(), variant.team_size);
  const range<3> groups = groups_for(product.shape, variant);
  const range<3> all(groups[0] * group[0], groups[1] * group[1], groups[2] * group[2]);
  return launch_product(product, code, nd_range<3>(all, group));
}

/// A column and a row are the same in memory, so `a * b` is also `b' * a'`.
Product with_vector_first(const Product &product) {
  Product transposed = product;
  std::swap(transposed.a, transposed.b);
  std::swap(transposed.a_stride, transposed.b_stride);
  std::swap(transposed.shape.m, transposed.shape.n);
  transposed.shape.transpose_b = !product.shape.transpose_a;
  return transposed;
}

} // namespace

event run_own_gemm(const Product &product) {
  const gemm_shape &shape = product.shape;
  if (shape.n == 1 && shape.m > 1)
    return run_own_gemm(with_vector_first(product));
  if (shape.m > (shape.transpose_a ? 1 : max_thin_side))
    return tiled_product(product);
  return shape.transpose_b ? dot_rows(product) : dot_columns(product);
}

} // namespace kweld::ops
