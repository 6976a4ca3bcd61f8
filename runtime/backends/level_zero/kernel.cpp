#include "runtime/backends/level_zero/kernel.h"

#include "runtime/backends/level_zero/context.h"
#include "runtime/execute/group_size.h"

#include <algorithm>

namespace kweld::level_zero {
namespace {

ze_result_t set_argument(ze_kernel_handle_t kernel, std::uint32_t index,
                         const DriverArgument &argument) {
  const auto set = std::bind_front(ze().zeKernelSetArgumentValue, kernel, index);
  switch (argument.kind) {
  case ArgumentKind::pointer: {
    const void *address = device_address(*argument.memory, argument.amount);
    return set(sizeof address, static_cast<const void *>(&address));
  }
  case ArgumentKind::null_pointer:
    return set(sizeof(void *), nullptr);
  case ArgumentKind::local:
    return set(argument.amount, nullptr);
  case ArgumentKind::value:
  case ArgumentKind::sampler:
    break;
  }
  return set(argument.bytes.size(), argument.bytes.data());
}

} // namespace

Result<std::shared_ptr<DriverKernel>> ZeKernel::make(const ZeContextPtr &context, Resource module,
                                                     ze_module_handle_t module_handle,
                                                     const std::string &name) {
  const ze_kernel_desc_t description{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                     .pKernelName = name.c_str()};
  const std::string action = "create kernel " + name;
  ze_kernel_handle_t handle = nullptr;
  KWELD_TRY(check(ze().zeKernelCreate(module_handle, &description, &handle), action));
  auto kernel = std::make_shared<ZeKernel>(context, std::move(module), handle, name);
  constexpr ze_kernel_indirect_access_flags_t any_memory = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                                           ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                                           ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
  KWELD_TRY(check(ze().zeKernelSetIndirectAccess(handle, any_memory), action));
  KWELD_TRY(kernel->read_limits());
  return kernel;
}

ZeKernel::ZeKernel(ZeContextPtr context, Resource module, ze_kernel_handle_t handle,
                   std::string name)
    : context_(std::move(context)), handles_(std::make_shared<Handles>()), name_(std::move(name)) {
  handles_->module = std::move(module);
  handles_->kernel.reset(handle);
}

ZeKernel::~ZeKernel() { context_->release_when_idle(handles_); }

Result<> ZeKernel::read_limits() {
  const Capabilities &capabilities = context_->capabilities();
  ze_kernel_max_group_size_properties_ext_t reported{
      ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES};
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
                                    capabilities.reports_kernel_group_limit ? &reported : nullptr};
  KWELD_TRY(check(ze().zeKernelGetProperties(handle(), &properties), "describe kernel " + name_));

  parameter_count_ = properties.numKernelArgs;
  limits_.max_group_size = capabilities.description.max_group_size;
  const std::uint32_t own_limit = reported.maxGroupSize != 0
                                      ? reported.maxGroupSize
                                      : properties.maxNumSubgroups * properties.maxSubgroupSize;
  if (own_limit != 0)
    limits_.max_group_size = std::min<std::uint64_t>(limits_.max_group_size, own_limit);
  limits_.group_multiple = std::max(1U, properties.maxSubgroupSize);
  limits_.local_memory_bytes = properties.localMemSize;
  limits_.private_memory_bytes = properties.privateMemSize;
  if (properties.requiredGroupSizeX != 0)
    limits_.required_group =
        Extent{properties.requiredGroupSizeX, std::max(1U, properties.requiredGroupSizeY),
               std::max(1U, properties.requiredGroupSizeZ)};
  return {};
}

Result<> ZeKernel::check_arguments(std::span<const DriverArgument> arguments) const {
  // The driver would run with whatever an earlier launch left in the others.
  if (arguments.size() != parameter_count_)
    return fail(ErrorKind::kernel_argument,
                "kernel " + name_ + " takes " + std::to_string(parameter_count_) +
                    " arguments, but was given " + std::to_string(arguments.size()));
  const std::uint64_t local_limit = context_->device().local_memory_bytes;
  std::uint64_t local_bytes = limits_.local_memory_bytes;
  for (const DriverArgument &argument : arguments) {
    if (argument.kind == ArgumentKind::pointer)
      KWELD_TRY(check_bounds(*argument.memory, argument.amount, 0));
    if (argument.kind != ArgumentKind::local)
      continue;
    if (argument.amount == 0)
      return fail(ErrorKind::kernel_argument,
                  "kernel " + name_ + " was given zero bytes of local memory");
    local_bytes += std::min(argument.amount, local_limit + 1);
  }
  if (local_bytes > local_limit)
    return fail(ErrorKind::invalid_argument, "kernel " + name_ +
                                                 " needs more local memory than the device's " +
                                                 std::to_string(local_limit) + " bytes");
  return {};
}

Result<Extent> ZeKernel::group_for(const NdRange &range) const {
  const Capabilities &capabilities = context_->capabilities();
  const Device &device = capabilities.description;
  const Extent group =
      range.has_local() ? range.local : choose_dividing_group(device, limits_, range);
  const auto refuse = [&](ErrorKind kind, const std::string &why) {
    return fail(kind, "kernel " + name_ + " cannot run " + text_of_extent(range.global) +
                          " items in work-groups of " + text_of_extent(group) + ": " + why);
  };
  if (limits_.required_group && group != *limits_.required_group)
    return refuse(ErrorKind::invalid_argument,
                  "it requires " + text_of_extent(*limits_.required_group));
  if (!group_fits(device, limits_, group))
    return refuse(ErrorKind::invalid_argument,
                  "its limit is " + std::to_string(limits_.max_group_size) + " items, within " +
                      text_of_extent(device.max_group_extent));
  for (std::size_t d = 0; d < group.size(); ++d) {
    if (group[d] == 0 || range.global[d] % group[d] != 0)
      return refuse(ErrorKind::invalid_argument, "Level Zero launches whole work-groups only");
    // Intel's driver hands a kernel its global size and offset in 32 bits.
    if (range.global[d] > UINT32_MAX || range.offset[d] > UINT32_MAX - range.global[d] + 1)
      return refuse(ErrorKind::unsupported, "work-item ids must fit in 32 bits");
    if (range.global[d] / group[d] > capabilities.max_group_count[d])
      return refuse(ErrorKind::unsupported, "the device launches at most " +
                                                text_of_extent(capabilities.max_group_count) +
                                                " work-groups");
  }
  return group;
}

Result<> ZeKernel::set_arguments(std::span<const DriverArgument> arguments) {
  for (std::uint32_t index = 0; index < arguments.size(); ++index) {
    ze_result_t result = set_argument(handle(), index, arguments[index]);
    // Intel's driver answers so when a value is too short.
    if (result == ZE_RESULT_ERROR_INVALID_ARGUMENT)
      result = ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
    if (result != ZE_RESULT_SUCCESS)
      return driver_error(result, "set argument " + std::to_string(index) + " of kernel " + name_);
  }
  return {};
}

Result<> ZeKernel::set_offset(const Extent &offset) {
  if (offset == offset_)
    return {};
  if (!context_->capabilities().global_offsets)
    return fail(ErrorKind::unsupported,
                "this Level Zero driver cannot launch with a global offset");
  KWELD_TRY(check(ze().zeKernelSetGlobalOffsetExp(handle(), offset[0], offset[1], offset[2]),
                  "set a global offset"));
  offset_ = offset;
  return {};
}

Result<> ZeKernel::launch(Stream &stream, std::span<const DriverArgument> arguments,
                          const NdRange &range, const Ordering &ordering) {
  KWELD_TRY(check_arguments(arguments));
  if (std::ranges::count(range.global, 0) > 0)
    return stream.marker(ordering);
  KWELD_ASSIGN(const Extent group, group_for(range));
  const auto groups = [&](int d) { return static_cast<std::uint32_t>(range.global[d] / group[d]); };
  const ze_group_count_t count{groups(0), groups(1), groups(2)};

  const std::scoped_lock lock(mutex_);
  KWELD_TRY(set_arguments(arguments));
  KWELD_TRY(set_offset(range.offset));
  KWELD_TRY(check(ze().zeKernelSetGroupSize(handle(), group[0], group[1], group[2]),
                  "set a work-group size"));
  return stream.submit(Work::compute, ordering, [&](const ListSlot &slot) -> Result<> {
    if (const ze_result_t result = ze().zeCommandListAppendLaunchKernel(
            slot.list, handle(), &count, slot.signal, slot.wait_count, slot.waits))
      return driver_error(result, "launch kernel " + name_);
    return {};
  });
}

} // namespace kweld::level_zero
