#include "runtime/config/stats.h"
#include "runtime/execute/built_program.h"
#include "runtime/execute/group_size.h"
#include "runtime/frontends/layer/callbacks.h"
#include "runtime/frontends/layer/enqueue.h"
#include "runtime/frontends/layer/includes.h"
#include "runtime/record/journal.h"

#include <cstring>
#include <numeric>

namespace kweld::layer {
namespace {

/// A text that never says "printf" calls none. Before OpenCL C 2.0, a kernel follows no address
/// that it loads.
bool is_confined(const TranslationUnit &unit, const ContextState &context) {
  const auto prints = [](const std::string &text) {
    return text.find("printf") != std::string::npos;
  };
  const auto file_prints = [&](const IncludedFile &file) {
    return file.content && prints(*file.content);
  };
  const std::size_t standard = unit.options.rfind("-cl-std=");
  const bool has_svm =
      standard != std::string::npos && !unit.options.substr(standard).starts_with("-cl-std=CL1");
  return unit.language == Language::opencl_c && !(has_svm && context.has_system_svm) &&
         !prints(unit.code) && !prints(unit.options) &&
         std::ranges::none_of(unit.headers, file_prints) &&
         std::ranges::none_of(unit.includes, file_prints);
}

/// Gives the engine a kernel object of its own, once.
void prepare(ProgramState &program, KernelFunction &function) {
  const ContextState &context = *program.context;
  if (std::exchange(function.prepared, true) ||
      query_value<cl_program_binary_type>(next().clGetProgramBuildInfo, program.handle,
                                          context.device, CL_PROGRAM_BINARY_TYPE) !=
          CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
    return;
  if (!program.built)
    program.built = std::make_shared<BuiltProgram>(
        context.engine,
        BuiltProgram::Parts{.program = std::make_shared<const Program>(*program.source),
                            .module =
                                opencl::adopt_program(context.engine->context(), program.handle),
                            .unreadable = program.unreadable});
  if (!function.bind(*program.built, program.open_traces()))
    return;
  function.is_confined = settings().defer_finish && program.unreadable.empty() &&
                         std::ranges::all_of(program.source->units, [&](const auto &unit) {
                           return is_confined(unit, context);
                         });
}

/// False for any range that some driver rejects or treats in a way of its own.
bool describe_range(const LaunchCall &call, const ContextState &context,
                    const KernelFunction &function, NdRange &range) {
  if (call.dimensions < 1 || call.dimensions > 3 || !call.global)
    return false;
  range = {.dimensions = static_cast<std::uint8_t>(call.dimensions)};
  if (call.local)
    range.local = {1, 1, 1};
  std::uint64_t items = 1;
  for (cl_uint i = 0; i < call.dimensions; ++i) {
    range.global[i] = call.global[i];
    range.offset[i] = call.offset ? call.offset[i] : 0;
    range.local[i] = call.local ? call.local[i] : 0;
    if (__builtin_mul_overflow(items, range.global[i], &items) || items == 0 ||
        items > context.max_work_items || range.offset[i] >= context.max_work_items ||
        (call.local && (range.local[i] == 0 || range.global[i] % range.local[i] != 0)))
      return false;
  }
  KernelLimits limits = *function.limits;
  limits.max_group_size = std::max<std::uint64_t>(
      limits.max_group_size, function.accepted_group_items.load(std::memory_order_relaxed));
  if (limits.required_group && *limits.required_group != range.local)
    return false;
  return !call.local || group_fits(context.engine->device(), limits, range.local);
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
  /// `bypass` receives the journal's number for a refusal whose launch is to be timed.
  LaunchDescriber(QueueState &queue, const KernelState &kernel, Command &command,
                  std::optional<std::size_t> &bypass)
      : queue_(queue), context_(*queue.context), kernel_(kernel), function_(*kernel.function),
        command_(command), bypass_(bypass) {}

  bool describe(const LaunchCall &call) {
    ProgramState &program = *kernel_.program;
    if (!program.source)
      return refuse(Reason::unknown_binary);
    if (kernel_.has_indirect_access)
      return refuse(Reason::untracked_memory, "clSetKernelExecInfo gave it more memory");
    if (program.awaits_includes) {
      note_launch_without_includes(program);
      return false;
    }
    if (!function_.prepared)
      prepare(program, function_);
    Launch &launch = command_.launch;
    if (!function_.built || !describe_range(call, context_, function_, launch.range))
      return false;
    // The engine would launch these apart too, but not where the journal could time them.
    if (context_.observer->explains() && function_.built->excluded()) [[unlikely]]
      return refuse(Reason::excluded_kernel);
    if (context_.observer->explains() && !program.unreadable.empty()) [[unlikely]]
      return refuse(Reason::unreadable_program, program.unreadable);

    command_.type = call.type;
    command_.start_kernel(function_, program.key, kernel_.arguments.size());
    local_bytes_ = function_.limits->local_memory_bytes;
    for (std::size_t i = 0; i < kernel_.arguments.size(); ++i)
      if (!describe_argument(i))
        return false;
    return true;
  }

private:
  bool describe_argument(std::size_t index) {
    using Kind = ArgumentState::Kind;
    const ArgumentState &given = kernel_.arguments[index];
    Argument &argument = command_.launch.arguments[index];
    argument.kind = ArgumentKind::null_pointer;
    argument.amount = 0;
    argument.part = nullptr;
    if (given.kind == Kind::bytes)
      return describe_bytes(argument, given, index);
    if (given.kind == Kind::address)
      return given.amount == 0 || describe_address(argument, given.amount, index);
    if (given.kind == Kind::unset || takes_buffer(*function_.built, index))
      return given.kind != Kind::unset;
    argument.kind = ArgumentKind::local;
    argument.amount = given.amount;
    const std::uint64_t room = context_.engine->device().local_memory_bytes;
    return given.amount <= room && (local_bytes_ += given.amount) <= room;
  }

  /// Eight bytes that equal a handle are taken to be that handle.
  bool describe_bytes(Argument &argument, const ArgumentState &given, std::size_t index) {
    const void *handle = nullptr;
    if (given.bytes.size() == sizeof(handle))
      std::memcpy(static_cast<void *>(&handle), given.bytes.data(), sizeof(handle));
    if (handle) {
      if (const SamplerState *sampler = layer->samplers.peek(handle))
        return sampler->serial < given.amount && describe_sampler(argument, *sampler, index);
      const MemoryState *memory = layer->memories.peek(handle);
      // Setting an argument does not retain it, so it may be gone, or its handle another's by now.
      if (memory ? memory->serial >= given.amount : layer->memories.has_seen(handle))
        return false;
      if (memory && memory->storage)
        return describe_pointer(argument, *memory->storage, 0, index);
      if (memory || layer->samplers.has_seen(handle) || layer->queues.has_seen(handle))
        return refuse_argument(Reason::opaque_argument, index);
    }
    if (takes_buffer(*function_.built, index))
      return given.bytes.find_first_not_of('\0') == std::string::npos;
    argument.kind = ArgumentKind::value;
    overwrite(argument.bytes, given.bytes.data(), given.bytes.size());
    return true;
  }

  bool describe_sampler(Argument &argument, const SamplerState &sampler, std::size_t index) {
    if (!sampler.state)
      return refuse_argument(Reason::opaque_argument, index);
    argument.kind = ArgumentKind::sampler;
    overwrite(argument.bytes, &*sampler.state, sizeof(*sampler.state));
    return true;
  }

  bool describe_address(Argument &argument, std::uintptr_t address, std::size_t index) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer, and is only compared.
    const auto region = context_.region_at(reinterpret_cast<const void *>(address), 0);
    return region ? describe_pointer(argument, *region->storage, region->offset, index)
                  : refuse_argument(Reason::untracked_memory, index);
  }

  bool describe_pointer(Argument &argument, Storage &storage, std::uint64_t offset,
                        std::size_t index) {
    if (storage.whole().untracked)
      return refuse_argument(Reason::untracked_memory, index);
    argument.kind = ArgumentKind::pointer;
    argument.amount = offset;
    command_.storages.push_back(&storage);
    return is_usable(storage, queue_);
  }

  bool refuse(Reason reason, std::string_view detail = {}) {
    bypass_ = record::note_refusal(reason, function_.name, detail);
    return false;
  }

  bool refuse_argument(Reason reason, std::size_t index) {
    return refuse(reason, "argument " + std::to_string(index));
  }

  QueueState &queue_;
  ContextState &context_;
  const KernelState &kernel_;
  KernelFunction &function_;
  Command &command_;
  std::optional<std::size_t> &bypass_;
  std::uint64_t local_bytes_ = 0;
};

void note_accepted_group(KernelFunction &function, const LaunchCall &call) {
  const std::uint64_t items =
      std::reduce(call.local, call.local + call.dimensions, std::uint64_t{1}, std::multiplies());
  if (items > function.accepted_group_items.load(std::memory_order_relaxed))
    function.accepted_group_items.store(items, std::memory_order_relaxed);
}

/// Has the journal told when the launch that the queue was just given has ended.
void time_bypass(cl_command_queue queue, std::size_t bypass, record::Clock::time_point issued) {
  cl_event marker = nullptr;
  if (next().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker) != CL_SUCCESS)
    return;
  set_callback<cl_event, cl_int>([=](cl_event, cl_int) { record::time_bypass(bypass, issued); },
                                 next().clSetEventCallback, marker, CL_COMPLETE);
  next().clFlush(queue);
  next().clReleaseEvent(marker);
}

cl_int enqueue_launch(const Enqueue &enqueue, const LaunchCall &call, auto launch,
                      auto... arguments) {
  QueueState *known = layer->queues.peek(enqueue.queue);
  const KernelState *kernel = layer->kernels.peek(call.kernel);
  std::optional<std::size_t> bypass;
  const auto describe = [&](QueueState &queue, Command &command) {
    return kernel && kernel->program->context == queue.context &&
           !queue.recorder.bypasses(kernel->function) &&
           LaunchDescriber(queue, *kernel, command, bypass).describe(call);
  };
  const auto launch_directly = [&](auto... each) {
    const auto issued = bypass ? record::Clock::now() : record::Clock::time_point();
    const cl_int status = launch(each...);
    if (status == CL_SUCCESS)
      count_direct_launch();
    if (status == CL_SUCCESS && kernel && call.local)
      note_accepted_group(*kernel->function, call);
    if (bypass && status == CL_SUCCESS) [[unlikely]]
      time_bypass(enqueue.queue, *bypass, issued);
    return status;
  };
  const bool skips = known && kernel && known->recorder.skips(*kernel->function);
  return record_or_forward(skips ? nullptr : known, enqueue, describe, launch_directly,
                           arguments...);
}

cl_int enqueue_range(auto launch, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const std::size_t *offset, const std::size_t *global, const std::size_t *local,
                     auto... events) {
  return enqueue_launch({launch.name, queue, events...},
                        {CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global, local},
                        launch, kernel, dimensions, offset, global, local);
}

cl_int enqueue_task(auto launch, cl_command_queue queue, cl_kernel kernel, auto... events) {
  const std::size_t one = 1;
  return enqueue_launch({launch.name, queue, events...},
                        {CL_COMMAND_TASK, kernel, 1, nullptr, &one, &one}, launch, kernel);
}

} // namespace

bool describe_launch(QueueState &queue, const LaunchCall &call, Command &command) {
  const KernelState *kernel = layer->kernels.peek(call.kernel);
  std::optional<std::size_t> untimed;
  return kernel && kernel->program->context == queue.context &&
         LaunchDescriber(queue, *kernel, command, untimed).describe(call);
}

void add_launch_calls(opencl::Dispatch &table) {
  KWELD_INTERCEPT(table, clEnqueueNDRangeKernel, enqueue_range);
  KWELD_INTERCEPT(table, clEnqueueTask, enqueue_task);
  KWELD_INTERCEPT(table, clEnqueueNativeKernel, forward_host_code);
}

} // namespace kweld::layer
