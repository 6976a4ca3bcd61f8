#pragma once

#include "jit/analyse/graph.h"
#include "jit/context.h"
#include "jit/schedule/schedule.h"

namespace kweld::jit {

/// Has the target compile the kernel of these launches, and tells `plan` what is worth
/// specializing.
tl::expected<FusedKernel, Cut> emit(ScheduledKernel scheduled, const Launches &launches,
                                    const Graph &graph, const Context &context, Plan &plan);

/// Makes the premises the plan's guards, and gives it a table of only the formulas that it uses.
Plan with_guards(Plan plan, const passes::Premises &premises, passes::FormulaTable &table);

/// Each once, leaving out the cuts between launches that came together after all.
std::vector<Refusal> standing_refusals(const Plan &plan, std::vector<Refusal> refusals);

} // namespace kweld::jit
