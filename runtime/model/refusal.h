#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kweld {

enum class Reason : std::uint8_t {
#define KWELD_REASON(name, problem, advice) name,
#include "runtime/model/reasons.def"
#undef KWELD_REASON
};

struct ReasonText {
  std::string_view name;
  std::string_view problem;
  /// A sentence that says what to change.
  std::string_view advice;
};

/// Indexed by `Reason`.
std::span<const ReasonText> all_reasons();
const ReasonText &text_of(Reason reason);

/// Why launches stay apart, or why a property was ignored or trusted.
struct Refusal {
  Reason reason = Reason::cross_item_dependence;
  /// Indices into the batch, and the names of their kernels.
  std::vector<std::uint32_t> launches;
  std::vector<std::string> kernels;
  /// The parameter through which the last of those kernels reaches the memory concerned.
  std::string buffer;
  /// "file:line", empty where the program has no line information.
  std::string location;
  std::string detail;
};

/// One line for a person: the name, the kernels, the buffer, the place and the advice.
std::string to_text(const Refusal &refusal);

} // namespace kweld
