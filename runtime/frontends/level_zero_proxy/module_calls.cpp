// Modules and their kernels.
#include "runtime/frontends/level_zero_proxy/objects.h"
#include "runtime/record/origins.h"
#include "runtime/record/process.h"

namespace kweld::proxy {
namespace {

std::string_view bytes_of(const std::uint8_t *start, std::size_t size) {
  return {reinterpret_cast<const char *>(start), size};
}

TranslationUnit unit_of(std::string_view spirv, const char *options,
                        const ze_module_constants_t *constants) {
  TranslationUnit unit{Language::spirv, std::string(spirv), options ? options : ""};
  if (!constants || constants->numConstants == 0)
    return unit;
  const auto sizes = read_interface(spirv).constant_sizes;
  std::map<std::uint32_t, std::string> values;
  for (std::uint32_t i = 0; i < constants->numConstants; ++i)
    if (const auto size = sizes.find(constants->pConstantIds[i]); size != sizes.end())
      values[size->first].assign(static_cast<const char *>(constants->pConstantValues[i]),
                                 size->second);
  for (auto &[id, bytes] : values)
    unit.specializations.push_back({id, std::move(bytes)});
  return unit;
}

/// Absent for a binary that we never saw handed out.
std::optional<Program> source_of(const ze_module_desc_t &given) {
  const auto *parts = find_extension<ze_module_program_exp_desc_t>(
      given.pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
  const std::string_view whole = parts ? "" : bytes_of(given.pInputModule, given.inputSize);
  if (given.format != ZE_MODULE_FORMAT_IL_SPIRV)
    return parts ? std::nullopt : record::recall_origin(digest_of(whole));
  if (!parts)
    return Program{{unit_of(whole, given.pBuildFlags, given.pConstants)}};
  // Intel's driver builds all the parts with all their options.
  std::string options;
  for (std::uint32_t i = 0; parts->pBuildFlags && i < parts->count; ++i)
    options.append(parts->pBuildFlags[i] ? parts->pBuildFlags[i] : "") += ' ';
  Program linked;
  for (std::uint32_t i = 0; i < parts->count; ++i)
    linked.units.push_back(unit_of(bytes_of(parts->pInputModules[i], parts->inputSizes[i]),
                                   options.c_str(),
                                   parts->pConstants ? parts->pConstants[i] : nullptr));
  return linked;
}

bool has_unknown_extension(const ze_module_desc_t &description) {
  const auto *first = static_cast<const ze_base_desc_t *>(description.pNext);
  return first && (first->stype != ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC || first->pNext);
}

ze_result_t create_module(ze_context_handle_t owner, ze_device_handle_t device,
                          const ze_module_desc_t *description, ze_module_handle_t *out,
                          ze_module_build_log_handle_t *log) {
  const ze_result_t result = next.zeModuleCreate(owner, device, description, out, log);
  const auto context = objects->contexts.find(owner);
  if (result != ZE_RESULT_SUCCESS || !context)
    return result;
  const auto module = std::make_shared<ModuleState>(
      context, device, own(*out, next.zeModuleDestroy, context->handle));
  if (has_unknown_extension(*description))
    module->unreadable = "it was created with an extension that kweld does not know";
  if (auto source = source_of(*description)) {
    for (const TranslationUnit &unit : source->units)
      module->parameters.merge(read_interface(unit.code).kernels);
    module->source = std::make_shared<const Program>(*std::move(source));
    // Stored plans begin to load now, so that they are there for the first launch.
    if (const Lock lock(*context); !record::recording_disabled && context->serves(device))
      module->key = context->open_traces(*module->source);
  }
  objects->modules.add(*out, module);
  return result;
}

ze_result_t get_binary(ze_module_handle_t handle, std::size_t *size, std::uint8_t *binary) {
  const ze_result_t result = next.zeModuleGetNativeBinary(handle, size, binary);
  const ModuleState *module = objects->modules.peek(handle);
  if (result == ZE_RESULT_SUCCESS && binary && module && module->source &&
      module->unreadable.empty())
    record::remember_origin(digest_of(bytes_of(binary, *size)), *module->source);
  return result;
}

ze_result_t create_kernel(ze_module_handle_t owner, const ze_kernel_desc_t *description,
                          ze_kernel_handle_t *out) {
  const ze_result_t result = next.zeKernelCreate(owner, description, out);
  const auto module = objects->modules.find(owner);
  if (result != ZE_RESULT_SUCCESS || !module)
    return result;
  const Lock lock(*module->context);
  auto &function = module->functions[description->pKernelName];
  if (!function)
    function = std::make_shared<KernelFunction>(description->pKernelName);
  const auto kernel = std::make_shared<KernelState>(module, function);
  const auto parameters = module->parameters.find(function->name);
  kernel->is_tuned = description->pNext || parameters == module->parameters.end();
  if (!kernel->is_tuned)
    for (const ParameterKind kind : parameters->second)
      kernel->arguments.push_back({kind});
  objects->kernels.add(*out, kernel);
  return result;
}

ze_result_t set_argument(ze_kernel_handle_t handle, std::uint32_t index, std::size_t size,
                         const void *value) {
  const ze_result_t result = next.zeKernelSetArgumentValue(handle, index, size, value);
  KernelState *kernel = objects->kernels.peek(handle);
  if (!kernel || index >= kernel->arguments.size())
    return result;
  ArgumentState &argument = kernel->arguments[index];
  argument.is_set = result == ZE_RESULT_SUCCESS;
  argument.size = size;
  argument.bytes.assign(static_cast<const char *>(value), argument.is_set && value ? size : 0);
  return result;
}

template <Extent KernelState::*extent>
ze_result_t set_extent(auto set, ze_kernel_handle_t handle, auto... sizes) {
  const ze_result_t result = set(handle, sizes...);
  if (KernelState *kernel = objects->kernels.peek(handle)) {
    // Intel's driver keeps a part of a group size that it refuses.
    if (result == ZE_RESULT_SUCCESS)
      kernel->*extent = {sizes...};
    else
      kernel->group = {};
  }
  return result;
}

ze_result_t tune_kernel(auto set, ze_kernel_handle_t handle, auto setting) {
  if (KernelState *kernel = objects->kernels.peek(handle))
    kernel->is_tuned = true;
  return set(handle, setting);
}

} // namespace

void add_module_calls(Functions &ours) {
  ours.zeModuleCreate = create_module;
  ours.zeModuleGetNativeBinary = get_binary;
  ours.zeModuleDestroy = [](ze_module_handle_t handle) {
    return objects->modules.release(handle).object ? ZE_RESULT_SUCCESS
                                                   : next.zeModuleDestroy(handle);
  };
  ours.zeKernelCreate = create_kernel;
  ours.zeKernelDestroy = [](ze_kernel_handle_t handle) {
    const auto keeps_module = objects->kernels.release(handle);
    return next.zeKernelDestroy(handle);
  };
  ours.zeKernelSetArgumentValue = set_argument;
  KWELD_SERVE(ours, zeKernelSetGroupSize, set_extent<&KernelState::group>);
  KWELD_SERVE(ours, zeKernelSetGlobalOffsetExp, set_extent<&KernelState::offset>);
  KWELD_SERVE(ours, zeKernelSetCacheConfig, tune_kernel);
  KWELD_SERVE(ours, zeKernelSchedulingHintExp, tune_kernel);
}

} // namespace kweld::proxy
