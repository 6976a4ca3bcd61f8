#include "runtime/backends/opencl/interop.h"
#include "runtime/frontends/ops/gemm_library.h"

#include <clblast_c.h>

namespace kweld::ops {
namespace {

/// CLBlast indexes with `int`.
constexpr std::size_t max_clblast_bytes = std::size_t{1} << 32;

auto *clblast_sgemm() {
  static auto *const function =
      reinterpret_cast<decltype(CLBlastSgemm) *>(load_function("libclblast.so.1", "CLBlastSgemm"));
  return function;
}

} // namespace

const char *clblast_objection(const Product &product) {
  if (product.call.device().backend != "opencl")
    return "the back end is not OpenCL";
  if (const char *objection = library_objection(product))
    return objection;
  if (std::min(product.shape.m, product.shape.n) <= max_thin_side)
    return "its tiles are wasted on so thin a result";
  for (const Array *array : {&product.c, &product.a, &product.b}) {
    if (memory_kind_of(*array) != MemoryKind::buffer)
      return "an operand is not an OpenCL buffer";
    if (array->offset + array->size > max_clblast_bytes)
      return "an operand is too large for its indices";
  }
  return clblast_sgemm() != nullptr ? nullptr : "libclblast cannot be loaded";
}

event run_clblast(const Product &product) {
  return run_in_library(product, [&](Queue &commands, const ProductMemories &memories) {
    const gemm_shape &shape = product.shape;
    const auto transposition = [](bool is_transposed) {
      return is_transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
    };
    const auto first = [](const Array &array) { return array.offset / sizeof(float); };
    cl_command_queue native = opencl::native_queue(*commands.driver());
    for (std::size_t batch = 0; batch < shape.batches; ++batch)
      if (const CLBlastStatusCode status = clblast_sgemm()(
              CLBlastLayoutRowMajor, transposition(shape.transpose_a),
              transposition(shape.transpose_b), shape.m, shape.n, shape.k, 1,
              opencl::native_buffer(*memories[1]), first(product.a) + batch * product.a_stride,
              product.a_pitch(), opencl::native_buffer(*memories[2]),
              first(product.b) + batch * product.b_stride, product.b_pitch(), 0,
              opencl::native_buffer(*memories[0]), first(product.c) + batch * shape.m * shape.n,
              shape.n, &native, nullptr);
          status != CLBlastSuccess)
        throw exception(errc::runtime, "CLBlast failed with status " + std::to_string(status));
  });
}

} // namespace kweld::ops
