#include "runtime/frontends/layer/objects.h"

#include "support/warnings.h"

namespace kweld::layer {

bool ContextState::serves(cl_device_id wanted) {
  if (device)
    return engine && device == wanted;
  device = wanted;
  auto adopted = opencl::adopt_context(next(), handle, device);
  if (!adopted) {
    warn_once("layer-context", "launches run unfused: " + adopted.error().message);
    return false;
  }
  const auto info = next().clGetDeviceInfo;
  max_work_items = std::uint64_t{1}
                   << (query_value<cl_uint>(info, device, CL_DEVICE_ADDRESS_BITS) > 32 ? 40 : 31);
  buffer_alignment =
      std::max<cl_uint>(query_value<cl_uint>(info, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
  is_discrete = query_value<cl_bool>(info, device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE;
  has_system_svm =
      (query_value<cl_device_svm_capabilities>(info, device, CL_DEVICE_SVM_CAPABILITIES) &
       CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  start(*std::move(adopted), query_value<cl_ulong>(info, device, CL_DEVICE_GLOBAL_MEM_SIZE));
  return true;
}

/// A host command that has not ended is reason enough, so those behind it can wait their turn.
bool ContextState::may_wait_for_program() {
  for (; !host_commands.empty(); host_commands.pop_front()) {
    cl_event event = host_commands.front();
    if (query_value<cl_int>(next().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) >
        CL_COMPLETE)
      return true;
    after_unlock.emplace_back([event] { next().clReleaseEvent(event); });
  }
  return open_user_events > 0;
}

void ContextState::adopt(Storage &storage) {
  if (storage.buffer) {
    storage.allocation =
        opencl::adopt_buffer(engine->context(), static_cast<cl_mem>(storage.buffer), storage.size);
    return;
  }
  const auto api = storage.is_usm ? opencl::PointerApi::intel_usm : opencl::PointerApi::svm;
  storage.allocation =
      opencl::adopt_pointer(engine->context(), api, storage.kind, storage.address, storage.size);
  if (!storage.untracked)
    engine->addresses().add(storage.allocation);
}

QueueState::QueueState(std::shared_ptr<ContextState> owner, cl_command_queue queue)
    : context(std::move(owner)), handle(queue),
      properties(query_value<cl_command_queue_properties>(next().clGetCommandQueueInfo, queue,
                                                          CL_QUEUE_PROPERTIES)),
      passes_through((properties & CL_QUEUE_ON_DEVICE) != 0), recorder(*context) {}

bool QueueState::can_record() {
  if (!recorder.stop_skipping() || passes_through)
    return false;
  if (!recorder.is_started() && context->serves(query_value<cl_device_id>(
                                    next().clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE)))
    if (auto driver = opencl::adopt_queue(context->engine->context(), handle))
      recorder.start(*std::move(driver));
  passes_through = !recorder.is_started();
  return !passes_through;
}

std::uint64_t ProgramState::open_traces() {
  return key = key != 0 ? key : context->open_traces(*source);
}

} // namespace kweld::layer
