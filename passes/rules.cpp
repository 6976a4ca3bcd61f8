#include "passes/rules.h"

namespace kweld::passes {

[[gnu::weak]] bool enforced(Rule /*rule*/) { return true; }

} // namespace kweld::passes
