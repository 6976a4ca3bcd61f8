#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace kweld::test {

/// How a kernel's items map to elements, which decides the ranges and scalars that it is given.
enum class Style {
  direct,      ///< Item i uses element i.
  strided,     ///< Item i uses element i * stride + base, for each pointer's own two scalars.
  guarded,     ///< As `direct`, for i < n.
  grid_stride, ///< A loop over the elements below n.
  item_loop,   ///< n neighbouring elements for each item.
  row_sum,     ///< Reads n neighbouring elements for each one written.
  stencil,     ///< Reads elements i to i + 2.
  any_input,   ///< Reads any element below n.
  any_output,  ///< Updates any element below n, atomically.
  grid,        ///< Two or three dimensions, with pitches.
  transpose,
  group,       ///< Uses only the elements of its own work-group.
  group_total, ///< Writes one element for each work-group.
  ragged,      ///< Work-groups with four elements for each item, cut off at n.
  fill,
  copy,
};

/// Every kernel takes (out, a, b, n, c, stride and base of each pointer, local scratch if it has).
struct PoolKernel {
  const char *name;
  Style style;
  /// How often it is drawn.
  int weight;
  const char *body;
  const char *out_type = "uint";
  std::size_t out_size = 4;
  const char *in_type = "uint";
  std::size_t in_size = 4;

  [[nodiscard]] bool is_floating() const { return in_type[0] == 'f'; }
  [[nodiscard]] bool has_scratch() const;
  [[nodiscard]] std::string source() const;
};

/// Few, so that the driver's unfused builds are soon all cached.
std::span<const PoolKernel> kernel_pool();

} // namespace kweld::test
