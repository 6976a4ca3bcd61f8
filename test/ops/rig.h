#pragma once

#include "runtime/frontends/ops/tuning.h"
#include "test/support/support.h"

#include <kweld/kweld.hpp>
#include <kweld/ops.hpp>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <functional>
#include <vector>

namespace kweld::test {

using Doubles = std::vector<double>;

/// One item to a row, as on a CPU, and teams of items, as on a GPU.
inline constexpr Schedule lone_items{256, 1, 64, 1, 1, 1, 512, 16};
inline constexpr Schedule teams{256, 64, 64, 64, 16, 8, 64, 64};

/// Multiples of 1/64 between -2 and 2, which half holds exactly.
Doubles samples(std::size_t count, unsigned seed = 1);

template <class T = float> buffer<T> buffer_with(const Doubles &values) {
  std::vector<T> elements;
  for (const double value : values)
    elements.push_back(T(static_cast<float>(value)));
  return {elements.begin(), elements.end()};
}

/// Full of NaN, so that an element that nobody stores shows.
template <class T = float> buffer<T> poisoned(std::size_t count) {
  return buffer_with<T>(Doubles(count, std::numeric_limits<double>::quiet_NaN()));
}

template <class T> Doubles values_in(const buffer<T> &data) {
  const host_accessor view{data, read_only};
  return {view.begin(), view.end()};
}

/// Each element must be within `tolerance` times one more than its size.
void check_close(const Doubles &found, const Doubles &expected, double tolerance);
template <class T> inline constexpr double tolerance_of = sizeof(T) == 2 ? 1e-3 : 1e-5;

/// A kernel of kernels.cl.
kernel user_kernel(const std::string &name);

/// A queue that can fuse, in strict mode, with a schedule.
struct Rig {
  explicit Rig(const Schedule &schedule = teams);

  /// Runs `submit` unfused and then fused. The results must get the same bits.
  statistics fuse_like_unfused(const std::vector<buffer<float>> &results,
                               const std::function<void()> &submit);

  /// The first use of the library reads the settings.
  ScopedEnv strict{"KWELD_STRICT", "1"};
  queue q{property::queue::enable_fusion()};
  fusion_wrapper fusion{q};
};

/// Runs a hidden test case of this program, which must pass, after the words of `prefix`.
Finished run_case(const std::string &name, const std::vector<std::string> &variables,
                  std::vector<std::string> prefix = {});

} // namespace kweld::test
