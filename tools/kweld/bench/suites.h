#pragma once

#include "tools/kweld/bench/harness.h"

namespace kweld::bench {

#define KWELD_SUITE(name, summary) Result<Tables> name##_suite(const Options &options);
#include "tools/kweld/bench/suites.def"
#undef KWELD_SUITE

} // namespace kweld::bench
