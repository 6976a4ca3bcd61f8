#include "test/level_zero/driver/driver.h"

std::size_t _ze_kernel_handle_t::local_bytes() const {
  std::size_t total = code->static_local_bytes;
  for (const auto &argument : arguments)
    total += argument ? argument->local_size : 0;
  return total;
}

namespace kweld::test::level_zero {
namespace {

constexpr std::uint32_t simd_width = 16;

ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t *description,
                          ze_kernel_handle_t *out) {
  auto code = module->program->kernel(description->pKernelName);
  if (!code)
    return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  auto *kernel = *out = new _ze_kernel_handle_t;
  kernel->module = module;
  kernel->name = description->pKernelName;
  kernel->arguments.resize(code->parameters.size());
  kernel->code = std::move(code);
  ++module->users;
  return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_kernel(ze_kernel_handle_t kernel) {
  --kernel->module->users;
  delete kernel;
  return ZE_RESULT_SUCCESS;
}

ze_result_t set_group_size(ze_kernel_handle_t kernel, std::size_t x, std::size_t y, std::size_t z) {
  const Exclusive exclusive(*kernel);
  const std::array group{x, y, z};
  const auto &required = kernel->code->required_group;
  if (x * y * z == 0 || x * y * z > kernel->module->context->profile->kernel_group_limit)
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  // Intel's driver refuses this too, but then accepts the same size when it is set again.
  require(required[0] == 0 || group == required, "the group size is not the required one");
  kernel->group = group;
  return ZE_RESULT_SUCCESS;
}

ze_result_t suggest_group_size(ze_kernel_handle_t kernel, std::uint32_t x, std::uint32_t y,
                               std::uint32_t z, auto *...group) {
  std::uint32_t room = kernel->module->context->profile->kernel_group_limit;
  const auto choose = [&](std::uint32_t items, std::uint32_t *size) {
    for (*size = std::min(items, room); items % *size != 0;)
      --*size;
    room /= *size;
  };
  const std::array sizes{group...};
  choose(x, sizes[0]);
  choose(y, sizes[1]);
  choose(z, sizes[2]);
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_kernel_name(ze_kernel_handle_t kernel, std::size_t *size, char *out) {
  return copy_out(kernel->name + '\0', size, out);
}

ze_result_t set_global_offset(ze_kernel_handle_t kernel, std::size_t x, std::size_t y,
                              std::size_t z) {
  const Exclusive exclusive(*kernel);
  require(kernel->module->context->profile->has(ZE_GLOBAL_OFFSET_EXP_NAME),
          "the driver has no global offsets");
  kernel->offset = {x, y, z};
  return ZE_RESULT_SUCCESS;
}

ze_result_t set_argument(ze_kernel_handle_t kernel, std::uint32_t index, std::size_t size,
                         const void *value) {
  const Exclusive exclusive(*kernel);
  if (index >= kernel->arguments.size())
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  const AddressSpace space = kernel->code->parameters[index];
  if (space == AddressSpace::local) {
    require(!value && size > 0, "local memory takes a size and no value");
    kernel->arguments[index] = {.local_size = size};
    return ZE_RESULT_SUCCESS;
  }
  if (space == AddressSpace::global && size != sizeof(void *))
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  kernel->arguments[index] = {value ? std::string(static_cast<const char *>(value), size)
                                    : std::string(size, '\0')};
  return ZE_RESULT_SUCCESS;
}

ze_result_t set_indirect_access(ze_kernel_handle_t kernel,
                                ze_kernel_indirect_access_flags_t flags) {
  const Exclusive exclusive(*kernel);
  kernel->indirect_access = flags;
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_kernel_properties(ze_kernel_handle_t kernel, ze_kernel_properties_t *out) {
  const Profile &profile = *kernel->module->context->profile;
  const auto &required = kernel->code->required_group;
  *out = {.stype = out->stype,
          .pNext = out->pNext,
          .numKernelArgs = static_cast<std::uint32_t>(kernel->arguments.size()),
          .requiredGroupSizeX = static_cast<std::uint32_t>(required[0]),
          .requiredGroupSizeY = static_cast<std::uint32_t>(required[1]),
          .requiredGroupSizeZ = static_cast<std::uint32_t>(required[2]),
          .maxSubgroupSize = simd_width,
          .maxNumSubgroups = profile.kernel_group_limit / simd_width,
          .localMemSize = static_cast<std::uint32_t>(kernel->local_bytes())};
  if (auto *limit = find_in_chain<ze_kernel_max_group_size_properties_ext_t>(
          out->pNext, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES)) {
    require(profile.has(ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME),
            "the driver does not report a kernel's largest group");
    limit->maxGroupSize = profile.kernel_group_limit;
  }
  return ZE_RESULT_SUCCESS;
}

} // namespace

DRIVER_TABLE(Kernel, ze_kernel_dditable_t) {
  table->pfnCreate = DRIVER_ENTRY(zeKernelCreate, create_kernel);
  table->pfnDestroy = DRIVER_ENTRY(zeKernelDestroy, destroy_kernel);
  table->pfnSetGroupSize = DRIVER_ENTRY(zeKernelSetGroupSize, set_group_size);
  table->pfnSuggestGroupSize = DRIVER_ENTRY(zeKernelSuggestGroupSize, suggest_group_size);
  table->pfnGetName = DRIVER_ENTRY(zeKernelGetName, get_kernel_name);
  table->pfnSetArgumentValue = DRIVER_ENTRY(zeKernelSetArgumentValue, set_argument);
  table->pfnSetIndirectAccess = DRIVER_ENTRY(zeKernelSetIndirectAccess, set_indirect_access);
  table->pfnGetProperties = DRIVER_ENTRY(zeKernelGetProperties, get_kernel_properties);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(KernelExp, ze_kernel_exp_dditable_t) {
  table->pfnSetGlobalOffsetExp = DRIVER_ENTRY(zeKernelSetGlobalOffsetExp, set_global_offset);
  return ZE_RESULT_SUCCESS;
}

} // namespace kweld::test::level_zero
