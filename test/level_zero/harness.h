#pragma once

#include "test/contract/rig.h"
#include "test/level_zero/driver/control.h"

namespace kweld::test::level_zero {

using namespace contract;

/// The variables that make the real loader validate every call and load the test driver alone.
std::vector<std::string> test_driver_variables();

/// The test driver, once the loader has loaded it.
Control &driver();

/// A new context on one of the test driver's devices. What the driver saw before is forgotten.
Rig rig_on(Model model);

} // namespace kweld::test::level_zero
