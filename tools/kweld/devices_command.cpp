#include "runtime/backends/devices.h"
#include "runtime/execute/group_size.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/json.h"
#include "tools/kweld/wording.h"

#include <algorithm>
#include <array>
#include <cstdio>

namespace kweld::cli {
namespace {

std::string emitted_code(const Device &device) {
  const std::string version =
      std::to_string(device.format_version / 10) + "." + std::to_string(device.format_version % 10);
  if (device.written_format() == CodeFormat::opencl_c)
    return "OpenCL C";
  if (device.format == CodeFormat::spirv)
    return "SPIR-V, up to " + version;
  if (device.format == CodeFormat::ptx)
    return "PTX, for compute capability " + version;
  return "nothing: the driver takes no code that kweld writes, so kernels run unfused";
}

Json unified_memory_of(DriverDevice &device) {
  Json kinds = Json::array();
  const auto context = device.make_context();
  for (const auto &[kind, name] : {std::pair{MemoryKind::device, "device"},
                                   {MemoryKind::host, "host"},
                                   {MemoryKind::shared, "shared"}})
    if (context && (*context)->supports(kind))
      kinds.push_back(name);
  return kinds;
}

Json facts_of(DriverDevice &driver, const std::string &selector, bool is_default) {
  const Device &device = driver.description();
  static constexpr std::array kinds{"cpu", "gpu", "other"};
  return {{"selector", selector},
          {"name", device.name},
          {"default", is_default},
          {"kind", kinds.at(static_cast<std::size_t>(device.kind))},
          {"platform", device.platform},
          {"driver_version", device.driver_version},
          {"kweld_emits", emitted_code(device)},
          {"fused_group_size", preferred_group_size(device)},
          {"max_group_size", device.max_group_size},
          {"max_group_extent", device.max_group_extent},
          {"compute_units", device.compute_units},
          {"global_memory_bytes", driver.global_memory_bytes()},
          {"local_memory_bytes", device.local_memory_bytes},
          {"cache_bytes", device.cache_bytes},
          {"max_parameter_bytes", device.max_parameter_bytes},
          {"unified_memory", unified_memory_of(driver)}};
}

std::string plain_text_of(const Json &value) {
  if (value.is_array())
    return value.empty() ? "none" : joined(value, ", ", plain_text_of);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void print_device(Json facts) {
  std::printf("%s  %s%s\n", plain_text_of(facts["selector"]).c_str(),
              plain_text_of(facts["name"]).c_str(), facts["default"] == true ? "  (default)" : "");
  for (const char *heading : {"selector", "name", "default"})
    facts.erase(heading);
  for (const auto &fact : facts.items()) {
    std::string label = fact.key();
    std::ranges::replace(label, '_', ' ');
    std::printf("  %-20s %s\n", label.c_str(), plain_text_of(fact.value()).c_str());
  }
}

Result<int> show_devices(bool as_json) {
  const auto chosen = default_device();
  Json found = Json::array();
  Json unavailable = Json::object();
  for (const auto &[backend, devices] : list_devices()) {
    if (!devices)
      unavailable[backend] = devices.error().message;
    for (std::size_t i = 0; devices && i < devices->size(); ++i)
      found.push_back(facts_of(*(*devices)[i], backend + ":" + std::to_string(i),
                               chosen && *chosen == (*devices)[i]));
  }

  if (as_json) {
    print_json({{"devices", found}, {"unavailable", unavailable}});
  } else {
    for (const Json &facts : found)
      print_device(facts);
    for (const auto &reason : unavailable.items())
      std::printf("%s  none: %s\n", reason.key().c_str(), plain_text_of(reason.value()).c_str());
  }
  KWELD_TRY(chosen);
  return 0;
}

} // namespace

void add_devices_command(Command &root) {
  auto &command =
      root.add("devices", "List the devices, their limits, and what kweld emits for each.",
               "kweld devices --json");
  auto &as_json = command.values<bool>();
  command.option("--json", as_json, "Print JSON").action([&as_json] {
    return show_devices(as_json);
  });
}

} // namespace kweld::cli
