#pragma once

#include <kweld/queue.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

/// Common operations as ordinary kernels, which fuse with their neighbours. Matrices are dense and
/// row-major, and all operands of a call have one element type. Arithmetic is in float. Each call
/// runs after the queue's earlier commands, and throws `errc::invalid` for operands that are too
/// small, differ in type or overlap the result.
namespace kweld::ops {

/// An IEEE 754 binary16 number, which is `half` in a kernel.
struct KWELD_API half {
  half() = default;
  /// Rounds to the nearest, ties to even.
  explicit half(float value);
  operator float() const;

  std::uint16_t bits = 0;
};

template <class T>
concept element = std::same_as<T, float> || std::same_as<T, half>;

} // namespace kweld::ops

namespace kweld::detail {

struct operand_state {
  std::optional<buffer<std::byte>> bytes;
  const void *pointer;
  std::size_t element_size;
  bool is_writable;
};

} // namespace kweld::detail

namespace kweld::ops {

/// A buffer, or a pointer into unified shared memory.
class operand {
public:
  template <element T, int Dimensions>
  operand(const buffer<T, Dimensions> &data)
      : state_{data.template reinterpret<std::byte>(), nullptr, sizeof(T), true} {}
  template <element T> operand(T *data) : state_{std::nullopt, data, sizeof(T), true} {}
  template <element T> operand(const T *data) : state_{std::nullopt, data, sizeof(T), false} {}

private:
  friend detail::internals;
  detail::operand_state state_;
};

/// `out[row]` is the sum of that row of `in`.
KWELD_API event sum(queue &commands, const operand &out, const operand &in, std::size_t rows,
                    std::size_t columns);
/// `out[row]` is the largest of that row: NaN if it holds one, minus infinity if it is empty.
KWELD_API event max(queue &commands, const operand &out, const operand &in, std::size_t rows,
                    std::size_t columns);

/// Each row becomes `in / sqrt(mean(in * in) + epsilon) * weight`. `out` may be `in`.
KWELD_API event rms_norm(queue &commands, const operand &out, const operand &in,
                         const operand &weight, std::size_t rows, std::size_t columns,
                         float epsilon = 1e-6F);
/// Each row becomes `exp(in) / sum(exp(in))`, without overflow. `out` may be `in`.
KWELD_API event softmax(queue &commands, const operand &out, const operand &in, std::size_t rows,
                        std::size_t columns);

/// `in` has `rows` rows, and `out` has as many columns.
KWELD_API event transpose(queue &commands, const operand &out, const operand &in, std::size_t rows,
                          std::size_t columns);

/// `c` is m by n, `a` is m by k and `b` is k by n. A matrix-vector product has m or n at 1.
struct gemm_shape {
  std::size_t m = 1;
  std::size_t n = 1;
  std::size_t k = 1;
  /// `a` is stored as k by m.
  bool transpose_a = false;
  /// `b` is stored as n by k, as a linear layer's weights are.
  bool transpose_b = false;
  /// This many products, whose results follow each other in `c`.
  std::size_t batches = 1;
  /// Elements from one batch's matrix to the next, if not the matrix's size. 0 shares one matrix.
  std::optional<std::size_t> a_stride = std::nullopt;
  std::optional<std::size_t> b_stride = std::nullopt;
};

/// `c = a * b`, by oneDNN, CLBlast or a kernel of ours. `kweld explain` says which, and why.
KWELD_API event gemm(queue &commands, const operand &c, const operand &a, const operand &b,
                     const gemm_shape &shape);

} // namespace kweld::ops
