#pragma once

#include "test/ops/rig.h"

#include <cmath>
#include <numeric>
#include <span>

// The operations in double precision.

namespace kweld::test {

using Row = std::span<const double>;

/// Joins what `of_row` makes of each row.
template <class OfRow> Doubles by_rows(const Doubles &in, std::size_t columns, OfRow of_row) {
  Doubles out;
  for (std::size_t start = 0; start < in.size(); start += columns)
    std::ranges::copy(of_row(Row(in).subspan(start, columns)), std::back_inserter(out));
  return out;
}

inline Doubles sum_of(Row row) { return {std::accumulate(row.begin(), row.end(), 0.0)}; }
inline Doubles max_of(Row row) { return {std::ranges::max(row)}; }

inline Doubles softmax_of(Row row) {
  Doubles out;
  for (const double value : row)
    out.push_back(std::exp(value - row[0]));
  const double total = sum_of(out)[0];
  for (double &value : out)
    value /= total;
  return out;
}

inline Doubles rms_norm_of(Row row, Doubles weight, double epsilon) {
  const double squares = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
  for (std::size_t i = 0; i < row.size(); ++i)
    weight[i] *= row[i] / std::sqrt(squares / static_cast<double>(row.size()) + epsilon);
  return weight;
}

inline Doubles transpose_of(const Doubles &in, std::size_t rows, std::size_t columns) {
  Doubles out(in.size());
  for (std::size_t i = 0; i < in.size(); ++i)
    out[i % columns * rows + i / columns] = in[i];
  return out;
}

/// The sums of `samples`' products are exact in float, in any order.
struct Multiplication {
  explicit Multiplication(const ops::gemm_shape &given)
      : shape(given), a_stride(shape.a_stride.value_or(shape.m * shape.k)),
        b_stride(shape.b_stride.value_or(shape.n * shape.k)),
        a(samples((shape.batches - 1) * a_stride + shape.m * shape.k)),
        b(samples((shape.batches - 1) * b_stride + shape.n * shape.k, 2)) {}

  [[nodiscard]] Doubles expected() const {
    const std::size_t m = shape.m, n = shape.n, k = shape.k;
    Doubles c(shape.batches * m * n);
    for (std::size_t at = 0; at < c.size(); ++at) {
      const std::size_t batch = at / (m * n), row = at / n % m, column = at % n;
      for (std::size_t i = 0; i < k; ++i)
        c[at] += a[batch * a_stride + (shape.transpose_a ? i * m + row : row * k + i)] *
                 b[batch * b_stride + (shape.transpose_b ? column * k + i : i * n + column)];
    }
    return c;
  }

  /// Gives the launches of our own kernels.
  template <class T = float> std::uint64_t check(queue &q) const {
    CAPTURE(shape.m, shape.n, shape.k, shape.transpose_a, shape.transpose_b);
    const auto c = poisoned<T>(shape.batches * shape.m * shape.n);
    const statistics before = get_statistics();
    ops::gemm(q, c, buffer_with<T>(a), buffer_with<T>(b), shape);
    check_close(values_in(c), expected(), sizeof(T) == 2 ? tolerance_of<T> : 0);
    return (get_statistics() - before).kernels_launched;
  }

  ops::gemm_shape shape;
  std::size_t a_stride;
  std::size_t b_stride;
  Doubles a;
  Doubles b;
};

} // namespace kweld::test
