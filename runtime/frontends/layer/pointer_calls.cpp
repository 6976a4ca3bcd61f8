// Memory with an address: OpenCL's SVM, and Intel's USM, whose functions are fetched by address.
#include "runtime/frontends/layer/enqueue.h"

namespace kweld::layer {
namespace {

// DPC++'s device globals. Khronos's headers do not declare these.
template <class Host>
using GlobalVariableCall = cl_int(CL_API_CALL *)(cl_command_queue, cl_program, const char *,
                                                 cl_bool, std::size_t, std::size_t, Host, cl_uint,
                                                 const cl_event *, cl_event *);
// NOLINTBEGIN(readability-identifier-naming): the macro expects these names.
using clEnqueueWriteGlobalVariableINTEL_fn = GlobalVariableCall<const void *>;
using clEnqueueReadGlobalVariableINTEL_fn = GlobalVariableCall<void *>;
// NOLINTEND(readability-identifier-naming)

void *track_pointer(cl_context handle, std::size_t size, Storage storage) {
  void *address = storage.address;
  storage.size = size;
  if (const auto context = layer->contexts.find(handle); context && address)
    context->add_pointer(std::move(storage));
  return address;
}

auto free_pointer(auto free, cl_context handle, void *address) {
  if (const auto context = layer->contexts.find(handle))
    context->forget_pointer(address, true, free.name);
  return free(handle, address);
}

template <cl_command_type type>
cl_int fill_pointer(auto fill, cl_command_queue handle, void *target, const void *pattern,
                    std::size_t pattern_size, std::size_t size, auto... events) {
  const auto describe = [&](QueueState &queue, Command &command) {
    return describe_fill(command, type, queue.context->region_at(target, size), pattern,
                         pattern_size);
  };
  return record_or_forward(observed_queue(handle), {fill.name, handle, events...}, describe, fill,
                           target, pattern, pattern_size, size);
}

template <cl_command_type type>
cl_int copy_pointer(auto copy, cl_command_queue handle, cl_bool blocking, void *target,
                    const void *source, std::size_t size, auto... events) {
  const auto describe = [&](QueueState &queue, Command &command) {
    return !blocking && describe_copy(command, type, queue.context->region_at(target, size),
                                      queue.context->region_at(source, size));
  };
  return record_or_forward(observed_queue(handle), {copy.name, handle, events...}, describe, copy,
                           blocking, target, source, size);
}

void *CL_API_CALL allocate_svm(cl_context context, cl_svm_mem_flags flags, std::size_t size,
                               cl_uint alignment) {
  // With atomics, the host can talk to a kernel while it runs.
  return track_pointer(context, size,
                       {.address = next().clSVMAlloc(context, flags, size, alignment),
                        .kind = MemoryKind::shared,
                        .untracked = (flags & CL_MEM_SVM_ATOMICS) != 0});
}

cl_int enqueue_svm_free(auto callee, cl_command_queue handle, cl_uint count, void **addresses,
                        auto own_free, auto... rest) {
  // The program's own function may still read the memory, and the call may yet fail.
  if (const auto queue = layer->queues.find(handle))
    for (cl_uint i = 0; addresses && i < count; ++i)
      queue->context->forget_pointer(addresses[i], false, callee.name);
  return own_free ? forward_host_code(callee, handle, count, addresses, own_free, rest...)
                  : forward_in_order(callee, handle, count, addresses, own_free, rest...);
}

template <MemoryKind kind> void *allocate_usm(auto allocate, cl_context context, auto... rest) {
  return track_pointer(context, std::get<std::size_t>(std::tuple(rest...)),
                       {.address = allocate(context, rest...), .is_usm = true, .kind = kind});
}

cl_int CL_API_CALL set_usm_bytes(cl_command_queue queue, void *target, cl_int value,
                                 std::size_t size, cl_uint wait_count, const cl_event *wait_list,
                                 cl_event *event) {
  const auto fill = KWELD_EXTENSION(clEnqueueMemFillINTEL, fill_pointer<CL_COMMAND_MEMFILL_INTEL>);
  const auto byte = static_cast<std::uint8_t>(value);
  return fill(queue, target, &byte, 1, size, wait_count, wait_list, event);
}

} // namespace

void add_pointer_calls(opencl::Dispatch &table) {
  table.clSVMAlloc = allocate_svm;
  KWELD_INTERCEPT(table, clSVMFree, free_pointer);
  KWELD_INTERCEPT(table, clEnqueueSVMFree, enqueue_svm_free);
  KWELD_INTERCEPT(table, clEnqueueSVMMemFill, fill_pointer<CL_COMMAND_SVM_MEMFILL>);
  KWELD_INTERCEPT(table, clEnqueueSVMMemcpy, copy_pointer<CL_COMMAND_SVM_MEMCPY>);
  KWELD_INTERCEPT(table, clEnqueueSVMMap, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueSVMUnmap, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueSVMMigrateMem, forward_in_order);

  KWELD_INTERCEPT_EXTENSION(clHostMemAllocINTEL, allocate_usm<MemoryKind::host>);
  KWELD_INTERCEPT_EXTENSION(clDeviceMemAllocINTEL, allocate_usm<MemoryKind::device>);
  KWELD_INTERCEPT_EXTENSION(clSharedMemAllocINTEL, allocate_usm<MemoryKind::shared>);
  KWELD_INTERCEPT_EXTENSION(clMemFreeINTEL, free_pointer);
  KWELD_INTERCEPT_EXTENSION(clMemBlockingFreeINTEL, free_pointer);
  KWELD_INTERCEPT_EXTENSION(clEnqueueMemFillINTEL, fill_pointer<CL_COMMAND_MEMFILL_INTEL>);
  KWELD_INTERCEPT_EXTENSION(clEnqueueMemcpyINTEL, copy_pointer<CL_COMMAND_MEMCPY_INTEL>);
  KWELD_INTERCEPT_EXTENSION(clEnqueueMemAdviseINTEL, forward_in_order);
  KWELD_INTERCEPT_EXTENSION(clEnqueueMigrateMemINTEL, forward_in_order);
  KWELD_INTERCEPT_EXTENSION(clEnqueueWriteGlobalVariableINTEL, forward_in_order);
  KWELD_INTERCEPT_EXTENSION(clEnqueueReadGlobalVariableINTEL, forward_in_order);
  add_extension("clEnqueueMemsetINTEL", reinterpret_cast<void *>(set_usm_bytes));
}

} // namespace kweld::layer
