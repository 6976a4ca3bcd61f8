#pragma once

#include "runtime/frontends/layer/objects.h"

// The files that a program includes are part of it, as they are when the driver reads them.

namespace kweld::layer {

/// Puts them into the program, which is about to be built. Unless every launch is held, that does
/// not wait for the compiler: it is false if only the compiler could tell which they are.
Result<bool> snapshot_includes(Program &program, cl_device_id device);

/// Has the compiler tell in the background, while the program `awaits_includes`. A file that has
/// changed since `built_at` makes the program unreadable. Call it with its context locked.
void snapshot_includes_later(const std::shared_ptr<ProgramState> &program,
                             std::chrono::system_clock::time_point built_at);

/// For a launch of such a program: the longer those go on, the more the answer is wanted.
void note_launch_without_includes(ProgramState &program);

} // namespace kweld::layer
