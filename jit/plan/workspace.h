#pragma once

#include "jit/pass_runner.h"
#include "jit/plan/pipelines.h"
#include "passes/analysis/barriers.h"
#include "passes/analysis/summary.h"
#include "runtime/model/plan.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/Module.h>

#include <deque>

namespace kweld::jit {

using passes::Assumptions;
using passes::Box;
using passes::Uniform;

/// A launch that is ready to be fused, or a stage that was made of several.
struct Member {
  passes::Stage stage;
  /// The launch that it is, or that it grew from.
  std::uint32_t launch = 0;
  std::uint8_t dimensions = 1;
  /// The global id of its first item.
  Box origin{0, 0, 0};
  /// Set if it can only run unfused.
  std::optional<passes::Obstacle> obstacle;
  bool needs_groups = false;
  bool has_barrier = false;
  /// It has a barrier that the driver would miscompile under a test of ours.
  bool needs_whole_range = false;
  /// It has a loop that the driver would miscompile in a kernel with a barrier.
  bool shuns_barriers = false;
  /// How the driver multiplies its code, if it runs in work-groups.
  passes::Stops::Replication replication;
  /// A grid-stride loop became its range.
  bool flattened = false;
  /// Its program asked for correctly rounded division and roots.
  bool exact_division = false;
  /// As in `Plan`.
  bool order_dependent = false;
  bool inexact = false;
  /// 0 when any will do.
  std::uint32_t sub_group_size = 0;
  Uniform local_bytes;
  std::size_t instructions = 0;
  /// One bit for each memory, and a last one for effects that have no memory, such as printing.
  llvm::BitVector reads;
  llvm::BitVector writes;
  std::vector<std::string> parameter_names;
  /// Where its kernel starts.
  std::string location;

  /// Whether the order of the two matters.
  [[nodiscard]] bool conflicts_with(const Member &other) const {
    return writes.anyCommon(other.reads) || writes.anyCommon(other.writes) ||
           reads.anyCommon(other.writes);
  }
};

/// Everything that the planning of one job shares.
struct Workspace {
  explicit Workspace(const FusionJob &job)
      : job(job), request(job.request), table(job.sample, job.request.constants) {}

  Uniform memory_size(std::uint32_t memory) {
    return table.load(request.memories[memory].size_at, 8);
  }

  /// Names the launches' kernels, and the parameter through which the last one reaches `memory`.
  [[nodiscard]] Refusal refusal(Reason reason, std::vector<std::uint32_t> launches,
                                std::optional<std::uint32_t> memory = std::nullopt,
                                std::string location = "", std::string detail = "") const;

  const FusionJob &job;
  const Request &request;
  llvm::LLVMContext llvm;
  std::unique_ptr<llvm::Module> module;
  PassRunner runner;
  passes::FormulaTable table;
  passes::Unifier unifier;
  passes::StageContext context{runner.analyses(), table, unifier};

  /// One for each launch, followed by those that rewriting makes.
  std::deque<Member> members;
  /// For each memory, what its accessors agree on.
  std::vector<Promotion> promotions;
  std::vector<Refusal> refusals;
  Assumptions assumptions;
};

bool reaches(const ArgumentShape &argument, std::uint32_t memory);

} // namespace kweld::jit
