#include "test/level_zero/harness.h"

#include "test/support/support.h"

#include <dlfcn.h>

#include <cstdlib>

namespace kweld::test::level_zero {
namespace {

std::string driver_path() { return build_dir() + "/lib/libkweld_level_zero_driver.so"; }

Control *load_driver() {
  for (const std::string &variable : test_driver_variables()) {
    const std::size_t equals = variable.find('=');
    setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
  }
  REQUIRE(devices_under_test().size() == model_count);
  void *library = dlopen(driver_path().c_str(), RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(library != nullptr);
  return reinterpret_cast<Control *(*)()>(dlsym(library, "kweld_test_driver_control"))();
}

} // namespace

std::vector<std::string> test_driver_variables() {
  return {"ZE_ENABLE_ALT_DRIVERS=" + driver_path(), "ZE_ENABLE_VALIDATION_LAYER=1",
          "ZE_ENABLE_PARAMETER_VALIDATION=1", "POCL_WORK_GROUP_SPECIALIZATION=0",
          "KWELD_DEVICE=level_zero"};
}

Control &driver() {
  static Control *const control = load_driver();
  return *control;
}

Rig rig_on(Model model) {
  driver().reset();
  return Rig(*devices_under_test()[static_cast<std::size_t>(model)]);
}

} // namespace kweld::test::level_zero
