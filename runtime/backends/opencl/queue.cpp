#include "runtime/backends/opencl/context.h"
#include "runtime/backends/opencl/kernel.h"
#include "runtime/backends/opencl/memory.h"

#include <algorithm>

namespace kweld::opencl {
namespace {

static_assert(std::is_same_v<Extent::value_type, std::size_t>);

bool is_coarse(Allocation &memory) {
  return memory.kind() == MemoryKind::device && as_pointer(memory)->api() == PointerApi::svm;
}

constexpr Extent image_origin{};

Extent region_of(const Image &image) { return {image.extent[0], image.extent[1], image.extent[2]}; }

class ClQueue final : public DriverQueue {
public:
  ClQueue(ClContext &context, QueueHandle handle, cl_command_queue_properties flags)
      : context_(context.shared_from_this()), cl_(context.cl), handle_(std::move(handle)),
        properties_{.in_order = (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0,
                    .profiling = (flags & CL_QUEUE_PROFILING_ENABLE) != 0} {
    context_->add_queue(native());
  }
  ~ClQueue() override { context_->remove_queue(native()); }

  [[nodiscard]] cl_command_queue native() const { return handle_.get(); }
  [[nodiscard]] QueueProperties properties() const override { return properties_; }

  Result<> launch(DriverKernel &kernel, std::span<const DriverArgument> arguments,
                  const NdRange &range, const Ordering &ordering) override {
    if (std::ranges::count(range.global, 0) != 0)
      return marker(ordering);
    KWELD_TRY(check_local_memory(kernel.limits(), arguments));
    const std::size_t *offset = range.offset == Extent{} ? nullptr : range.offset.data();
    const std::size_t *local = range.has_local() ? range.local.data() : nullptr;
    if (const auto &required = kernel.limits().required_group; !local && required)
      local = required->data();
    return static_cast<ClKernel &>(kernel).launch(arguments, [&](cl_kernel ready) {
      return enqueue("clEnqueueNDRangeKernel", cl_.clEnqueueNDRangeKernel, ordering, ready,
                     range.dimensions, offset, range.global.data(), local);
    });
  }

  Result<> fill(Allocation &target, std::uint64_t offset, std::uint64_t size,
                std::string_view pattern, const Ordering &ordering) override {
    KWELD_TRY(check_bounds(target, offset, size));
    if (size == 0)
      return marker(ordering);
    const ClPointer *pointer = as_pointer(target);
    if (!pointer)
      return enqueue("clEnqueueFillBuffer", cl_.clEnqueueFillBuffer, ordering,
                     native_buffer(target), pattern.data(), pattern.size(), offset, size);
    if (pointer->api() == PointerApi::svm)
      return enqueue("clEnqueueSVMMemFill", cl_.clEnqueueSVMMemFill, ordering, pointer->at(offset),
                     pattern.data(), pattern.size(), size);
    return enqueue("clEnqueueMemFillINTEL", context_->usm->fill, ordering, pointer->at(offset),
                   pattern.data(), pattern.size(), size);
  }

  Result<> copy(Allocation &target, std::uint64_t target_offset, Allocation &source,
                std::uint64_t source_offset, std::uint64_t size,
                const Ordering &ordering) override {
    KWELD_TRY(check_bounds(target, target_offset, size));
    KWELD_TRY(check_bounds(source, source_offset, size));
    if (source.image())
      return enqueue("clEnqueueCopyImage", cl_.clEnqueueCopyImage, ordering, native_buffer(source),
                     native_buffer(target), image_origin.data(), image_origin.data(),
                     region_of(*source.image()).data());
    if (is_coarse(source) ? !as_pointer(target) : is_coarse(target) && !as_pointer(source))
      return copy_through_host(target, target_offset, source, source_offset, size, ordering);
    if (const ClPointer *from = as_pointer(source))
      return write(target, target_offset, from->at(source_offset), size, ordering);
    if (const ClPointer *to = as_pointer(target))
      return read(to->at(target_offset), source, source_offset, size, ordering);
    if (size == 0)
      return marker(ordering);
    return enqueue("clEnqueueCopyBuffer", cl_.clEnqueueCopyBuffer, ordering, native_buffer(source),
                   native_buffer(target), source_offset, target_offset, size);
  }

  Result<> read(void *host, Allocation &source, std::uint64_t offset, std::uint64_t size,
                const Ordering &ordering) override {
    KWELD_TRY(check_bounds(source, offset, size));
    if (size == 0)
      return marker(ordering);
    if (source.image())
      return size == source.size()
                 ? enqueue("clEnqueueReadImage", cl_.clEnqueueReadImage, ordering,
                           native_buffer(source), CL_FALSE, image_origin.data(),
                           region_of(*source.image()).data(), 0, 0, host)
                 : fail(ErrorKind::invalid_argument, "an image can only be read whole");
    if (const ClPointer *from = as_pointer(source))
      return copy_bytes(from->api(), host, from->at(offset), size, ordering);
    return enqueue("clEnqueueReadBuffer", cl_.clEnqueueReadBuffer, ordering, native_buffer(source),
                   CL_FALSE, offset, size, host);
  }

  Result<> write(Allocation &target, std::uint64_t offset, const void *host, std::uint64_t size,
                 const Ordering &ordering) override {
    KWELD_TRY(check_bounds(target, offset, size));
    if (size == 0)
      return marker(ordering);
    if (const ClPointer *to = as_pointer(target))
      return copy_bytes(to->api(), to->at(offset), host, size, ordering);
    return enqueue("clEnqueueWriteBuffer", cl_.clEnqueueWriteBuffer, ordering,
                   native_buffer(target), CL_FALSE, offset, size, host);
  }

  Result<> marker(const Ordering &ordering) override {
    return enqueue("clEnqueueMarkerWithWaitList", cl_.clEnqueueMarkerWithWaitList, ordering);
  }

  Result<> flush() override { return check(cl_.clFlush(native()), "clFlush"); }
  Result<> finish() override { return check(cl_.clFinish(native()), "clFinish"); }

private:
  /// PoCL does not check this, and overruns its arena.
  Result<> check_local_memory(const KernelLimits &limits,
                              std::span<const DriverArgument> arguments) const {
    const std::uint64_t most = context_->device().local_memory_bytes;
    std::uint64_t needed = limits.local_memory_bytes;
    for (const DriverArgument &argument : arguments)
      if (argument.kind == ArgumentKind::local)
        needed += std::min(argument.amount, most + 1);
    if (needed <= most)
      return {};
    return fail(ErrorKind::invalid_argument,
                "the launch needs more than the device's " + std::to_string(most) +
                    " bytes of local memory",
                CL_OUT_OF_RESOURCES);
  }

  /// On NVIDIA's driver a buffer's read or write does not reach coarse-grained memory, and a write
  /// cannot be queued behind the read that fills its source. So this one command blocks.
  Result<> copy_through_host(Allocation &target, std::uint64_t target_offset, Allocation &source,
                             std::uint64_t source_offset, std::uint64_t size,
                             const Ordering &ordering) {
    std::vector<char> staging(size);
    DriverEventPtr done;
    KWELD_TRY(read(staging.data(), source, source_offset, size, {ordering.after, &done}));
    KWELD_TRY(done->wait());
    KWELD_TRY(write(target, target_offset, staging.data(), size, {.done = &done}));
    if (ordering.done)
      *ordering.done = done;
    return done->wait();
  }

  Result<> copy_bytes(PointerApi api, void *target, const void *source, std::uint64_t size,
                      const Ordering &ordering) {
    if (api == PointerApi::svm)
      return enqueue("clEnqueueSVMMemcpy", cl_.clEnqueueSVMMemcpy, ordering, CL_FALSE, target,
                     source, size);
    return enqueue("clEnqueueMemcpyINTEL", context_->usm->copy, ordering, CL_FALSE, target, source,
                   size);
  }

  /// Calls a clEnqueue function: they all start with the queue and end with the events.
  template <class Function, class... Middle>
  Result<> enqueue(std::string_view name, Function function, const Ordering &ordering,
                   Middle... middle) {
    std::array<cl_event, 8> few{};
    std::vector<cl_event> many(ordering.after.size() > few.size() ? ordering.after.size() : 0);
    cl_event *after = many.empty() ? few.data() : many.data();
    std::ranges::transform(ordering.after, after, [](auto &event) { return native_event(*event); });

    cl_event done = nullptr;
    KWELD_TRY(
        check(function(native(), middle..., ordering.after.size(),
                       ordering.after.empty() ? nullptr : after, ordering.done ? &done : nullptr),
              name));
    if (ordering.done)
      *ordering.done = wrap_event(EventHandle(cl_, done));
    return {};
  }

  ClContextPtr context_;
  const Dispatch &cl_;
  QueueHandle handle_;
  QueueProperties properties_;
};

} // namespace

Result<std::shared_ptr<DriverQueue>> ClContext::make_queue(const QueueProperties &properties) {
  const auto offered = query_value<cl_command_queue_properties>(cl.clGetDeviceInfo, device_id,
                                                                CL_DEVICE_QUEUE_ON_HOST_PROPERTIES);
  const cl_command_queue_properties flags =
      (properties.in_order ? 0 : offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) |
      (properties.profiling ? CL_QUEUE_PROFILING_ENABLE : 0);
  cl_int status = CL_SUCCESS;
  const QueueHandle queue(cl, cl.clCreateCommandQueue(native(), device_id, flags, &status));
  KWELD_TRY(check(status, "clCreateCommandQueue"));
  return adopt_queue(*this, queue.get());
}

Result<std::shared_ptr<DriverQueue>> adopt_queue(Context &context, cl_command_queue queue) {
  ClContext &owner = ClContext::of(context);
  cl_command_queue_properties flags = 0;
  KWELD_TRY(check(
      owner.cl.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof(flags), &flags, nullptr),
      "clGetCommandQueueInfo"));
  return std::make_shared<ClQueue>(owner, QueueHandle::retain(owner.cl, queue), flags);
}

cl_command_queue native_queue(const DriverQueue &queue) {
  return static_cast<const ClQueue &>(queue).native();
}

} // namespace kweld::opencl
