// cl_khr_command_buffer. The driver records every command. If the layer could describe them all,
// it enqueues their fused form in the command buffer's place.
#include "runtime/config/stats.h"
#include "runtime/frontends/layer/enqueue.h"
#include "runtime/record/closed_batch.h"
#include "runtime/record/process.h"

namespace kweld::layer {

struct CommandBufferState {
  using State = record::ClosedBatch::State;

  std::shared_ptr<ContextState> context;
  cl_command_queue queue = nullptr;
  /// Whether the driver's functions have the parameters that ours have.
  bool is_understood = false;
  bool is_modelled = false;
  std::uint64_t kernels = 0;
  std::uint64_t runs = 0;
  State state = State::plain;
  std::vector<std::unique_ptr<record::ClosedBatch>> batches;
  std::shared_ptr<DriverQueue> driver;
};

void *driver_extension(cl_command_buffer_khr handle, const char *name) {
  const auto buffer = layer->command_buffers.find(handle);
  return buffer ? driver_extension(buffer->context->handle, name) : nullptr;
}

namespace {

using BufferIs = record::ClosedBatch::State;

/// The extension is provisional, and its commands got their properties in 0.9.5.
bool has_known_version(cl_command_queue queue) {
  const auto device =
      query_value<cl_device_id>(next().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  return std::ranges::any_of(query_list<cl_name_version>(next().clGetDeviceInfo, device,
                                                         CL_DEVICE_EXTENSIONS_WITH_VERSION),
                             [](const cl_name_version &each) {
                               return std::string_view(each.name) == "cl_khr_command_buffer" &&
                                      each.version >= CL_MAKE_VERSION(0, 9, 5);
                             });
}

bool is_immutable(const cl_command_buffer_properties_khr *properties) {
  return !properties || properties[0] == 0 ||
         (properties[0] == CL_COMMAND_BUFFER_FLAGS_KHR && properties[2] == 0 &&
          (properties[1] & ~cl_properties{CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR}) == 0);
}

cl_command_buffer_khr CL_API_CALL
create_command_buffer(cl_uint count, const cl_command_queue *queues,
                      const cl_command_buffer_properties_khr *properties, cl_int *status) {
  const auto queue = count > 0 && queues ? layer->queues.find(queues[0]) : nullptr;
  const Callee create{
      "clCreateCommandBufferKHR",
      reinterpret_cast<clCreateCommandBufferKHR_fn>(
          queue ? driver_extension(queue->handle, "clCreateCommandBufferKHR") : nullptr)};
  if (!create.function)
    return create.fail(count > 0 && queues ? CL_INVALID_COMMAND_QUEUE : CL_INVALID_VALUE, count,
                       queues, properties, status);
  cl_command_buffer_khr handle = create(count, queues, properties, status);
  if (!handle)
    return handle;
  const bool is_understood = has_known_version(queue->handle);
  if (!is_understood)
    disable_recording(std::string(create.name));
  // A profiled event would have the times of the last fused kernel alone.
  const bool is_modelled = is_understood && count == 1 && is_immutable(properties) &&
                           (queue->properties & CL_QUEUE_PROFILING_ENABLE) == 0;
  layer->command_buffers.add(handle,
                             std::make_shared<CommandBufferState>(queue->context, queue->handle,
                                                                  is_understood, is_modelled));
  return handle;
}

/// A command buffer can read a buffer after the program has released it.
template <class Other> void expose_argument(Other /*other*/) {}

void expose_argument(cl_mem handle) {
  if (const auto memory = layer->memories.find(handle); memory && memory->storage)
    memory->storage->whole().exposed = true;
}

void expose_argument(cl_kernel handle) {
  const auto kernel = layer->kernels.find(handle);
  for (std::size_t i = 0; kernel && i < kernel->arguments.size(); ++i)
    if (const std::string &bytes = kernel->arguments[i].bytes; bytes.size() == sizeof(cl_mem)) {
      cl_mem memory = nullptr;
      bytes.copy(reinterpret_cast<char *>(&memory), bytes.size());
      expose_argument(memory);
    }
}

bool names_sub_buffer(const Command &command) {
  return std::ranges::any_of(command.storages, [](record::Usage *usage) {
    return static_cast<Storage *>(usage)->parent != nullptr;
  });
}

/// The commands run one after another in the order of recording, which keeps every sync point.
cl_int record_in_buffer(auto describe, auto callee, cl_command_buffer_khr handle,
                        cl_command_queue named, const cl_command_properties_khr *properties,
                        auto... rest) {
  const cl_int status = callee(handle, named, properties, rest...);
  const auto buffer = layer->command_buffers.find(handle);
  if (status != CL_SUCCESS || !buffer->is_understood)
    return status;
  const Lock lock(*buffer->context);
  (expose_argument(rest), ...);
  buffer->kernels += (std::is_same_v<decltype(rest), cl_kernel> || ...) ? 1 : 0;
  QueueState *queue = layer->queues.peek(buffer->queue);
  Command command;
  buffer->is_modelled = buffer->is_modelled && (!properties || *properties == 0) && queue &&
                        queue->can_record() && describe(*queue, command, rest...) &&
                        !names_sub_buffer(command);
  if (!buffer->is_modelled)
    return status;
  if (buffer->batches.empty() || buffer->batches.back()->is_full())
    buffer->batches.push_back(std::make_unique<record::ClosedBatch>(*buffer->context));
  buffer->batches.back()->add(command);
  return status;
}

cl_int record_unmodelled(auto... arguments) {
  return record_in_buffer([](auto &&...) { return false; }, arguments...);
}

cl_int record_launch(auto... arguments) {
  return record_in_buffer(
      [](QueueState &queue, Command &command, cl_kernel kernel, cl_uint dimensions, auto offset,
         auto global, auto local, auto...) {
        return describe_launch(
            queue, {CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global, local}, command);
      },
      arguments...);
}

cl_int record_fill(auto... arguments) {
  return record_in_buffer(
      [](QueueState &queue, Command &command, cl_mem buffer, const void *pattern,
         std::size_t pattern_size, std::size_t offset, std::size_t size, auto...) {
        return describe_fill(command, CL_COMMAND_FILL_BUFFER,
                             region_of(queue, buffer, offset, size), pattern, pattern_size);
      },
      arguments...);
}

cl_int record_copy(auto... arguments) {
  return record_in_buffer(
      [](QueueState &queue, Command &command, cl_mem source, cl_mem target,
         std::size_t source_offset, std::size_t target_offset, std::size_t size, auto...) {
        return describe_copy(command, CL_COMMAND_COPY_BUFFER,
                             region_of(queue, target, target_offset, size),
                             region_of(queue, source, source_offset, size));
      },
      arguments...);
}

cl_int settle_buffer(CommandBufferState &buffer) {
  std::vector<record::ClosedBatch *> batches;
  batches.reserve(buffer.batches.size());
  for (const auto &batch : buffer.batches)
    batches.push_back(batch.get());
  const Result<BufferIs> state = record::settle_all(batches, *buffer.driver);
  buffer.state = state.value_or(BufferIs::plain);
  return state ? CL_SUCCESS : status_of(state.error());
}

cl_int finalize_buffer(auto finalize, cl_command_buffer_khr handle) {
  const cl_int status = finalize(handle);
  const auto buffer = layer->command_buffers.find(handle);
  const Lock lock(*buffer->context);
  if (status != CL_SUCCESS || !buffer->is_modelled || buffer->kernels < 2 ||
      record::recording_disabled)
    return status;
  buffer->driver =
      opencl::adopt_queue(buffer->context->engine->context(), buffer->queue).value_or(nullptr);
  return buffer->driver ? settle_buffer(*buffer) : status;
}

Result<DriverEventPtr> issue_buffer(CommandBufferState &buffer,
                                    std::span<const DriverEventPtr> after) {
  ContextState &context = *buffer.context;
  const bool waits = !context.may_wait_for_program() &&
                     (record::waits_for_trials() || context.issues_only_in_calls());
  Executor executor(context.engine->context(), *buffer.driver);
  DriverEventPtr last;
  for (const auto &batch : buffer.batches) {
    const std::vector earlier = last ? std::vector{last} : std::vector(after.begin(), after.end());
    if (buffer.state == BufferIs::untried) {
      KWELD_ASSIGN(last, batch->dispatch(*buffer.driver, earlier, waits));
      continue;
    }
    executor.start(earlier);
    KWELD_TRY(batch->issue(executor, true));
    last = executor.take_last_event();
    batch->count_run();
  }
  return last;
}

/// Absent if the driver must be given the command buffer itself.
std::optional<cl_int> enqueue_fused(CommandBufferState &buffer, const Enqueue &enqueue) {
  ContextState &context = *buffer.context;
  const Lock lock(context);
  QueueState *queue = layer->queues.peek(buffer.queue);
  if (!queue || queue->passes_through || record::recording_disabled)
    return std::nullopt;
  if (record::ClosedBatch::is_worth_settling(buffer.state, buffer.runs++))
    if (const cl_int failure = settle_buffer(buffer); failure != CL_SUCCESS)
      return failure;
  if (buffer.state != BufferIs::fused && buffer.state != BufferIs::untried)
    return std::nullopt;
  std::vector<DriverEventPtr> after;
  for (cl_event event : std::span(enqueue.wait_list, enqueue.wait_count)) {
    if (query_value<cl_context>(next().clGetEventInfo, event, CL_EVENT_CONTEXT) != context.handle)
      return std::nullopt;
    after.push_back(opencl::adopt_event(context.engine->context(), event));
  }
  Proxy *proxy = enqueue.event ? Proxy::make(*queue, CL_COMMAND_COMMAND_BUFFER_KHR,
                                             queue->recorder.next_position())
                               : nullptr;
  if (enqueue.event && !proxy)
    return std::nullopt;
  const Result<DriverEventPtr> issued = issue_buffer(buffer, after);
  if (proxy)
    proxy->resolve(issued, nullptr);
  if (proxy && issued)
    *enqueue.event = proxy->handle();
  else if (proxy)
    proxy->release();
  return issued ? CL_SUCCESS : status_of(issued.error());
}

cl_int CL_API_CALL enqueue_buffer(cl_uint count, cl_command_queue *queues,
                                  cl_command_buffer_khr handle, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event) {
  constexpr const char *call = "clEnqueueCommandBufferKHR";
  const auto enqueue =
      reinterpret_cast<clEnqueueCommandBufferKHR_fn>(driver_extension(handle, call));
  if (!enqueue)
    return CL_INVALID_COMMAND_BUFFER_KHR;
  const auto buffer = layer->command_buffers.find(handle);
  {
    // It may run on several queues.
    const Lock lock(*buffer->context);
    buffer->context->flush_all(call);
  }
  if (const cl_int failure = flush_queue(buffer->queue, call); failure != CL_SUCCESS)
    return failure;
  const WaitList waits(wait_count, wait_list, call);
  const bool on_own_queue = queues ? count == 1 && queues[0] == buffer->queue : count == 0;
  if (on_own_queue && (wait_count == 0) == (wait_list == nullptr))
    if (const auto status =
            enqueue_fused(*buffer, {call, buffer->queue, wait_count, waits.events(), event}))
      return *status;
  const cl_int status = enqueue(count, queues, handle, wait_count, waits.events(), event);
  for (const Counter counter : {Counter::kernels_submitted, Counter::kernels_launched})
    kweld::count(counter, status == CL_SUCCESS ? buffer->kernels : 0);
  return status;
}

cl_int call_only(auto callee, auto... arguments) { return callee(arguments...); }

} // namespace

void add_command_buffer_calls(opencl::Dispatch & /*table*/) {
  add_extension("clCreateCommandBufferKHR", reinterpret_cast<void *>(create_command_buffer));
  add_extension("clEnqueueCommandBufferKHR", reinterpret_cast<void *>(enqueue_buffer));
  KWELD_INTERCEPT_EXTENSION(clRetainCommandBufferKHR, retain_object<&Layer::command_buffers>);
  KWELD_INTERCEPT_EXTENSION(clReleaseCommandBufferKHR, release_object<&Layer::command_buffers>);
  KWELD_INTERCEPT_EXTENSION(clFinalizeCommandBufferKHR, finalize_buffer);
  KWELD_INTERCEPT_EXTENSION(clGetCommandBufferInfoKHR, call_only);
  KWELD_INTERCEPT_EXTENSION(clCommandBarrierWithWaitListKHR, call_only);
  KWELD_INTERCEPT_EXTENSION(clCommandNDRangeKernelKHR, record_launch);
  KWELD_INTERCEPT_EXTENSION(clCommandFillBufferKHR, record_fill);
  KWELD_INTERCEPT_EXTENSION(clCommandCopyBufferKHR, record_copy);
  KWELD_INTERCEPT_EXTENSION(clCommandCopyBufferRectKHR, record_unmodelled);
  KWELD_INTERCEPT_EXTENSION(clCommandCopyBufferToImageKHR, record_unmodelled);
  KWELD_INTERCEPT_EXTENSION(clCommandCopyImageKHR, record_unmodelled);
  KWELD_INTERCEPT_EXTENSION(clCommandCopyImageToBufferKHR, record_unmodelled);
  KWELD_INTERCEPT_EXTENSION(clCommandFillImageKHR, record_unmodelled);
  KWELD_INTERCEPT_EXTENSION(clCommandSVMMemcpyKHR, record_unmodelled);
  KWELD_INTERCEPT_EXTENSION(clCommandSVMMemFillKHR, record_unmodelled);
}

} // namespace kweld::layer
