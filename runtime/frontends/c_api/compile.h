#pragma once

#include "runtime/frontends/c_api/batch.h"
#include "runtime/model/plan.h"

namespace kweld::c_api {

/// The memories and programs of the result live as long as the batch.
Result<BoundRequest> describe_batch(const kweld_batch &batch, const FusionOptions &options);

/// Runs the launches unfused, and says that no plan fits.
Plan plan_for_failed_guard(std::size_t launches);

/// A plan that fits the batch's values, from the cache or the compiler.
Result<Plan> find_plan(const kweld_batch &batch, const BoundRequest &bound);

} // namespace kweld::c_api
