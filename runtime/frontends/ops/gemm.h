#pragma once

#include "runtime/frontends/ops/operands.h"

namespace kweld::ops {

/// With no more rows or columns than this, a product is bound by memory.
inline constexpr std::size_t max_thin_side = 8;

/// A product that has been checked, and whose result is not empty.
struct Product {
  const Call &call;
  Array c;
  Array a;
  Array b;
  gemm_shape shape;
  std::size_t a_stride;
  std::size_t b_stride;

  [[nodiscard]] std::size_t a_pitch() const { return shape.transpose_a ? shape.m : shape.k; }
  [[nodiscard]] std::size_t b_pitch() const { return shape.transpose_b ? shape.k : shape.n; }
};

struct GemmImplementation {
  /// As KWELD_GEMM spells it, and as people do.
  std::string_view setting;
  const char *name;
  /// Why it cannot serve, or null if it can.
  const char *(*objection)(const Product &product);
  event (*run)(const Product &product);
};

const char *onednn_objection(const Product &product);
event run_onednn(const Product &product);

const char *clblast_objection(const Product &product);
event run_clblast(const Product &product);

event run_own_gemm(const Product &product);

} // namespace kweld::ops
