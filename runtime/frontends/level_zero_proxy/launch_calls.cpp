#include "runtime/backends/level_zero/interop.h"
#include "runtime/config/stats.h"
#include "runtime/execute/group_size.h"
#include "runtime/frontends/level_zero_proxy/append.h"
#include "runtime/record/journal.h"

#include <cstring>

namespace kweld::proxy {
namespace {

/// The driver would choose the fused kernel's sub-groups anew, by the registers that it needs.
std::shared_ptr<const Program> with_sub_group_sizes(const Program &source, Module &built) {
  auto program = std::make_shared<Program>(source);
  for (TranslationUnit &unit : program->units) {
    std::map<std::uint32_t, std::uint32_t> sizes;
    for (const auto &[id, name] : read_interface(unit.code).without_sub_group_size)
      if (const auto kernel = built.make_kernel(name))
        sizes[id] = (*kernel)->limits().group_multiple;
    require_sub_group_sizes(unit.code, sizes);
  }
  return program;
}

void prepare(ModuleState &module, KernelFunction &function) {
  ContextState &context = *module.context;
  function.prepared = true;
  if (!module.built) {
    const auto adopted =
        level_zero::adopt_module(context.engine->context(), module.handle.get(), module.handle);
    module.built = std::make_shared<BuiltProgram>(
        context.engine,
        BuiltProgram::Parts{.program = with_sub_group_sizes(*module.source, *adopted),
                            .module = adopted,
                            .unreadable = module.unreadable});
  }
  function.bind(*module.built, module.key);
}

/// False for any range that the driver might reject.
bool describe_range(const KernelState &kernel, const ze_group_count_t &groups, NdRange &range) {
  const level_zero::Capabilities &device = kernel.module->context->capabilities;
  const KernelLimits &limits = *kernel.function->limits;
  const Extent count{groups.groupCountX, groups.groupCountY, groups.groupCountZ};
  range = {.offset = kernel.offset, .local = kernel.group};
  constexpr std::uint64_t max_items = std::uint64_t{1} << 40U;
  std::uint64_t items = 1;
  for (std::uint8_t d = 0; d < 3; ++d) {
    range.global[d] = count[d] * range.local[d];
    if (__builtin_mul_overflow(items, range.global[d], &items) || items == 0 || items > max_items ||
        count[d] > device.max_group_count[d] || range.global[d] + range.offset[d] > UINT32_MAX)
      return false;
    // Intel's driver counts the dimensions so.
    if (range.global[d] > 1)
      range.dimensions = d + 1;
    else if (d > 0 && range.offset[d] != 0)
      return false;
  }
  return limits.required_group.value_or(range.local) == range.local &&
         group_fits(device.description, limits, range.local);
}

class LaunchDescriber {
public:
  LaunchDescriber(const KernelState &kernel, Command &command)
      : context_(*kernel.module->context), kernel_(kernel), function_(*kernel.function),
        command_(command) {}

  bool describe(const ze_group_count_t &groups) {
    ModuleState &module = *kernel_.module;
    if (!module.source)
      return refuse(Reason::unknown_binary);
    if (kernel_.is_tuned)
      return refuse(Reason::unknown_extension, "the kernel has a setting of the driver's own");
    if (!function_.prepared)
      prepare(module, function_);
    Launch &launch = command_.launch;
    if (!function_.built || !describe_range(kernel_, groups, launch.range))
      return false;
    if (function_.built->excluded())
      return refuse(Reason::excluded_kernel);
    if (!function_.built->unreadable().empty())
      return refuse(Reason::unreadable_program, function_.built->unreadable());

    command_.start_kernel(function_, module.key, kernel_.arguments.size());
    local_bytes_ = function_.limits->local_memory_bytes;
    for (std::size_t i = 0; i < kernel_.arguments.size(); ++i)
      if (!describe_argument(i))
        return false;
    return !awaits_host_polling(context_, command_);
  }

  /// The journal's number for a refusal whose launch is to be timed.
  std::optional<std::size_t> bypass;

private:
  bool describe_argument(std::size_t index) {
    const ArgumentState &given = kernel_.arguments[index];
    Argument &argument = command_.launch.arguments[index];
    argument.amount = 0;
    if (!given.is_set || given.size == 0)
      return false;
    switch (given.kind) {
    case ParameterKind::value:
      argument.kind = ArgumentKind::value;
      argument.bytes = given.bytes;
      // DPC++ gives eight zero bytes as no value, and Intel's driver takes that for zeros.
      if (given.size == sizeof(void *))
        argument.bytes.resize(given.size);
      return !argument.bytes.empty();
    case ParameterKind::local_pointer:
      argument.kind = ArgumentKind::local;
      argument.amount = given.size;
      return given.bytes.empty() && given.size <= UINT32_MAX &&
             (local_bytes_ += given.size) <= context_.engine->device().local_memory_bytes;
    case ParameterKind::global_pointer:
      return given.size == sizeof(void *) && describe_pointer(argument, given.bytes, index);
    default:
      return refuse(Reason::opaque_argument, "argument " + std::to_string(index));
    }
  }

  bool describe_pointer(Argument &argument, const std::string &bytes, std::size_t index) {
    const void *address = nullptr;
    std::memcpy(static_cast<void *>(&address), bytes.data(), bytes.size());
    argument.kind = address ? ArgumentKind::pointer : ArgumentKind::null_pointer;
    if (!address)
      return true;
    const auto region = context_.region_at(address, 0);
    if (!region)
      return refuse(Reason::untracked_memory, "argument " + std::to_string(index));
    argument.amount = region->offset;
    command_.storages.push_back(region->storage);
    return true;
  }

  bool refuse(Reason reason, std::string_view detail = {}) {
    bypass = record::note_refusal(reason, function_.name, detail);
    return false;
  }

  ContextState &context_;
  const KernelState &kernel_;
  KernelFunction &function_;
  Command &command_;
  std::uint64_t local_bytes_ = 0;
};

/// Has the journal told when the launch that the list was just given has ended.
void time_bypass(ListState &list, std::size_t bypass, record::Clock::time_point issued) {
  const Lock lock(*list.context);
  if (DriverEventPtr done; !list.script && list.queue()->marker({.done = &done}))
    std::ignore = done->on_complete([=](const Result<> &) { record::time_bypass(bypass, issued); });
}

ze_result_t append_launch(auto callee, ze_command_list_handle_t handle, ze_kernel_handle_t launched,
                          const ze_group_count_t *groups, auto... events) {
  const KernelState *kernel = objects->kernels.peek(launched);
  ListState *known = objects->lists.peek(handle);
  std::optional<std::size_t> bypass;
  const auto describe = [&](ListState &list, Command &command) {
    if (!kernel || !groups || kernel->module->context != list.context ||
        kernel->module->device != list.device)
      return false;
    LaunchDescriber describer(*kernel, command);
    const bool is_described = describer.describe(*groups);
    bypass = describer.bypass;
    return is_described;
  };
  const auto launch_directly = [&](auto... arguments) {
    const auto issued = bypass ? record::Clock::now() : record::Clock::time_point();
    const ze_result_t result = callee(arguments...);
    if (result == ZE_RESULT_SUCCESS && !(known && known->script))
      count_direct_launch();
    if (bypass && result == ZE_RESULT_SUCCESS) [[unlikely]]
      time_bypass(*known, *bypass, issued);
    return result;
  };
  return append_as(
      {.describe = std::ref(describe), .function = kernel ? &kernel->function : nullptr},
      Callee{callee.name, launch_directly}, handle, launched, groups, events...);
}

} // namespace

void add_launch_calls(Functions &ours) {
  KWELD_SERVE(ours, zeCommandListAppendLaunchKernel, append_launch);
}

} // namespace kweld::proxy
