#pragma once

#include "jit/ir/pass_runner.h"
#include "jit/ir/pipelines.h"
#include "jit/targets/target.h"
#include "passes/analysis/summary.h"
#include "runtime/model/plan.h"

namespace kweld::jit {

using passes::Box;
using passes::Condition;
using passes::Guarded;
using passes::Obstacle;
using passes::Proof;
using passes::Stage;
using passes::Uniform;

/// The job, and the tables in which types and formulas are interned. No phase leaves a result here.
struct Context {
  explicit Context(const FusionJob &given)
      : job(given), request(given.request), table(given.sample, given.request.constants) {}

  Uniform memory_size(std::uint32_t memory) {
    return table.load(request.memories[memory].size_at, 8);
  }

  const FusionJob &job;
  const Request &request;
  const std::unique_ptr<const Target> target = target_for(job.device);
  const Profile &profile = target->profile;
  llvm::LLVMContext llvm;
  PassRunner runner;
  passes::FormulaTable table;
  passes::Representatives representatives;
  passes::StageContext stages{runner.analyses(), table, representatives};
};

} // namespace kweld::jit
