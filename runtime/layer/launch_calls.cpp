#include "runtime/engine/group_size.h"
#include "runtime/engine/stats.h"
#include "runtime/layer/enqueue.h"
#include "runtime/layer/entry_points.h"
#include "runtime/layer/host_code.h"
#include "runtime/layer/journal.h"

#include <cstring>

namespace kweld::layer {
namespace {

struct LaunchCall {
  cl_command_type type;
  cl_kernel kernel;
  cl_uint dimensions;
  const std::size_t *offset;
  const std::size_t *global;
  const std::size_t *local;
};

/// Gives the engine a kernel object of its own, once.
void prepare(Session &session, ProgramState &program, KernelFunction &function) {
  if (std::exchange(function.prepared, true) ||
      ask<cl_program_binary_type>(next().clGetProgramBuildInfo, program.handle, session.device,
                                  CL_PROGRAM_BINARY_TYPE) != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
    return;
  if (!program.built)
    program.built = std::make_shared<BuiltProgram>(
        session.engine,
        BuiltProgram::Parts{.program = std::make_shared<const Program>(*program.source),
                            .module =
                                opencl::adopt_program(session.engine->context(), program.handle),
                            .unreadable = program.unreadable});
  auto built = program.built->kernel(function.name);
  const auto driver = built.and_then([](const auto &kernel) { return kernel->driver_kernel(); });
  if (!driver)
    return;
  function.built = *std::move(built);
  function.limits = &(*driver)->limits();
  function.token = mix(std::hash<Digest>()(function.built->program_digest()),
                       std::hash<std::string>()(function.name));
}

/// Absent for any range that some driver rejects or treats in a way of its own.
std::optional<NdRange> plain_range(const LaunchCall &call, const Session &session,
                                   const KernelLimits &limits) {
  if (call.dimensions < 1 || call.dimensions > 3 || !call.global)
    return std::nullopt;
  NdRange range{.dimensions = static_cast<std::uint8_t>(call.dimensions)};
  if (call.local)
    range.local = {1, 1, 1};
  std::uint64_t items = 1;
  for (cl_uint i = 0; i < call.dimensions; ++i) {
    range.global[i] = call.global[i];
    range.offset[i] = call.offset ? call.offset[i] : 0;
    range.local[i] = call.local ? call.local[i] : 0;
    if (range.global[i] == 0 || range.global[i] > session.max_work_items / items ||
        range.offset[i] >= session.max_work_items ||
        (call.local && (range.local[i] == 0 || range.global[i] % range.local[i] != 0)))
      return std::nullopt;
    items *= range.global[i];
  }
  if (limits.required_group && *limits.required_group != range.local)
    return std::nullopt;
  if (call.local && !group_fits(session.engine->device(), limits, range.local))
    return std::nullopt;
  return range;
}

/// Only a kernel's signature tells a null buffer from a zero, or from eight bytes of local memory.
/// The driver is given the same either way.
bool takes_buffer(const BuiltKernel &kernel, std::size_t index) {
  const auto &signature = kernel.signature();
  return signature && index < signature->parameters.size() &&
         signature->parameters[index].kind == ParameterKind::global_pointer;
}

class LaunchDescriber {
public:
  LaunchDescriber(Recorder &queue, Session &session, const KernelState &kernel)
      : queue_(queue), session_(session), kernel_(kernel), function_(*kernel.function) {}

  std::optional<Command> describe(const LaunchCall &call) {
    if (!kernel_.program->source)
      return refuse(Reason::unknown_binary);
    if (kernel_.reaches_further)
      return refuse(Reason::untracked_memory);
    prepare(session_, *kernel_.program, function_);
    const auto range =
        function_.built ? plain_range(call, session_, *function_.limits) : std::nullopt;
    if (!range)
      return std::nullopt;

    Command command{call.type, {Operation::kernel, function_.built, *range}, kernel_.function};
    command.launch.arguments.resize(kernel_.arguments.size());
    command.storages.reserve(kernel_.arguments.size());
    local_bytes_ = function_.limits->local_memory_bytes;
    for (std::size_t i = 0; i < kernel_.arguments.size(); ++i)
      if (!add_argument(command, i))
        return std::nullopt;
    return command;
  }

private:
  bool add_argument(Command &command, std::size_t index) {
    using Kind = ArgumentState::Kind;
    const ArgumentState &given = kernel_.arguments[index];
    Argument &argument = command.launch.arguments[index];
    if (given.kind == Kind::memory)
      return add_memory(command, argument, given);
    if (given.kind == Kind::opaque || given.kind == Kind::untracked)
      refuse(given.kind == Kind::opaque ? Reason::opaque_argument : Reason::untracked_memory);
    if (given.kind != Kind::value && given.kind != Kind::local && given.kind != Kind::null)
      return false;

    if (given.kind == Kind::null || takes_buffer(*function_.built, index)) {
      argument.kind = ArgumentKind::null_pointer;
      return given.kind != Kind::value || given.bytes.find_first_not_of('\0') == std::string::npos;
    }
    if (given.kind == Kind::value) {
      argument.bytes = given.bytes;
      return true;
    }
    argument.kind = ArgumentKind::local;
    argument.amount = given.amount;
    const std::uint64_t room = session_.engine->device().local_memory_bytes;
    return given.amount <= room && (local_bytes_ += given.amount) <= room;
  }

  bool add_memory(Command &command, Argument &argument, const ArgumentState &given) {
    auto storage = given.storage.lock();
    if (storage && storage->untracked)
      refuse(Reason::untracked_memory);
    if (!storage || storage->untracked || storage->references == 0 ||
        storage->context != &queue_.context() ||
        (storage->buffer && given.amount % session_.buffer_alignment != 0))
      return false;
    argument.kind = ArgumentKind::pointer;
    argument.memory = allocation_for(session_, *storage);
    argument.amount = given.amount;
    command.storages.push_back(std::move(storage));
    return true;
  }

  std::nullopt_t refuse(Reason reason) {
    note_refusal(reason, function_.name);
    return std::nullopt;
  }

  Recorder &queue_;
  Session &session_;
  const KernelState &kernel_;
  KernelFunction &function_;
  std::uint64_t local_bytes_ = 0;
};

std::optional<Command> describe_launch(Layer &layer, Recorder &queue, Session &session,
                                       const LaunchCall &call) {
  const KernelState *kernel = layer.kernels.peek(call.kernel);
  if (!kernel || kernel->program->context.get() != &queue.context() ||
      queue.passes_by(kernel->function))
    return std::nullopt;
  return LaunchDescriber(queue, session, *kernel).describe(call);
}

template <class Forward>
cl_int enqueue_launch(const Enqueue &enqueue, const LaunchCall &call, Forward forward) {
  return record_or_forward(
      enqueue,
      [&](Layer &layer, Recorder &queue, Session &session) {
        return describe_launch(layer, queue, session, call);
      },
      [&](const cl_event *waits) {
        const cl_int status = forward(waits);
        if (status == CL_SUCCESS) {
          count(Counter::kernels_submitted);
          count(Counter::kernels_launched);
        }
        return status;
      });
}

cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const std::size_t *offset, const std::size_t *global,
                                 const std::size_t *local, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
  return enqueue_launch({"clEnqueueNDRangeKernel", queue, wait_count, wait_list, event},
                        {CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global, local},
                        [&](const cl_event *waits) {
                          return next().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset,
                                                               global, local, wait_count, waits,
                                                               event);
                        });
}

cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                const cl_event *wait_list, cl_event *event) {
  const std::size_t one = 1;
  return enqueue_launch({"clEnqueueTask", queue, wait_count, wait_list, event},
                        {CL_COMMAND_TASK, kernel, 1, nullptr, &one, &one},
                        [&](const cl_event *waits) {
                          return next().clEnqueueTask(queue, kernel, wait_count, waits, event);
                        });
}

cl_int CL_API_CALL enqueue_native_kernel(cl_command_queue queue,
                                         void(CL_CALLBACK *function)(void *), void *arguments,
                                         std::size_t size, cl_uint buffer_count,
                                         const cl_mem *buffers, const void **places,
                                         cl_uint wait_count, const cl_event *wait_list,
                                         cl_event *event) {
  return enqueue_host_code(event, [&](cl_event *done) {
    return forward_in_order("clEnqueueNativeKernel", next().clEnqueueNativeKernel, queue, function,
                            arguments, size, buffer_count, buffers, places, wait_count, wait_list,
                            done);
  });
}

} // namespace

void add_launch_calls(opencl::Dispatch &table) {
  table.clEnqueueNDRangeKernel = enqueue_range;
  table.clEnqueueTask = enqueue_task;
  table.clEnqueueNativeKernel = enqueue_native_kernel;
}

} // namespace kweld::layer
