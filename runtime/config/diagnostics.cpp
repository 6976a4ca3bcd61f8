#include "runtime/config/diagnostics.h"

#include "runtime/config/settings.h"
#include "runtime/config/stats.h"

namespace kweld {

bool explains_refusals() { return settings().warning_level >= 1; }

void explain(std::string_view message) {
  if (explains_refusals())
    warn(message);
}

void report_refusal(const Refusal &refusal) {
  count_refusal(refusal.reason);
  if (explains_refusals()) {
    const std::string text = to_text(refusal);
    warn_once(text, text);
  }
}

Result<> tolerate(Reason reason, const Error &error) {
  count_refusal(reason);
  const ReasonText &text = text_of(reason);
  if (settings().strict)
    return fail(error.kind, std::string(text.problem) + ": " + error.message, error.driver_code);
  warn_once(text.name, std::string(text.name) + ": " + std::string(text.problem) +
                           ", so the kernels run unfused: " + error.message);
  return {};
}

} // namespace kweld
