// Contexts that have a device's description and no driver, and so can only compile.
#include "runtime/backends/devices.h"
#include "runtime/compile/compiler.h"
#include "runtime/execute/built_program.h"
#include "runtime/frontends/c_api/context.h"

namespace kweld::c_api {
namespace {

class DriverlessContext final : public Context {
public:
  explicit DriverlessContext(Device device) : device_(std::move(device)) {}

  [[nodiscard]] const Device &device() const override { return device_; }
  [[nodiscard]] bool accepts(const Program &) const override { return false; }
  [[nodiscard]] bool supports(MemoryKind) const override { return false; }
  Result<std::shared_ptr<Module>> build(const Program &) override { return refuse(); }
  Result<std::shared_ptr<Module>> load(const DeviceCode &) override { return refuse(); }
  Result<std::shared_ptr<Module>> load_binary(std::string_view, const std::string &) override {
    return refuse();
  }
  Result<std::shared_ptr<Allocation>> allocate(MemoryKind, std::uint64_t) override {
    return refuse();
  }
  Result<std::shared_ptr<DriverQueue>> make_queue(const QueueProperties &) override {
    return refuse();
  }

private:
  static tl::unexpected<Error> refuse() {
    return fail(ErrorKind::unsupported, "this context can only compile");
  }

  Device device_;
};

class CompilingHost final : public Host {
public:
  explicit CompilingHost(Device device)
      : Host(std::make_shared<DriverlessContext>(std::move(device))) {}

  Result<std::shared_ptr<BuiltProgram>> build(Program program) override {
    KWELD_ASSIGN(Inspection found, engine->options().compiler->inspect(program, engine->device()));
    if (!found.unread.empty())
      return fail(ErrorKind::build_failed, found.unread);
    program.units[0].includes = std::move(found.includes[0]);
    return std::make_shared<BuiltProgram>(
        engine, BuiltProgram::Parts{.program = std::make_shared<Program>(std::move(program)),
                                    .signatures = std::move(found.kernels)});
  }

private:
  Result<std::shared_ptr<Allocation>> adopt_memory(std::uint32_t /*kind*/, void *start,
                                                   std::size_t size) override {
    return std::make_shared<Allocation>(MemoryKind::device, size, start);
  }
};

Result<Device> device_of(const kweld_target &target) {
  KWELD_TRY(check_size(target, "kweld_target"));
  // No device comes near these ceilings, under which products of limits do not overflow.
  const auto given_or = [](std::uint64_t given, std::uint64_t usual,
                           std::uint64_t ceiling = INT32_MAX) {
    return given != 0 ? std::min(given, ceiling) : usual;
  };
  Device device{.backend = "opencl", .name = "a described target", .format = CodeFormat::spirv};
  device.kind = target.is_cpu != 0 ? DeviceKind::cpu : DeviceKind::gpu;
  device.format_version = given_or(target.spirv_version, 12);
  if (device.format_version < 10 || device.format_version > 16)
    return invalid("the SPIR-V version must be from 10, for 1.0, to 16");
  device.opencl_version = 210;
  device.extensions = target.extensions != nullptr ? target.extensions : "";
  device.max_group_size = given_or(target.max_group_size, 256, 1U << 20U);
  device.max_group_extent.fill(device.max_group_size);
  device.local_memory_bytes = given_or(target.local_memory_bytes, 32768);
  device.max_parameter_bytes = given_or(target.max_parameter_bytes, 1024);
  return device;
}

std::shared_ptr<Host> compiling_host(Device device) {
  return std::make_shared<CompilingHost>(std::move(device));
}

} // namespace
} // namespace kweld::c_api

using namespace kweld::c_api;

kweld_status kweld_context_from_target(const kweld_target *target, kweld_context **context) {
  return create(context, {target}, [&] { return device_of(*target).map(compiling_host); });
}

kweld_status kweld_context_from_selector(const char *selector, kweld_context **context) {
  return create(context, {}, [&] {
    return (selector != nullptr ? kweld::select_device(selector) : kweld::default_device())
        .map([](const auto &device) { return compiling_host(device->description()); });
  });
}
