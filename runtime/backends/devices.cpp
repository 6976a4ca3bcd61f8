#include "runtime/backends/devices.h"

#include "runtime/config/settings.h"
#include "runtime/model/profile.h"

#ifdef KWELD_WITH_OPENCL
#include "runtime/backends/opencl/backend.h"
#endif
#ifdef KWELD_WITH_LEVEL_ZERO
#include "runtime/backends/level_zero/backend.h"
#endif

#include <algorithm>
#include <cctype>

namespace kweld {
namespace {

struct Selector {
  /// Empty for any.
  std::string backend;
  std::string device;

  [[nodiscard]] bool matches(const Device &description, std::size_t index) const {
    return device.empty() || device == std::to_string(index) ||
           (device == "cpu" && description.kind == DeviceKind::cpu) ||
           (device == "gpu" && description.kind == DeviceKind::gpu);
  }
};

bool names_backend(std::string_view word) { return word == "opencl" || word == "level_zero"; }

Result<Selector> parse_selector(std::string_view given) {
  std::string text(given);
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  Selector selector;
  if (const auto colon = text.find(':'); colon != std::string::npos)
    selector = {text.substr(0, colon), text.substr(colon + 1)};
  else
    (names_backend(text) ? selector.backend : selector.device) = text;
  for (std::string *part : {&selector.backend, &selector.device})
    if (*part == "*")
      part->clear();

  const bool is_index = selector.device.find_first_not_of("0123456789") == std::string::npos;
  if ((selector.backend.empty() || names_backend(selector.backend)) &&
      (is_index || selector.device == "cpu" || selector.device == "gpu"))
    return selector;
  return fail(ErrorKind::no_device, "'" + std::string(given) +
                                        "' names no device: write BACKEND:DEVICE, with opencl, "
                                        "level_zero or * and then cpu, gpu, * or an index");
}

/// Vendors count compute units differently, so among GPUs memory is the better sign of size.
auto rank_of(const DriverDevice &device) {
  const Device &description = device.description();
  const bool is_gpu = description.kind == DeviceKind::gpu;
  const bool fusable = description.format != CodeFormat::none;
  return std::tuple(is_gpu, description.kind == DeviceKind::cpu, fusable,
                    profile_of(description).rank, is_gpu ? device.global_memory_bytes() : 0);
}

std::string inventory(const std::vector<BackendDevices> &backends) {
  std::string text;
  for (const auto &[backend, devices] : backends) {
    if (!devices)
      text += "\n  " + backend + ": " + devices.error().message;
    for (std::size_t i = 0; devices && i < devices->size(); ++i)
      text += "\n  " + backend + ":" + std::to_string(i) + " " + (*devices)[i]->description().name;
  }
  return text.empty() ? "\n  this build of kweld leaves that back end out" : text;
}

template <auto MakeBackend> const BackendDevices &devices_from(const char *name) {
  // Never destroyed: by then the driver may be gone.
  static const auto &found = *new BackendDevices{name, MakeBackend()->devices()};
  return found;
}

} // namespace

std::vector<BackendDevices> list_devices([[maybe_unused]] std::string_view backend) {
  std::vector<BackendDevices> found;
#ifdef KWELD_WITH_OPENCL
  if (backend.empty() || backend == "opencl")
    found.push_back(devices_from<opencl::make_backend>("opencl"));
#endif
#ifdef KWELD_WITH_LEVEL_ZERO
  if (backend.empty() || backend == "level_zero")
    found.push_back(devices_from<level_zero::make_backend>("level_zero"));
#endif
  return found;
}

Result<std::shared_ptr<DriverDevice>> select_device(std::string_view selector) {
  KWELD_ASSIGN(const Selector wanted, parse_selector(selector));
  const std::vector<BackendDevices> backends = list_devices(wanted.backend);
  std::shared_ptr<DriverDevice> best;
  for (const auto &[backend, devices] : backends)
    for (std::size_t i = 0; devices && i < devices->size(); ++i)
      if (const auto &device = (*devices)[i];
          wanted.matches(device->description(), i) && (!best || rank_of(*device) > rank_of(*best)))
        best = device;
  if (best)
    return best;
  const std::string problem = selector.empty()
                                  ? "no device was found"
                                  : "no device matches '" + std::string(selector) + "'";
  return fail(ErrorKind::no_device, problem + ":" + inventory(backends));
}

Result<std::string> backend_of(std::string_view selector) {
  KWELD_ASSIGN(const Selector wanted, parse_selector(selector));
  return wanted.backend;
}

Result<std::shared_ptr<DriverDevice>> default_device() {
  auto device = select_device(settings().device);
  if (!device && !settings().device.empty())
    device.error().message.insert(0, "KWELD_DEVICE: ");
  return device;
}

} // namespace kweld
