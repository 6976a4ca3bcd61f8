// Memory with an address: OpenCL's SVM, and Intel's USM, whose functions are fetched by address.
#include "runtime/frontends/layer/enqueue.h"
#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/host_code.h"
#include "runtime/frontends/layer/kernel_calls.h"
#include "runtime/record/process.h"

namespace kweld::layer {
namespace {

bool is_shared_usm(const Storage &storage) {
  return storage.is_usm && storage.kind == MemoryKind::shared;
}

void *follow_pointer(cl_context handle, std::size_t size, Storage storage) {
  void *address = storage.address;
  const auto context = layer->contexts.find(handle);
  if (!address || !context)
    return address;
  const Lock lock(*context);
  storage.size = size;
  storage.session = context.get();
  record::allocated_bytes += size;
  context->shared_usm_count += is_shared_usm(storage) ? 1 : 0;
  auto &known = context->pointers[reinterpret_cast<std::uintptr_t>(address)];
  known = std::make_shared<Storage>(std::move(storage));
  if (context->engine)
    context->adopt(*known);
  return address;
}

/// Any held launch may reach the memory, if only through an address that it loads.
void forget_pointer(ContextState &context, const void *address, bool unreachable,
                    std::string_view call) {
  const Lock lock(context);
  const auto node = context.pointers.extract(reinterpret_cast<std::uintptr_t>(address));
  if (node && unreachable)
    node.mapped()->references = 0;
  context.flush_all(call);
  if (!node)
    return;
  record::allocated_bytes -= node.mapped()->size;
  context.shared_usm_count -= is_shared_usm(*node.mapped()) ? 1 : 0;
  if (node.mapped()->allocation)
    context.engine->addresses().remove(address);
}

void note_free(cl_context handle, const void *address, std::string_view call) {
  if (const auto context = layer->contexts.find(handle))
    forget_pointer(*context, address, true, call);
}

template <class Forward>
cl_int fill_pointer(const Enqueue &enqueue, cl_command_type type, void *target, const void *pattern,
                    std::size_t pattern_size, std::size_t size, Forward forward) {
  const auto describe = [&](QueueState &queue, Command &command) {
    return describe_fill(command, type, region_of(*queue.context, target, size), pattern,
                         pattern_size);
  };
  return record_or_forward(attentive_queue(enqueue.queue), enqueue, describe,
                           [&](const cl_event *waits) {
                             return forward(enqueue.queue, target, pattern, pattern_size, size,
                                            enqueue.wait_count, waits, enqueue.event);
                           });
}

template <class Forward>
cl_int copy_pointer(const Enqueue &enqueue, cl_command_type type, cl_bool blocking, void *target,
                    const void *source, std::size_t size, Forward forward) {
  const auto describe = [&](QueueState &queue, Command &command) {
    return !blocking && describe_copy(command, type, region_of(*queue.context, target, size),
                                      region_of(*queue.context, source, size));
  };
  return record_or_forward(attentive_queue(enqueue.queue), enqueue, describe,
                           [&](const cl_event *waits) {
                             return forward(enqueue.queue, blocking, target, source, size,
                                            enqueue.wait_count, waits, enqueue.event);
                           });
}

void *CL_API_CALL allocate_svm(cl_context context, cl_svm_mem_flags flags, std::size_t size,
                               cl_uint alignment) {
  // With atomics, the host can talk to a kernel while it runs.
  return follow_pointer(context, size,
                        {.address = next().clSVMAlloc(context, flags, size, alignment),
                         .kind = MemoryKind::shared,
                         .untracked = (flags & CL_MEM_SVM_ATOMICS) != 0});
}

cl_int CL_API_CALL enqueue_svm_free(cl_command_queue handle, cl_uint count, void **addresses,
                                    void(CL_CALLBACK *free)(cl_command_queue, cl_uint, void **,
                                                            void *),
                                    void *data, cl_uint wait_count, const cl_event *wait_list,
                                    cl_event *event) {
  // The program's own function may still read the memory, and the call may yet fail.
  if (const auto queue = layer->queues.find(handle))
    for (cl_uint i = 0; addresses && i < count; ++i)
      forget_pointer(*queue->context, addresses[i], false, "clEnqueueSVMFree");
  const auto forward = [&](cl_event *done) {
    return forward_in_order("clEnqueueSVMFree", next().clEnqueueSVMFree, handle, count, addresses,
                            free, data, wait_count, wait_list, done);
  };
  return free ? enqueue_host_code(handle, event, forward) : forward(event);
}

cl_context context_of(cl_context context) { return context; }
cl_context context_of(cl_command_queue queue) {
  return ask<cl_context>(next().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
}
cl_context context_of(cl_kernel kernel) {
  return ask<cl_context>(next().clGetKernelInfo, kernel, CL_KERNEL_CONTEXT);
}

/// The driver's function of that name, for the platform that `object` belongs to.
#define KWELD_DRIVERS(name, object)                                                                \
  reinterpret_cast<name##_fn>(driver_extension(context_of(object), #name))

void *follow_usm(cl_context context, MemoryKind kind, std::size_t size, void *address) {
  return follow_pointer(context, size, {.address = address, .is_usm = true, .kind = kind});
}

void *CL_API_CALL allocate_host(cl_context context, const cl_mem_properties_intel *properties,
                                std::size_t size, cl_uint alignment, cl_int *status) {
  const auto allocate = KWELD_DRIVERS(clHostMemAllocINTEL, context);
  return allocate ? follow_usm(context, MemoryKind::host, size,
                               allocate(context, properties, size, alignment, status))
                  : refuse_creation(status);
}

template <MemoryKind kind>
void *CL_API_CALL allocate_for_device(cl_context context, cl_device_id device,
                                      const cl_mem_properties_intel *properties, std::size_t size,
                                      cl_uint alignment, cl_int *status) {
  const auto allocate = kind == MemoryKind::device ? KWELD_DRIVERS(clDeviceMemAllocINTEL, context)
                                                   : KWELD_DRIVERS(clSharedMemAllocINTEL, context);
  return allocate ? follow_usm(context, kind, size,
                               allocate(context, device, properties, size, alignment, status))
                  : refuse_creation(status);
}

template <bool blocking> cl_int CL_API_CALL free_usm(cl_context context, void *address) {
  const auto free = blocking ? KWELD_DRIVERS(clMemBlockingFreeINTEL, context)
                             : KWELD_DRIVERS(clMemFreeINTEL, context);
  note_free(context, address, blocking ? "clMemBlockingFreeINTEL" : "clMemFreeINTEL");
  return free ? free(context, address) : CL_INVALID_CONTEXT;
}

cl_int CL_API_CALL set_usm_argument(cl_kernel kernel, cl_uint index, const void *address) {
  const auto set = KWELD_DRIVERS(clSetKernelArgMemPointerINTEL, kernel);
  const cl_int status = set ? set(kernel, index, address) : CL_INVALID_KERNEL;
  if (status == CL_SUCCESS)
    note_pointer_argument(kernel, index, address);
  return status;
}

cl_int CL_API_CALL fill_usm(cl_command_queue queue, void *target, const void *pattern,
                            std::size_t pattern_size, std::size_t size, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event) {
  const auto fill = KWELD_DRIVERS(clEnqueueMemFillINTEL, queue);
  return fill ? fill_pointer({"clEnqueueMemFillINTEL", queue, wait_count, wait_list, event},
                             CL_COMMAND_MEMFILL_INTEL, target, pattern, pattern_size, size, fill)
              : CL_INVALID_COMMAND_QUEUE;
}

cl_int CL_API_CALL set_usm_bytes(cl_command_queue queue, void *target, cl_int value,
                                 std::size_t size, cl_uint wait_count, const cl_event *wait_list,
                                 cl_event *event) {
  const auto byte = static_cast<std::uint8_t>(value);
  return fill_usm(queue, target, &byte, 1, size, wait_count, wait_list, event);
}

cl_int CL_API_CALL copy_usm(cl_command_queue queue, cl_bool blocking, void *target,
                            const void *source, std::size_t size, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event) {
  const auto copy = KWELD_DRIVERS(clEnqueueMemcpyINTEL, queue);
  return copy ? copy_pointer({"clEnqueueMemcpyINTEL", queue, wait_count, wait_list, event},
                             CL_COMMAND_MEMCPY_INTEL, blocking, target, source, size, copy)
              : CL_INVALID_COMMAND_QUEUE;
}

#define KWELD_EXTENSION_IN_ORDER(name)                                                             \
  address_of(static_cast<name##_fn>([](cl_command_queue queue, auto... rest) {                     \
    const auto function = KWELD_DRIVERS(name, queue);                                              \
    return function ? forward_in_order(#name, function, queue, rest...)                            \
                    : CL_INVALID_COMMAND_QUEUE;                                                    \
  }))

} // namespace

void add_pointer_calls(opencl::Dispatch &table) {
  table.clSVMAlloc = allocate_svm;
  table.clSVMFree = [](cl_context context, void *address) {
    note_free(context, address, "clSVMFree");
    next().clSVMFree(context, address);
  };
  table.clEnqueueSVMFree = enqueue_svm_free;
  table.clEnqueueSVMMemFill = [](cl_command_queue queue, void *target, const void *pattern,
                                 std::size_t pattern_size, std::size_t size, auto... events) {
    return fill_pointer({"clEnqueueSVMMemFill", queue, events...}, CL_COMMAND_SVM_MEMFILL, target,
                        pattern, pattern_size, size, next().clEnqueueSVMMemFill);
  };
  table.clEnqueueSVMMemcpy = [](cl_command_queue queue, cl_bool blocking, void *target,
                                const void *source, std::size_t size, auto... events) {
    return copy_pointer({"clEnqueueSVMMemcpy", queue, events...}, CL_COMMAND_SVM_MEMCPY, blocking,
                        target, source, size, next().clEnqueueSVMMemcpy);
  };
  KWELD_FORWARD_IN_ORDER(table, clEnqueueSVMMap);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueSVMUnmap);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueSVMMigrateMem);
}

void *pointer_extension(std::string_view name) {
  const std::pair<std::string_view, void *> functions[] = {
      {"clHostMemAllocINTEL", address_of(allocate_host)},
      {"clDeviceMemAllocINTEL", address_of(allocate_for_device<MemoryKind::device>)},
      {"clSharedMemAllocINTEL", address_of(allocate_for_device<MemoryKind::shared>)},
      {"clMemFreeINTEL", address_of(free_usm<false>)},
      {"clMemBlockingFreeINTEL", address_of(free_usm<true>)},
      {"clSetKernelArgMemPointerINTEL", address_of(set_usm_argument)},
      {"clEnqueueMemFillINTEL", address_of(fill_usm)},
      {"clEnqueueMemsetINTEL", address_of(set_usm_bytes)},
      {"clEnqueueMemcpyINTEL", address_of(copy_usm)},
      {"clEnqueueMemAdviseINTEL", KWELD_EXTENSION_IN_ORDER(clEnqueueMemAdviseINTEL)},
      {"clEnqueueMigrateMemINTEL", KWELD_EXTENSION_IN_ORDER(clEnqueueMigrateMemINTEL)}};
  for (const auto &[known, function] : functions)
    if (known == name)
      return function;
  return nullptr;
}

} // namespace kweld::layer
