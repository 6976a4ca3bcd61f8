#include "runtime/backends/level_zero/interop.h"
#include "runtime/backends/level_zero/kernel.h"

#include <cstring>

namespace kweld::level_zero {
namespace {

/// Intel's driver keeps a module's exported symbols in a kernel of this name.
constexpr std::string_view symbol_table_name = "Intel_Symbol_Table_Void_Program";

class ZeModule final : public Module, public std::enable_shared_from_this<ZeModule> {
public:
  /// Without an `owner`, it owns the handle itself.
  ZeModule(ZeContextPtr context, ze_module_handle_t handle, Resource owner = nullptr)
      : context_(std::move(context)), owner_(std::move(owner)), handle_(handle, {!owner_}) {}

  Result<std::vector<std::string>> kernel_names() override {
    KWELD_ASSIGN(
        const auto listed,
        list_of<const char *>("list a module's kernels",
                              std::bind_front(ze().zeModuleGetKernelNames, handle_.get())));
    std::vector<std::string> names(listed.begin(), listed.end());
    std::erase(names, symbol_table_name);
    return names;
  }

  Result<std::shared_ptr<DriverKernel>> make_kernel(const std::string &name) override {
    if (name == symbol_table_name || name.find('\0') != std::string::npos)
      return driver_error(ZE_RESULT_ERROR_INVALID_KERNEL_NAME, "create kernel " + name);
    return ZeKernel::make(context_, shared_from_this(), handle_.get(), name);
  }

  Result<std::string> binary() override {
    constexpr std::string_view action = "give a module's binary";
    std::size_t size = 0;
    KWELD_TRY(check(ze().zeModuleGetNativeBinary(handle_.get(), &size, nullptr), action));
    std::string bytes(size, '\0');
    auto *start = reinterpret_cast<std::uint8_t *>(bytes.data());
    KWELD_TRY(check(ze().zeModuleGetNativeBinary(handle_.get(), &size, start), action));
    return bytes;
  }

private:
  ZeContextPtr context_;
  Resource owner_;
  Owned<ze_module_handle_t, &Functions::zeModuleDestroy> handle_;
};

std::string text_of(ze_module_build_log_handle_t log) {
  std::size_t size = 0;
  if (!log || ze().zeModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS)
    return "";
  std::string text(size + 1, '\0');
  ze().zeModuleBuildLogGetString(log, &size, text.data());
  text.resize(text.find('\0'));
  return text;
}

Result<std::shared_ptr<Module>> create_module(const ZeContextPtr &context,
                                              ze_module_format_t format, std::string_view code,
                                              const char *flags = "",
                                              const ze_module_constants_t *constants = nullptr) {
  const ze_module_desc_t description{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     .format = format,
                                     .inputSize = code.size(),
                                     .pInputModule =
                                         reinterpret_cast<const std::uint8_t *>(code.data()),
                                     .pBuildFlags = flags,
                                     .pConstants = constants};
  ze_module_handle_t handle = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  const ze_result_t result =
      ze().zeModuleCreate(context->handle(), context->device_handle(), &description, &handle, &log);
  const Owned<ze_module_build_log_handle_t, &Functions::zeModuleBuildLogDestroy> log_owner(log);
  if (result == ZE_RESULT_SUCCESS)
    return std::make_shared<ZeModule>(context, handle);

  auto failure = driver_error(result, "build a module");
  Error &error = failure.value();
  if (error.kind != ErrorKind::device_lost && error.kind != ErrorKind::out_of_memory)
    error.kind = ErrorKind::build_failed;
  if (const std::string text = text_of(log); !text.empty())
    error.message += "\n" + text;
  return failure;
}

Result<std::shared_ptr<Module>> build_spirv(const ZeContextPtr &context, std::string_view spirv,
                                            const std::string &options,
                                            std::span<const SpecializationConstant> constants) {
  if (!spirv_version(spirv))
    return fail(ErrorKind::build_failed, "the module is not SPIR-V, or is cut short");

  // The driver is told no sizes: it reads as many bytes as the module's type has.
  std::vector<std::uint32_t> ids;
  std::vector<std::uint64_t> values(constants.size());
  std::vector<const void *> addresses;
  for (const auto &[id, bytes] : constants) {
    std::uint64_t &value = values[ids.size()];
    if (bytes.size() > sizeof value)
      return fail(ErrorKind::invalid_argument,
                  "specialization constant " + std::to_string(id) + " is over eight bytes long");
    std::memcpy(&value, bytes.data(), bytes.size());
    ids.push_back(id);
    addresses.push_back(&value);
  }
  const ze_module_constants_t given{static_cast<std::uint32_t>(ids.size()), ids.data(),
                                    addresses.data()};

  // Unless told, the compiler may address buffers with 32-bit offsets.
  std::string flags = options;
  if (context->capabilities().max_allocation_bytes > std::uint64_t{4} << 30)
    flags += " -ze-opt-greater-than-4GB-buffer-required";
  return create_module(context, ZE_MODULE_FORMAT_IL_SPIRV, spirv, flags.c_str(),
                       ids.empty() ? nullptr : &given);
}

} // namespace

std::shared_ptr<Module> adopt_module(Context &context, ze_module_handle_t module, Resource owner) {
  return std::make_shared<ZeModule>(static_cast<ZeContext &>(context).shared_from_this(), module,
                                    std::move(owner));
}

bool ZeContext::accepts(const Program &program) const {
  return program.units.size() == 1 && program.units[0].language == Language::spirv &&
         spirv_version(program.units[0].code) <= device().format_version;
}

Result<std::shared_ptr<Module>> ZeContext::build(const Program &program) {
  if (!accepts(program))
    return fail(ErrorKind::unsupported,
                "Level Zero builds only one SPIR-V module, of a version that the device takes");
  const TranslationUnit &unit = program.units[0];
  return build_spirv(shared_from_this(), unit.code, unit.options, unit.specializations);
}

Result<std::shared_ptr<Module>> ZeContext::load(const DeviceCode &code) {
  if (code.format != CodeFormat::spirv)
    return fail(ErrorKind::unsupported, "Level Zero takes no device code but SPIR-V");
  return build_spirv(shared_from_this(), code.bytes, code.build_options, {});
}

Result<std::shared_ptr<Module>> ZeContext::load_binary(std::string_view binary,
                                                       const std::string & /*build_options*/) {
  if (binary.empty())
    return driver_error(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "build a module");
  return create_module(shared_from_this(), ZE_MODULE_FORMAT_NATIVE, binary);
}

} // namespace kweld::level_zero
