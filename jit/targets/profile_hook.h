#pragma once

#include "runtime/model/profile.h"

namespace kweld {

/// Does nothing. The tests link a compiler with another definition, to have small data on one
/// device take the paths of large data on any.
void adjust_for_tests(Profile &profile);

} // namespace kweld
