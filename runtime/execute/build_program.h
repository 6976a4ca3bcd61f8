#pragma once

#include "runtime/execute/built_program.h"

namespace kweld {

/// Checks a program with our compiler, whose message a `build_failed` error carries. The driver
/// builds it when a kernel first runs unfused, or at once if it includes files. If our compiler
/// is unavailable, or rejects source that the driver takes, the driver's build decides.
Result<std::shared_ptr<BuiltProgram>> build_program(const std::shared_ptr<Engine> &engine,
                                                    Program program);

} // namespace kweld
