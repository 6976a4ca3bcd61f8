#pragma once

#include "tools/kweld/bench/frame.h"

namespace kweld::bench {

#define KWELD_SUITE(name, summary) Result<Tables> name##_suite(const Options &options);
#include "tools/kweld/bench/suites.def"
#undef KWELD_SUITE

/// The programs of the clients suite are built with the tests, and are not in a package.
Result<> check_clients_are_built();

} // namespace kweld::bench
