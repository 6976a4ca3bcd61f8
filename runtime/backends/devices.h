#pragma once

#include "runtime/execute/backend.h"

namespace kweld {

/// What one back end of this build offers, or why it offers nothing.
struct BackendDevices {
  std::string backend;
  Result<std::vector<std::shared_ptr<DriverDevice>>> devices;
};

/// Asks every back end that was built in, or only the one named. Each is asked once, so a device
/// is always the same object.
std::vector<BackendDevices> list_devices(std::string_view backend = "");

/// A selector is `BACKEND:DEVICE`, or either part alone. BACKEND is `opencl`, `level_zero` or `*`;
/// DEVICE is `cpu`, `gpu`, `*`, or an index among the back end's devices. Of those that match, the
/// best GPU wins, else the first CPU. No match is `no_device`, and says what there is.
Result<std::shared_ptr<DriverDevice>> select_device(std::string_view selector);

/// The back end that a selector names, or "" for any. Fails if it is mistyped. Loads no driver.
Result<std::string> backend_of(std::string_view selector);

/// The device that KWELD_DEVICE selects.
Result<std::shared_ptr<DriverDevice>> default_device();

} // namespace kweld
