#include "runtime/backends/level_zero/backend.h"

#include "runtime/backends/level_zero/context.h"

namespace kweld::level_zero {
namespace {

class ZeDevice final : public DriverDevice {
public:
  explicit ZeDevice(Capabilities capabilities) : capabilities_(std::move(capabilities)) {}

  [[nodiscard]] const Device &description() const override { return capabilities_.description; }
  [[nodiscard]] std::uint64_t global_memory_bytes() const override {
    return capabilities_.memory_bytes;
  }

  Result<std::shared_ptr<Context>> make_context() override {
    const ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t handle = nullptr;
    KWELD_TRY(check(ze().zeContextCreate(capabilities_.driver, &description, &handle),
                    "create a context"));
    return std::make_shared<ZeContext>(capabilities_, handle, /*owns_handle=*/true);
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

} // namespace kweld::level_zero
