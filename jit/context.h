#pragma once

#include "jit/ir/pass_runner.h"
#include "jit/ir/pipelines.h"
#include "jit/targets/target.h"
#include "passes/analysis/summary.h"
#include "runtime/model/plan.h"

namespace kweld::jit {

using passes::Box;
using passes::Condition;
using passes::GroupShape;
using passes::Guarded;
using passes::Obstacle;
using passes::Proof;
using passes::Stage;
using passes::Uniform;

/// The job, and the tables in which types and formulas are interned. No phase leaves a result here.
/// The job's sample is left out, so that it is reached only through a `Uniform`.
struct Context {
  explicit Context(const FusionJob &given)
      : request(given.request), programs(given.programs), device(given.device),
        keep_ir(given.keep_ir), points_roam(given.variant >= 2),
        table(given.sample, given.request.constants) {}

  [[nodiscard]] bool allows_resident_kernels() const {
    return profile.barrier_seconds > 0 && !request.options.exported && device.address_bits == 64;
  }

  Uniform memory_size(std::uint32_t memory) {
    return table.load(request.memories[memory].size_at, 8);
  }

  const Request &request;
  const std::vector<Program> &programs;
  const Device &device;
  const bool keep_ir;
  /// Whether to assume nothing of where a launch of one item, such as a probe, touches a memory.
  /// That pays once earlier plans have failed their guards.
  const bool points_roam;
  const std::unique_ptr<const Target> target = target_for(served_device());
  const Profile &profile = target->profile;
  llvm::LLVMContext llvm;
  PassRunner runner;
  passes::FormulaTable table;
  passes::Representatives representatives;
  passes::StageContext stages{runner.analyses(), table, representatives};

private:
  [[nodiscard]] Device served_device() const {
    Device served = device;
    if (request.options.exported)
      served.chosen_format = device.written_format();
    return served;
  }
};

} // namespace kweld::jit
