#pragma once

#include "jit/context.h"

namespace kweld::jit {

/// Makes the premises the plan's guards, and gives it a table of only the formulas that it uses.
Plan with_guards(Plan plan, const passes::Premises &premises, passes::FormulaTable &table);

} // namespace kweld::jit
