#pragma once

#include "runtime/execute/schedule.h"
#include "runtime/frontends/ops/operands.h"

#include <algorithm>
#include <bit>

namespace kweld::ops {

/// One build of one kernel. The fields after the name are the macros of kernels/common.cl. They
/// are powers of two and flags, so a kernel has few builds however its sizes change.
struct Variant {
  const char *source;
  const char *name;
  std::uint32_t threads;
  std::uint32_t team_size; ///< TEAM
  std::uint32_t width = 1;
  std::uint32_t held = 1;
  std::uint32_t parts = 1;
  /// The neighbouring elements that a product loads at once.
  std::uint32_t run = 1;
  bool ragged = false;
  bool maximum = false;
  bool transpose_a = false;
  bool transpose_b = false;
  /// `build` sets this one.
  bool half = false;

  [[nodiscard]] std::uint32_t slices() const { return threads / team_size / parts; }
  auto operator<=>(const Variant &) const = default;
};

/// The work-group size that short rows get.
inline constexpr std::uint32_t ordinary_threads = 256;

/// Builds once for each device. Null if the built kernel's limits, or local memory, are too small.
const kernel *build(const Call &call, Variant variant);

struct Fitted {
  Variant variant;
  const kernel &code;
};

/// Builds `choose(threads)`, with half as many threads each time that it does not fit.
template <class Choose> Fitted fit(const Call &call, std::uint32_t wanted, Choose choose) {
  const std::uint64_t allowed = std::min(call.device().max_group_size, std::uint64_t{wanted});
  for (auto threads = static_cast<std::uint32_t>(std::bit_floor(allowed)); threads != 0;
       threads /= 2) {
    const Variant variant = choose(threads);
    if (const kernel *code = build(call, variant))
      return {variant, *code};
  }
  throw exception(errc::feature_not_supported,
                  call.device().name + " cannot run " + choose(1).name + " at any work-group size");
}

/// Whether the device is too large for this many rows to keep it busy.
bool are_few(std::size_t rows, const Device &device);

/// The items that share a row: about one for every four vectors.
std::uint32_t team_size_for(std::size_t vectors, std::uint32_t threads);

/// One team for each of `rows`, in whole groups.
nd_range<1> teams_of(const Variant &variant, std::size_t rows);

/// An event for an operation that has nothing to do.
event nothing_to_do(const Call &call);

} // namespace kweld::ops
