#pragma once

#include "runtime/execute/backend.h"

namespace kweld::level_zero {

/// The Level Zero back end. It opens the loader only when it is asked for its devices.
std::shared_ptr<Backend> make_backend();

} // namespace kweld::level_zero
