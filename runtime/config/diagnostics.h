#pragma once

#include "runtime/model/refusal.h"
#include "support/result.h"
#include "support/warnings.h"

// What the user is told, as the settings ask.

namespace kweld {

/// Whether SYCL_RT_WARNING_LEVEL asks why fusions are cancelled or refused.
[[nodiscard]] bool explains_refusals();

/// Warns only if `explains_refusals()`.
void explain(std::string_view message);

/// Counts a refusal and, if the warning level asks, prints it the first time.
void report_refusal(const Refusal &refusal);

/// Under `kweld explain`, what this thread has reported or tolerated since it last asked.
std::vector<Refusal> take_reported_refusals();

/// For a failure of the compiler or the driver: gives it back in strict mode, else warns once.
Result<> tolerate(Reason reason, const Error &error);

} // namespace kweld
