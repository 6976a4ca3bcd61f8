#include "runtime/config/diagnostics.h"

#include "runtime/config/settings.h"
#include "runtime/config/stats.h"

#include <memory>
#include <utility>

namespace kweld {
namespace {

/// Only under `kweld explain`. The layer takes them after each batch; nobody does for the API.
/// A plain pointer, since exit handlers may launch after the thread's objects have been destroyed.
thread_local std::vector<Refusal> *reported = nullptr;

void keep_for_explanation(const Refusal &refusal) {
  constexpr std::size_t most = 64;
  if (settings().explain == "off")
    return;
  if (!reported)
    reported = new std::vector<Refusal>;
  if (reported->size() < most)
    reported->push_back(refusal);
}

} // namespace

bool explains_refusals() { return settings().warning_level >= 1; }

void explain(std::string_view message) {
  if (explains_refusals())
    warn(message);
}

void report_refusal(const Refusal &refusal) {
  count_refusal(refusal.reason);
  keep_for_explanation(refusal);
  if (explains_refusals()) {
    const std::string text = to_text(refusal);
    warn_once(text, text);
  }
}

std::vector<Refusal> take_reported_refusals() {
  const std::unique_ptr<std::vector<Refusal>> taken(std::exchange(reported, nullptr));
  return taken ? std::move(*taken) : std::vector<Refusal>();
}

Result<> tolerate(Reason reason, const Error &error) {
  count_refusal(reason);
  keep_for_explanation({.reason = reason, .detail = error.message});
  const ReasonText &text = text_of(reason);
  if (settings().strict)
    return fail(error.kind, std::string(text.problem) + ": " + error.message, error.driver_code);
  warn_once(text.name, std::string(text.name) + ": " + std::string(text.problem) +
                           ", so the kernels run unfused: " + error.message);
  return {};
}

} // namespace kweld
