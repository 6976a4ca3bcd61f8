#include "runtime/backends/opencl/interop.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/ops/gemm_library.h"

#include <oneapi/dnnl/dnnl.h>

namespace kweld::ops {
namespace {

/// Unlike oneDNN's primitives, it generates no code for each shape.
auto *onednn_sgemm() {
  static const std::string library = "libdnnl.so." + std::to_string(DNNL_VERSION_MAJOR);
  static auto *const function =
      reinterpret_cast<decltype(dnnl_sgemm) *>(load_function(library.c_str(), "dnnl_sgemm"));
  return function;
}

/// An array as the host sees it. On a CPU, mapping a buffer copies nothing.
class HostArray {
public:
  HostArray(Queue &commands, const Allocation &memory, const Array &array, cl_map_flags access) {
    if (memory.address() != nullptr) {
      first_ = static_cast<std::byte *>(memory.address()) + array.offset;
      return;
    }
    cl_ = detail::checked(opencl::load_icd_loader());
    queue_ = opencl::native_queue(*commands.driver());
    buffer_ = opencl::native_buffer(memory);
    cl_int status = CL_SUCCESS;
    first_ = cl_->clEnqueueMapBuffer(queue_, buffer_, CL_FALSE, access, array.offset, array.size, 0,
                                     nullptr, nullptr, &status);
    detail::checked(opencl::check(status, "clEnqueueMapBuffer"));
  }
  HostArray(const HostArray &) = delete;
  HostArray &operator=(const HostArray &) = delete;
  ~HostArray() {
    if (buffer_ != nullptr)
      cl_->clEnqueueUnmapMemObject(queue_, buffer_, first_, 0, nullptr, nullptr);
  }

  /// Valid once the queue has finished.
  [[nodiscard]] float *at(std::size_t index) const { return static_cast<float *>(first_) + index; }

private:
  const opencl::Dispatch *cl_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_mem buffer_ = nullptr;
  void *first_ = nullptr;
};

} // namespace

const char *onednn_objection(const Product &product) {
  const Device &device = product.call.device();
  if (device.kind != DeviceKind::cpu)
    return "the device is no CPU";
  if (const char *objection = library_objection(product))
    return objection;
  for (const Array *array : {&product.c, &product.a, &product.b})
    if (const MemoryKind kind = memory_kind_of(*array);
        kind == MemoryKind::device || (kind == MemoryKind::buffer && device.backend != "opencl"))
      return "the host cannot reach an operand without a copy";
  return onednn_sgemm() != nullptr ? nullptr : "libdnnl cannot be loaded";
}

event run_onednn(const Product &product) {
  return run_in_library(product, [&](Queue &commands, const ProductMemories &memories) {
    const HostArray c(commands, *memories[0], product.c, CL_MAP_WRITE);
    const HostArray a(commands, *memories[1], product.a, CL_MAP_READ);
    const HostArray b(commands, *memories[2], product.b, CL_MAP_READ);
    detail::checked(commands.finish());

    const gemm_shape &shape = product.shape;
    const auto dim = [](std::size_t size) { return static_cast<dnnl_dim_t>(size); };
    for (std::size_t batch = 0; batch < shape.batches; ++batch)
      if (const dnnl_status_t status = onednn_sgemm()(
              shape.transpose_a ? 'T' : 'N', shape.transpose_b ? 'T' : 'N', dim(shape.m),
              dim(shape.n), dim(shape.k), 1, a.at(batch * product.a_stride), dim(product.a_pitch()),
              b.at(batch * product.b_stride), dim(product.b_pitch()), 0,
              c.at(batch * shape.m * shape.n), dim(shape.n));
          status != dnnl_success)
        throw exception(errc::runtime, "oneDNN failed with status " + std::to_string(status));
  });
}

} // namespace kweld::ops
