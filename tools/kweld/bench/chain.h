#pragma once

#include <kweld/kweld.hpp>

#include <array>
#include <string>
#include <vector>

namespace kweld::bench {

/// chain8 is eight float kernels, alternately adding and multiplying, over three inputs, with seven
/// temporaries. Each takes the one before's result, or the first input, and one more input.
inline constexpr std::size_t chain8_length = 8;
inline constexpr std::size_t chain_inputs = 3;

inline constexpr const char *chain_source = R"(
kernel void add(global const float *x, global const float *y, global float *out) {
  const size_t i = get_global_id(0);
  out[i] = x[i] + y[i];
}
kernel void multiply(global const float *x, global const float *y, global float *out) {
  const size_t i = get_global_id(0);
  out[i] = x[i] * y[i];
}
)";

inline constexpr const char *hand_fused_chain8_source = R"(
kernel void by_hand(global const float *restrict a, global const float *restrict b,
                    global const float *restrict c, global float *restrict out) {
  const size_t i = get_global_id(0);
  const float x = a[i], y = b[i], z = c[i];
  out[i] = ((((x + y) * z + x) * y + z) * x + y) * z;
}
)";

inline const char *chain_kernel_name(std::size_t step) {
  return step % 2 == 0 ? "add" : "multiply";
}
/// The input that is a step's second operand.
inline std::size_t chain_operand(std::size_t step) { return (step + 1) % chain_inputs; }
std::vector<float> chain_input(std::size_t which, std::size_t items);

enum class Fusion { none, keeping_stores, internalizing };

/// chain8 through the public API, as a user would write it.
class Chain8 {
public:
  Chain8(queue commands, std::size_t items);

  [[nodiscard]] static queue make_queue(const device &target = device(), bool profiling = false);

  /// Works on the first `items` elements. Gives the events of the first kernel and of the last.
  std::array<event, 2> submit(queue &commands, Fusion fusion, std::size_t items);
  /// Submits all of it to its own queue, and waits.
  void run(Fusion fusion);
  /// Gives the output, and zeroes it.
  std::vector<float> take_output();

private:
  queue commands_;
  std::vector<kernel> kernels_;
  std::vector<buffer<float>> inputs_;
  /// The temporaries, then the output.
  std::vector<buffer<float>> results_;
};

/// Such as "NVIDIA H100 (driver 580.95)".
std::string device_title(const device &target);

} // namespace kweld::bench
