#include "test/contract/rig.h"

#include "runtime/backends/level_zero/backend.h"
#include "runtime/backends/opencl/backend.h"
#include "test/support/support.h"

#include <catch2/generators/catch_generators_range.hpp>

#include <cstdlib>
#include <map>

namespace kweld::test::contract {
namespace {

std::string selector() {
  const char *given = std::getenv("KWELD_DEVICE");
  return given && *given ? given : KWELD_HAVE_OPENCL ? "opencl" : "level_zero";
}

Result<std::vector<std::shared_ptr<DriverDevice>>> list_backend() {
#if KWELD_HAVE_OPENCL
  if (selector().starts_with("opencl"))
    return opencl::make_backend()->devices();
#endif
#if KWELD_HAVE_LEVEL_ZERO
  if (selector().starts_with("level_zero"))
    return kweld::level_zero::make_backend()->devices();
#endif
  return fail(ErrorKind::invalid_argument, "KWELD_DEVICE names no back end of this build");
}

std::vector<std::shared_ptr<DriverDevice>> find_devices() {
  auto found = list_backend();
  const bool needs_hardware =
      selector().starts_with("level_zero") && !std::getenv("ZE_ENABLE_ALT_DRIVERS");
  if (!found && needs_hardware)
    SKIP(found.error().message);
  auto devices = must(std::move(found));
  const std::size_t index = selector().find_first_of("0123456789");
  if (index != std::string::npos)
    return {devices.at(std::stoul(selector().substr(index)))};
  return devices;
}

} // namespace

Program spirv_program(const std::string &source) {
  const TempDir folder;
  write_text(folder / "k.cl", source);
  const auto step = [](const std::vector<std::string> &command) {
    if (const Finished finished = run(command); finished.status != 0)
      throw std::runtime_error(command[0] + " failed: " + finished.err);
  };
  step({"clang", "-target", "spir64", "-cl-std=CL1.2", "-O1", "-emit-llvm", "-c", folder / "k.cl",
        "-o", folder / "k.bc"});
  step({"llvm-spirv-19", "--spirv-max-version=1.2", folder / "k.bc", "-o", folder / "k.spv"});
  return {{{.language = Language::spirv, .code = read_text(folder / "k.spv")}}};
}

Program suite_program(const Context &context) {
  static const std::string source = read_text(source_dir() + "/test/contract/kernels.cl");
  if (context.device().format != CodeFormat::spirv)
    return {{{.code = source}}};
  static const Program compiled = spirv_program(source);
  return compiled;
}

Rig::Rig(DriverDevice &device)
    : context(must(device.make_context())), module(must(context->build(suite_program(*context)))),
      queue(make_queue()) {}

std::shared_ptr<DriverKernel> Rig::kernel(const std::string &name) const {
  return must(module->make_kernel(name));
}

QueuePtr Rig::make_queue(const QueueProperties &properties) const {
  return must(context->make_queue(properties));
}

std::vector<MemoryKind> Rig::memory_kinds() const {
  std::vector kinds{MemoryKind::buffer, MemoryKind::device, MemoryKind::host, MemoryKind::shared};
  std::erase_if(kinds, [&](MemoryKind kind) { return !context->supports(kind); });
  return kinds;
}

AllocationPtr Rig::upload(const Ints &values, MemoryKind kind) const {
  auto memory = must(context->allocate(kind, values.size() * sizeof(int)));
  must(queue->write(*memory, 0, values.data(), memory->size(), {}));
  must(queue->finish());
  return memory;
}

Ints Rig::download(const AllocationPtr &memory) const {
  Ints values(memory->size() / sizeof(int));
  must(queue->read(values.data(), *memory, 0, memory->size(), {}));
  must(queue->finish());
  return values;
}

const std::vector<std::shared_ptr<DriverDevice>> &devices_under_test() {
  static const auto devices = find_devices();
  return devices;
}

DriverDevice &each_device() {
  const auto &devices = devices_under_test();
  DriverDevice &device = *devices[GENERATE_REF(range(std::size_t{0}, devices.size()))];
  UNSCOPED_INFO("on " << device.description().name);
  return device;
}

const Rig &each_rig() {
  DriverDevice &device = each_device();
  static std::map<const DriverDevice *, Rig> rigs;
  return rigs.try_emplace(&device, device).first->second;
}

} // namespace kweld::test::contract
