#pragma once

#include "test/level_zero/driver/control.h"
#include "test/level_zero/proxy/host.h"
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <dlfcn.h>
#include <thread>

// A plain Level Zero program under the proxy, on the test driver. It waits for the compiler, holds
// no trials and has the watchdog all but off, so that only its own calls cut batches and launch
// kernels.

namespace kweld::test::proxy {

using Catch::Matchers::ContainsSubstring;
using level_zero::Model;
using Words = std::vector<std::string>;

inline std::string library(const std::string &name) { return build_dir() + "/lib/" + name + ".so"; }
inline std::string test_driver() { return library("libkweld_level_zero_driver"); }

inline std::uint32_t load_proxy(Model model) {
  const std::pair<const char *, std::string> variables[] = {
      {"ZE_ENABLE_ALT_DRIVERS", library("libkweld-level-zero")},
      {"KWELD_LEVEL_ZERO_DRIVER", test_driver()},
      {"ZE_ENABLE_VALIDATION_LAYER", "1"},
      {"ZE_ENABLE_PARAMETER_VALIDATION", "1"},
      {"POCL_WORK_GROUP_SPECIALIZATION", "0"},
      {"KWELD_STRICT", "1"},
      {"KWELD_COMPILE", "blocking"},
      {"KWELD_TRIAL", "0"},
      {"KWELD_HOLD_MS", "600000"}};
  for (const auto &[name, value] : variables)
    setenv(name, value.c_str(), std::getenv("PROXY_TEST_SCENARIO") ? 0 : 1);
  return static_cast<std::uint32_t>(model);
}

struct Program : Host {
  explicit Program(Model model = Model::offload) : Host(load_proxy(model)) { control().reset(); }

  static level_zero::Control &control() {
    return *reinterpret_cast<level_zero::Control *(*)()>(dlsym(
        dlopen(test_driver().c_str(), RTLD_NOW | RTLD_NOLOAD), "kweld_test_driver_control"))();
  }
  static unsigned appended() { return control().calls("zeCommandListAppendLaunchKernel"); }
  static unsigned kernels_run() { return control().records().kernels_run; }
  static void finish(ze_command_list_handle_t list) {
    ok(zeCommandListHostSynchronize(list, UINT64_MAX));
  }

  /// `out = (in + 1) * 2`, which is `line(2, 2)`.
  void chain(ze_command_list_handle_t list, ze_event_handle_t done = nullptr, Events waits = {}) {
    run(list, add, temporary, in, 1, nullptr, std::move(waits));
    ok(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    run(list, times, out, temporary, 2, done);
  }

  int *in = array();
  int *temporary = array();
  int *out = array();
};

} // namespace kweld::test::proxy
