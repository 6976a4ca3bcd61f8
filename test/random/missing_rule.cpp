// Linked into a compiler for the tests alone, in place of the definition that enforces every rule.
#include "passes/rules.h"

#include <cstdlib>
#include <string>

namespace kweld::passes {

bool enforced(Rule rule) {
  static const char *const missing = std::getenv("KWELD_TEST_MISSING_RULE");
  return missing == nullptr || missing != std::to_string(static_cast<int>(rule));
}

} // namespace kweld::passes
