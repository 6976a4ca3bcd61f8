#include "tools/kweld/layered/level_zero_drivers.h"

#include "tools/kweld/layered/loader.h"

#include <sstream>

namespace kweld::cli {
namespace {

constexpr const char *proxy_name = "libkweld-level-zero.so";

/// As the loader finds them.
std::vector<std::string> level_zero_drivers(const std::string &program, const Scratch &scratch) {
  std::vector<std::string> drivers;
  if (const char *chosen = std::getenv("ZE_ENABLE_ALT_DRIVERS")) {
    std::istringstream list(chosen);
    for (std::string name; std::getline(list, name, ',');)
      drivers.push_back(name);
  } else {
    drivers = find_libraries({"libze_intel_gpu.so.1", "libze_intel_gpu_legacy1.so.1",
                              "libze_intel_vpu.so.1", "libze_intel_npu.so.1"},
                             program, scratch);
    if (drivers[0].empty() && drivers[1].empty())
      return {};
  }
  std::erase(drivers, "");
  return drivers;
}

} // namespace

Result<Variables> load_proxy(const std::string &program, const Scratch &scratch) {
  const std::vector<std::string> drivers = level_zero_drivers(program, scratch);
  // Under another `kweld run`, it is there already.
  if (drivers.empty() || drivers.front().ends_with(proxy_name))
    return {};
  KWELD_ASSIGN(std::string list, own_library(proxy_name, ','));
  for (std::size_t i = 1; i < drivers.size(); ++i)
    list += "," + drivers[i];
  Variables variables{{"ZE_ENABLE_ALT_DRIVERS", list},
                      {"KWELD_LEVEL_ZERO_DRIVER", drivers.front()}};
  // On some GPUs DPC++ would cut its loops into lists of ever-changing length, each used once.
  if (variable("UR_L0_USE_IMMEDIATE_COMMANDLISTS").empty() &&
      variable("SYCL_PI_LEVEL_ZERO_USE_IMMEDIATE_COMMANDLISTS").empty())
    variables["UR_L0_USE_IMMEDIATE_COMMANDLISTS"] = "1";
  return variables;
}

} // namespace kweld::cli
