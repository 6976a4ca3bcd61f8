#include "jit/span_notes.h"

namespace kweld::jit {

void SpanNotes::blame(SpanKind kind, std::size_t part, const char *why) {
  reasons_[kind].try_emplace(part, why);
}

/// A part without a reason of its own lies in too short a run between two that have one.
std::string SpanNotes::reason_near(SpanKind kind, const Refusal &refusal) const {
  const auto reasons = reasons_.find(kind);
  if (reasons == reasons_.end())
    return "";
  const auto holds_it = [&](const Launches &part) {
    return llvm::is_contained(part, refusal.launches.back());
  };
  const auto place = llvm::find_if(parts_, holds_it) - parts_.begin();
  const auto &[part, why] = *std::ranges::min_element(reasons->second, {}, [&](const auto &each) {
    return std::abs(static_cast<std::ptrdiff_t>(each.first) - place);
  });
  const LaunchShape &launch = request_.launches[parts_[part].front()];
  return (launch.operation == Operation::kernel ? "'" + launch.kernel + "' "
                                                : "a fill or a copy ") +
         why;
}

void SpanNotes::add_to(std::vector<Refusal> &refusals) const {
  for (Refusal &refusal : refusals) {
    if (refusal.reason > Reason::resource_limit || refusal.reason == Reason::nothing_to_gain ||
        refusal.launches.size() < 2)
      continue;
    const auto add = [&](const char *start, const std::string &reason) {
      if (!reason.empty())
        refusal.detail += (refusal.detail.empty() ? "" : "; ") + (start + reason);
    };
    add("not resident, as ", reason_near(SpanKind::resident, refusal));
    if (refusal.reason == Reason::cross_item_dependence)
      add("not tiled, as ", reason_near(SpanKind::tiled, refusal));
  }
}

} // namespace kweld::jit
