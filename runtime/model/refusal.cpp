#include "runtime/model/refusal.h"

namespace kweld {
namespace {

constexpr ReasonText reason_texts[] = {
#define KWELD_REASON(name, problem, advice) {#name, problem, advice},
#include "runtime/model/reasons.def"
#undef KWELD_REASON
};

} // namespace

std::span<const ReasonText> all_reasons() { return reason_texts; }

const ReasonText &text_of(Reason reason) { return all_reasons()[static_cast<std::size_t>(reason)]; }

std::string to_text(const Refusal &refusal) {
  const ReasonText &text = text_of(refusal.reason);
  std::string line(text.name);
  for (std::size_t i = 0; i < refusal.kernels.size(); ++i)
    line += (i == 0 ? " in '" : " and '") + refusal.kernels[i] + "'";
  if (!refusal.buffer.empty())
    line += ", buffer '" + refusal.buffer + "'";
  if (!refusal.location.empty())
    line += ", at " + refusal.location;
  line.append(": ").append(text.problem);
  if (!refusal.detail.empty())
    line += " (" + refusal.detail + ")";
  return line.append(". ").append(text.advice).append(".");
}

} // namespace kweld
