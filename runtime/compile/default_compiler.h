#pragma once

#include "runtime/compile/stored_compiler.h"

namespace kweld {

/// The process's compiler service, behind the stores that the settings name.
std::shared_ptr<StoredCompiler> default_compiler();

/// Writes to its disk store without waiting for the store's lock, unless the process is exiting.
void save_in_background(cache::Entry entry);

} // namespace kweld
