#include "runtime/backends/level_zero/backend.h"

#include "runtime/backends/level_zero/interop.h"
#include "runtime/backends/level_zero/memory.h"
#include "runtime/backends/level_zero/module.h"
#include "runtime/backends/level_zero/queue.h"

namespace kweld::level_zero {
namespace {

class ZeContext final : public Context {
public:
  explicit ZeContext(SessionPtr session) : session_(std::move(session)) {}

  [[nodiscard]] const SessionPtr &session() const { return session_; }

  [[nodiscard]] const Device &device() const override {
    return session_->capabilities().description;
  }

  [[nodiscard]] bool accepts(const Program &program) const override {
    return program.units.size() == 1 && program.units[0].language == Language::spirv &&
           spirv_version(program.units[0].code) <= device().format_version;
  }

  Result<std::shared_ptr<Module>> build(const Program &program) override {
    if (!accepts(program))
      return fail(ErrorKind::unsupported,
                  "Level Zero builds only one SPIR-V module, of a version that the device takes");
    const TranslationUnit &unit = program.units[0];
    return build_spirv(session_, unit.code, unit.options, unit.specializations);
  }

  Result<std::shared_ptr<Module>> load(const DeviceCode &code) override {
    if (code.format != CodeFormat::spirv)
      return fail(ErrorKind::unsupported, "Level Zero takes no device code but SPIR-V");
    return build_spirv(session_, code.bytes, code.build_options, {});
  }

  Result<std::shared_ptr<Module>> load_binary(std::string_view binary,
                                              const std::string & /*build_options*/) override {
    return load_native(session_, binary);
  }

  [[nodiscard]] bool supports(MemoryKind kind) const override {
    return supports_memory(session_->capabilities(), kind);
  }

  Result<std::shared_ptr<Allocation>> allocate(MemoryKind kind, std::uint64_t size) override {
    return allocate_memory(session_, kind, size);
  }

  Result<std::shared_ptr<DriverQueue>> make_queue(const QueueProperties &properties) override {
    return open_queue(session_, properties);
  }

private:
  SessionPtr session_;
};

class ZeDevice final : public DriverDevice {
public:
  explicit ZeDevice(Capabilities capabilities) : capabilities_(std::move(capabilities)) {}

  [[nodiscard]] const Device &description() const override { return capabilities_.description; }
  [[nodiscard]] std::uint64_t global_memory_bytes() const override {
    return capabilities_.memory_bytes;
  }

  Result<std::shared_ptr<Context>> make_context() override {
    KWELD_ASSIGN(auto session, Session::open(capabilities_));
    return std::make_shared<ZeContext>(std::move(session));
  }

private:
  Capabilities capabilities_;
};

class ZeBackend final : public Backend {
public:
  Result<std::vector<std::shared_ptr<DriverDevice>>> devices() override {
    KWELD_ASSIGN(auto found, discover_devices());
    std::vector<std::shared_ptr<DriverDevice>> devices;
    devices.reserve(found.size());
    for (Capabilities &capabilities : found)
      devices.push_back(std::make_shared<ZeDevice>(std::move(capabilities)));
    return devices;
  }
};

} // namespace

std::shared_ptr<Backend> make_backend() { return std::make_shared<ZeBackend>(); }

Result<std::shared_ptr<Context>> adopt_context(ze_driver_handle_t driver, ze_device_handle_t device,
                                               ze_context_handle_t context) {
  if (!driver || !device || !context)
    return fail(ErrorKind::invalid_argument, "a Level Zero driver, device or context is null");
  KWELD_TRY(open_loader());
  KWELD_ASSIGN(auto capabilities, query_device(driver, device));
  return std::make_shared<ZeContext>(
      std::make_shared<Session>(std::move(capabilities), context, /*owns_context=*/false));
}

Result<std::shared_ptr<DriverQueue>> adopt_queue(Context &context, ze_command_list_handle_t list,
                                                 bool list_is_in_order) {
  if (!list)
    return fail(ErrorKind::invalid_argument, "a Level Zero command list is null");
  return open_queue(static_cast<ZeContext &>(context).session(), {},
                    BorrowedList{list, list_is_in_order});
}

} // namespace kweld::level_zero
