#pragma once

#include <kweld/kweld.hpp>
#include <kweld/ops.hpp>

#include <functional>
#include <string>
#include <vector>

namespace kweld::bench {

using Kernels = std::vector<kernel>;
using Runner = std::function<void(std::size_t step)>;

/// Gathers the two lengths of a relative error.
class Distance {
public:
  void add(double found, double expected) {
    apart_ += (found - expected) * (found - expected);
    length_ += expected * expected;
  }
  [[nodiscard]] double relative() const;

private:
  double apart_ = 0;
  double length_ = 0;
};

/// Work written as a user would write it: small maps around `kweld::ops`.
struct Workload {
  /// The maps, which `submit` receives in the order of their names.
  std::string source;
  std::vector<std::string> names;
  std::function<void(queue &, const Kernels &, std::size_t step)> submit;
  /// Runs steps from the first on, with the function given, and compares the results with a
  /// reference in double precision.
  std::function<void(const Runner &, Distance &)> compare;
  /// The fewest bytes that a step must move, if memory is what bounds it.
  double bytes = 0;
  /// The steps that are submitted before each wait.
  std::size_t steps = 20;

  [[nodiscard]] Kernels build(const device &target) const;
};

/// What the two sizes mean is up to each workload. tools/torch_compare gives them the same meaning.
struct Shape {
  std::size_t rows;
  std::size_t columns;

  [[nodiscard]] std::size_t size() const { return rows * columns; }
};

Workload residual_norm(Shape shape);
/// Square blocks of scores share one mask.
Workload masked_softmax(Shape shape);
Workload swiglu(Shape shape);
/// There are `rows` tensors, of 1 to 16 times `columns` elements.
Workload adam_step(Shape shape);
Workload blur_threshold(Shape shape);
/// One decoder layer, on `rows` tokens at once or one after another.
Workload prefill(Shape shape);
Workload decode(Shape shape);

/// The time of one of `steps` that are submitted together, and then waited for.
double seconds_per_step(queue &commands, std::size_t steps, const Runner &step);

/// Evenly spread between `-bound` and `bound`, and different at each call.
std::vector<float> random_values(std::size_t count, float bound = 1);
buffer<float> buffer_of(const std::vector<float> &values);

inline constexpr const char *add_source = R"(
kernel void add(global float *out, global const float *a, global const float *b) {
  const size_t i = get_global_id(0);
  out[i] = a[i] + b[i];
})";

inline constexpr const char *gating_source = R"(
kernel void silu(global float *out, global const float *in) {
  const size_t i = get_global_id(0);
  out[i] = in[i] / (1 + exp(-in[i]));
}
kernel void multiply(global float *out, global const float *a, global const float *b) {
  const size_t i = get_global_id(0);
  out[i] = a[i] * b[i];
})";

inline constexpr const char *scaling_source = R"(
kernel void scale(global float *out, global const float *in, float factor) {
  const size_t i = get_global_id(0);
  out[i] = in[i] * factor;
}
kernel void add_repeated(global float *out, global const float *in, global const float *pattern,
                         uint length) {
  const size_t i = get_global_id(0);
  out[i] = in[i] + pattern[(uint)i % length];
})";

/// Zero up to the diagonal, and minus infinity past it.
std::vector<float> causal_mask(std::size_t side);

} // namespace kweld::bench
