#include "test/level_zero/driver/driver.h"

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace kweld::test::level_zero {
namespace {

/// Intel's driver lists this beside the real kernels of a module that exports symbols.
constexpr const char *symbol_table_kernel = "Intel_Symbol_Table_Void_Program";

/// A native binary is all that the build was given, after the device's name.
struct BuildInput {
  std::string spirv;
  std::string options;
  std::map<cl_uint, std::string> constants;
};

std::string to_native_binary(const BuildInput &input, const Profile &profile) {
  std::ostringstream out;
  out << std::quoted(profile.name) << std::quoted(input.options) << input.constants.size();
  for (const auto &[id, bytes] : input.constants)
    out << ' ' << id << std::quoted(bytes);
  out << std::quoted(input.spirv) << '.';
  return out.str();
}

std::optional<BuildInput> from_native_binary(const std::string &binary, const Profile &profile) {
  std::istringstream in(binary);
  BuildInput input;
  std::string device;
  std::size_t constants = 0;
  in >> std::quoted(device) >> std::quoted(input.options) >> constants;
  for (cl_uint id = 0; constants > 0 && in >> id; --constants)
    in >> std::quoted(input.constants[id]);
  if (!(in >> std::quoted(input.spirv)) || in.get() != '.' || device != profile.name)
    return std::nullopt;
  return input;
}

/// The API gives no size for a specialization constant: the module's types do.
std::map<cl_uint, std::size_t> constant_sizes(const std::string &spirv) {
  constexpr std::uint32_t type_bool = 20, type_int = 21, type_float = 22, first_constant = 48,
                          last_constant = 50, decorate = 71, spec_id = 1;
  std::vector<std::uint32_t> words(spirv.size() / 4);
  std::memcpy(words.data(), spirv.data(), words.size() * 4);
  std::map<std::uint32_t, std::uint32_t> ids, type_sizes;
  std::map<cl_uint, std::size_t> sizes;
  for (std::size_t at = 5; at + 3 < words.size() && words[at] >> 16; at += words[at] >> 16) {
    const std::uint32_t *word = &words[at], opcode = word[0] & 0xffff;
    if (opcode == decorate && word[2] == spec_id)
      ids[word[1]] = word[3];
    else if (opcode == type_bool || opcode == type_int || opcode == type_float)
      type_sizes[word[1]] = opcode == type_bool ? 1 : word[2] / 8;
    else if (opcode >= first_constant && opcode <= last_constant && ids.contains(word[2]))
      sizes[ids[word[2]]] = type_sizes[word[1]];
  }
  return sizes;
}

BuildInput from_spirv(std::string spirv, const ze_module_desc_t &description) {
  BuildInput input{std::move(spirv)};
  std::istringstream flags(description.pBuildFlags ? description.pBuildFlags : "");
  for (std::string flag; flags >> flag;)
    if (flag.starts_with("-cl-"))
      input.options += flag + " ";
  if (const ze_module_constants_t *given = description.pConstants) {
    auto sizes = constant_sizes(input.spirv);
    for (std::uint32_t i = 0; i < given->numConstants; ++i) {
      const cl_uint id = given->pConstantIds[i];
      input.constants[id].assign(static_cast<const char *>(given->pConstantValues[i]), sizes[id]);
    }
  }
  return input;
}

void record_build(const ze_module_desc_t &description) {
  const std::scoped_lock lock(state().mutex);
  Records &records = state().records;
  ++(description.format == ZE_MODULE_FORMAT_NATIVE ? records.native_loads : records.spirv_builds);
  records.last_spirv.assign(reinterpret_cast<const char *>(description.pInputModule),
                            description.inputSize);
  records.last_build_flags = description.pBuildFlags ? description.pBuildFlags : "";
}

/// Writes a module and its flags to the folder that KWELD_TEST_DRIVER_DUMP names, if it is set.
void dump_module(const std::string &spirv, const char *flags) {
  const char *folder = std::getenv("KWELD_TEST_DRIVER_DUMP");
  if (!folder)
    return;
  const std::string stem = folder + ("/" + std::to_string(std::hash<std::string>{}(spirv)));
  std::ofstream(stem + ".spv", std::ios::binary) << spirv;
  std::ofstream(stem + ".flags") << (flags ? flags : "");
}

ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_module_desc_t *description, ze_module_handle_t *out,
                          ze_module_build_log_handle_t *log) {
  require(context->profile == &device->profile, "the device is not the context's");
  record_build(*description);
  std::string unwanted_log;
  std::string &log_text = log ? (*log = new _ze_module_build_log_handle_t)->text : unwanted_log;
  if (state().lost)
    return ZE_RESULT_ERROR_DEVICE_LOST;

  const std::string bytes(reinterpret_cast<const char *>(description->pInputModule),
                          description->inputSize);
  const auto input = description->format == ZE_MODULE_FORMAT_NATIVE
                         ? from_native_binary(bytes, device->profile)
                         : from_spirv(bytes, *description);
  if (!input)
    return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  auto program = PoclProgram::build(input->spirv, input->options, input->constants, log_text);
  if (!program)
    return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;

  if (description->format == ZE_MODULE_FORMAT_IL_SPIRV)
    dump_module(bytes, description->pBuildFlags);
  auto *module = *out = new _ze_module_handle_t;
  module->context = context;
  module->native_binary = to_native_binary(*input, device->profile);
  module->kernel_names = program->kernel_names();
  module->kernel_names.emplace(module->kernel_names.begin(), symbol_table_kernel);
  module->program = std::move(program);
  ++context->users;
  return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_module(ze_module_handle_t module) {
  --module->context->users;
  delete module;
  return ZE_RESULT_SUCCESS;
}

ze_result_t describe_module(ze_module_handle_t, ze_module_properties_t *out) {
  out->flags = 0;
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_native_binary(ze_module_handle_t module, std::size_t *size, std::uint8_t *out) {
  return copy_out(module->native_binary, size, out);
}

ze_result_t get_kernel_names(ze_module_handle_t module, std::uint32_t *count, const char **names) {
  return enumerate(module->kernel_names.size(), count, names,
                   [&](auto &out, auto i) { out = module->kernel_names[i].c_str(); });
}

ze_result_t get_log(ze_module_build_log_handle_t log, std::size_t *size, char *out) {
  return copy_out(log->text + '\0', size, out);
}

ze_result_t destroy_log(ze_module_build_log_handle_t log) {
  delete log;
  return ZE_RESULT_SUCCESS;
}

} // namespace

DRIVER_TABLE(Module, ze_module_dditable_t) {
  table->pfnCreate = DRIVER_ENTRY(zeModuleCreate, create_module);
  table->pfnDestroy = DRIVER_ENTRY(zeModuleDestroy, destroy_module);
  table->pfnGetNativeBinary = DRIVER_ENTRY(zeModuleGetNativeBinary, get_native_binary);
  table->pfnGetProperties = DRIVER_ENTRY(zeModuleGetProperties, describe_module);
  table->pfnGetKernelNames = DRIVER_ENTRY(zeModuleGetKernelNames, get_kernel_names);
  return ZE_RESULT_SUCCESS;
}

DRIVER_TABLE(ModuleBuildLog, ze_module_build_log_dditable_t) {
  table->pfnGetString = DRIVER_ENTRY(zeModuleBuildLogGetString, get_log);
  table->pfnDestroy = DRIVER_ENTRY(zeModuleBuildLogDestroy, destroy_log);
  return ZE_RESULT_SUCCESS;
}

} // namespace kweld::test::level_zero
