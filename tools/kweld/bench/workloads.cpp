#include "tools/kweld/bench/workload.h"

#include "tools/kweld/bench/harness.h"

#include <algorithm>
#include <cmath>
#include <memory>

namespace kweld::bench {
namespace {

constexpr const char *adam_source = R"(
kernel void adam(global float *weights, global float *mean, global float *variance,
                 global const float *gradient, float rate) {
  const size_t i = get_global_id(0);
  const float g = gradient[i];
  const float m = 0.9f * mean[i] + 0.1f * g;
  const float v = 0.999f * variance[i] + 0.001f * g * g;
  const float w = weights[i] - rate * m / (sqrt(v) + 1e-8f);
  mean[i] = m;
  variance[i] = v;
  weights[i] = w;
})";

constexpr const char *image_source = R"(
float blur_row(global const float *row, int x, int width) {
  return row[max(x - 1, 0)] + 2 * row[x] + row[min(x + 1, width - 1)];
}
kernel void blur(global float *out, global const float *in, int width, int height) {
  const int x = get_global_id(0), y = get_global_id(1);
  out[y * width + x] = (blur_row(in + max(y - 1, 0) * width, x, width) +
                        2 * blur_row(in + y * width, x, width) +
                        blur_row(in + min(y + 1, height - 1) * width, x, width)) * 0.0625f;
}
kernel void threshold(global float *out, global const float *in, int width, float least) {
  const int i = get_global_id(1) * width + get_global_id(0);
  out[i] = in[i] > least ? in[i] : 0;
})";

double float_bytes(std::size_t count) { return static_cast<double>(count * sizeof(float)); }

buffer<float> temporary(std::size_t size) { return {range<1>(size), property::promote_private()}; }

/// A buffer's elements, for the reference.
class OnHost {
public:
  explicit OnHost(const buffer<float> &data) : view_(data), first_(view_.begin()) {}
  double operator[](std::size_t index) const { return first_[index]; }

private:
  host_accessor<float, 1, access_mode::read> view_;
  const float *first_;
};

struct AdamTensor {
  explicit AdamTensor(std::size_t size)
      : weights(buffer_of(random_values(size))), gradient(buffer_of(random_values(size))),
        mean(buffer_of(std::vector<float>(size, 0.1F))),
        variance(buffer_of(std::vector<float>(size, 0.01F))) {}

  [[nodiscard]] std::vector<double> next_weights(double rate) const {
    const OnHost w(weights), g(gradient), m(mean), v(variance);
    std::vector<double> next(weights.size());
    for (std::size_t i = 0; i < next.size(); ++i)
      next[i] = w[i] - rate * (0.9 * m[i] + 0.1 * g[i]) /
                           (std::sqrt(0.999 * v[i] + 0.001 * g[i] * g[i]) + 1e-8);
    return next;
  }

  buffer<float> weights, gradient, mean, variance;
};

} // namespace

Kernels Workload::build(const device &target) const {
  const program code = program::from_source(target, source);
  Kernels kernels;
  for (const std::string &name : names)
    kernels.push_back(code.get_kernel(name));
  return kernels;
}

double seconds_per_step(queue &commands, std::size_t steps, const Runner &step) {
  const double seconds = seconds_of([&] {
    for (std::size_t i = 0; i < steps; ++i)
      step(i);
    commands.wait();
  });
  return seconds / static_cast<double>(steps);
}

std::vector<float> random_values(std::size_t count, float bound) {
  // A plain congruential generator: the standard ones take seconds for the large workloads.
  static std::uint64_t seed = 1;
  std::uint64_t state = seed;
  std::vector<float> values(count);
  for (float &value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<float>(static_cast<std::int32_t>(state >> 32)) * 0x1p-31F * bound;
  }
  seed = state;
  return values;
}

buffer<float> buffer_of(const std::vector<float> &values) { return {values.begin(), values.end()}; }

double Distance::relative() const { return std::sqrt(apart_ / length_); }

std::vector<float> causal_mask(std::size_t side) {
  std::vector<float> mask(side * side);
  for (std::size_t i = 0; i < mask.size(); ++i)
    mask[i] = i % side > i / side ? -INFINITY : 0;
  return mask;
}

Workload residual_norm(Shape shape) {
  const std::size_t size = shape.size();
  const auto x = buffer_of(random_values(size)), residual = buffer_of(random_values(size));
  const auto weight = buffer_of(random_values(shape.columns));
  const buffer<float> sum{range<1>(size)}, out{range<1>(size)};
  const auto submit = [=](queue &commands, const Kernels &kernels, std::size_t) {
    commands.parallel_for(size, kernels[0], sum, x, residual);
    ops::rms_norm(commands, out, sum, weight, shape.rows, shape.columns);
  };
  const auto compare = [=](const Runner &run, Distance &distance) {
    run(0);
    const OnHost a(x), b(residual), w(weight), found_sum(sum), found(out);
    for (std::size_t start = 0; start < size; start += shape.columns) {
      double squares = 0;
      for (std::size_t i = start; i < start + shape.columns; ++i)
        squares += (a[i] + b[i]) * (a[i] + b[i]);
      const double scale = 1 / std::sqrt(squares / static_cast<double>(shape.columns) + 1e-6);
      for (std::size_t i = start; i < start + shape.columns; ++i) {
        distance.add(found_sum[i], a[i] + b[i]);
        distance.add(found[i], (a[i] + b[i]) * scale * w[i - start]);
      }
    }
  };
  return {add_source, {"add"}, submit, compare, float_bytes(4 * size)};
}

Workload masked_softmax(Shape shape) {
  const std::size_t size = shape.size();
  const auto scores = buffer_of(random_values(size, 16));
  const auto mask = buffer_of(causal_mask(shape.columns));
  const auto used_by_one_group = [&] { return buffer<float>(size, property::promote_local()); };
  const buffer<float> scaled = used_by_one_group(), masked = used_by_one_group();
  const buffer<float> out{range<1>(size)};
  const auto submit = [=](queue &commands, const Kernels &kernels, std::size_t) {
    commands.parallel_for(size, kernels[0], scaled, scores, 0.125F);
    commands.parallel_for(size, kernels[1], masked, scaled, mask,
                          constant(static_cast<std::uint32_t>(mask.size())));
    ops::softmax(commands, out, masked, shape.rows, shape.columns);
  };
  const auto compare = [=](const Runner &run, Distance &distance) {
    run(0);
    const OnHost in(scores), found(out);
    std::vector<double> powers(shape.columns);
    for (std::size_t row = 0; row < shape.rows; ++row) {
      double total = 0;
      for (std::size_t i = 0; i < shape.columns; ++i)
        total += powers[i] =
            i > row % shape.columns ? 0 : std::exp(in[row * shape.columns + i] / 8);
      for (std::size_t i = 0; i < shape.columns; ++i)
        distance.add(found[row * shape.columns + i], powers[i] / total);
    }
  };
  return {scaling_source,
          {"scale", "add_repeated"},
          submit,
          compare,
          float_bytes(2 * size + mask.size())};
}

Workload swiglu(Shape shape) {
  const std::size_t size = shape.size();
  const auto gate = buffer_of(random_values(size, 4)), up = buffer_of(random_values(size));
  const buffer<float> gated = temporary(size), out{range<1>(size)};
  const auto submit = [=](queue &commands, const Kernels &kernels, std::size_t) {
    commands.parallel_for(size, kernels[0], gated, gate);
    commands.parallel_for(size, kernels[1], out, gated, up);
  };
  const auto compare = [=](const Runner &run, Distance &distance) {
    run(0);
    const OnHost g(gate), u(up), found(out);
    for (std::size_t i = 0; i < size; ++i)
      distance.add(found[i], g[i] / (1 + std::exp(-g[i])) * u[i]);
  };
  return {gating_source, {"silu", "multiply"}, submit, compare, float_bytes(3 * size)};
}

Workload adam_step(Shape shape) {
  // So large a rate keeps a wrong step from hiding in the weights' own size.
  constexpr float rate = 0.25F;
  const auto tensors = std::make_shared<std::vector<AdamTensor>>();
  std::size_t size = 0;
  for (std::size_t i = 0; i < shape.rows; ++i)
    size += tensors->emplace_back((1 + i * 7 % 16) * shape.columns).weights.size();
  const auto submit = [=](queue &commands, const Kernels &kernels, std::size_t) {
    for (const auto &[weights, gradient, mean, variance] : *tensors)
      commands.parallel_for(weights.size(), kernels[0], weights, mean, variance, gradient, rate);
  };
  const auto compare = [=](const Runner &run, Distance &distance) {
    std::vector<std::vector<double>> expected;
    for (const AdamTensor &tensor : *tensors)
      expected.push_back(tensor.next_weights(rate));
    run(0);
    for (std::size_t t = 0; t < expected.size(); ++t) {
      const OnHost found((*tensors)[t].weights);
      for (std::size_t i = 0; i < expected[t].size(); ++i)
        distance.add(found[i], expected[t][i]);
    }
  };
  return {adam_source, {"adam"}, submit, compare, float_bytes(7 * size)};
}

Workload blur_threshold(Shape shape) {
  // With 256 levels the blur is exact, so no pixel falls on the other side of the threshold.
  std::vector<float> pixels = random_values(shape.size());
  for (float &pixel : pixels)
    pixel = static_cast<float>(static_cast<int>(pixel * 128 + 128)) / 256;
  const auto image = buffer_of(pixels);
  const buffer<float> blurred = temporary(shape.size()), out{range<1>(shape.size())};
  const int width = static_cast<int>(shape.columns), height = static_cast<int>(shape.rows);
  const auto submit = [=](queue &commands, const Kernels &kernels, std::size_t) {
    const range<2> all(shape.rows, shape.columns);
    commands.parallel_for(all, kernels[0], blurred, image, width, height);
    commands.parallel_for(all, kernels[1], out, blurred, width, 0.5F);
  };
  const auto compare = [=](const Runner &run, Distance &distance) {
    run(0);
    const OnHost in(image), found(out);
    const auto across = [&](int y, int x) {
      const std::size_t row = std::clamp(y, 0, height - 1) * shape.columns;
      return in[row + std::max(x - 1, 0)] + 2 * in[row + x] + in[row + std::min(x + 1, width - 1)];
    };
    for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x) {
        const double mean = (across(y - 1, x) + 2 * across(y, x) + across(y + 1, x)) / 16;
        distance.add(found[y * shape.columns + x], mean > 0.5 ? mean : 0);
      }
  };
  return {image_source, {"blur", "threshold"}, submit, compare, float_bytes(2 * shape.size())};
}

} // namespace kweld::bench
