#include "jit/plan/prepare.h"

#include "jit/plan/bind.h"
#include "jit/plan/driver_faults.h"
#include "jit/plan/kernels.h"
#include "jit/plan/transfers.h"
#include "jit/plan/variation.h"
#include "passes/analysis/dependence.h"
#include "passes/builtins.h"
#include "passes/canonicalize_addresses.h"
#include "passes/flatten_grid_stride.h"
#include "passes/settle_branches.h"
#include "passes/simplify_ids.h"
#include "passes/trim_range.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;
using passes::Stage;

namespace {

/// A driver may pad each block of local memory up to this.
constexpr std::int64_t local_alignment = 128;

enum class Role : std::uint8_t { free_extent = 0, grouped_extent = 3, group_size = 6 };

void unify_box(Box &box, Role role, Stage &stage, Workspace &workspace) {
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (!box[dimension].is_constant())
      box[dimension] = workspace.unifier.unify(static_cast<unsigned>(role) + dimension,
                                               box[dimension], stage.assumptions);
}

void unify_geometry(Stage &stage, Workspace &workspace) {
  unify_box(stage.geometry.extent,
            passes::needs_groups(*stage.function) ? Role::grouped_extent : Role::free_extent, stage,
            workspace);
}

void tidy(Stage &stage, Workspace &workspace) {
  workspace.runner.run(pipeline::tidy, *stage.function);
}

bool flatten(Stage &stage, Workspace &workspace) {
  std::optional<Stage> flat = passes::flatten_grid_stride(stage, workspace.context);
  if (!flat)
    return false;
  tidy(*flat, workspace);
  passes::summarize(*flat, workspace.context);
  if (!passes::items_are_independent(*flat, flat->assumptions))
    return false;
  stage = std::move(*flat);
  return true;
}

/// Libraries write one grid-stride loop for each value of an argument that holds options.
bool flatten_chosen_loop(Stage &stage, Workspace &workspace) {
  std::optional<Stage> settled = passes::settle_branches(stage, workspace.context);
  if (!settled)
    return false;
  tidy(*settled, workspace);
  if (!flatten(*settled, workspace))
    return false;
  stage = std::move(*settled);
  return true;
}

void simplify(Member &member, Workspace &workspace) {
  Stage &stage = member.stage;
  if (passes::simplify_ids(stage, workspace.context))
    tidy(stage, workspace);
  if (!passes::needs_groups(*stage.function)) {
    member.flattened = flatten(stage, workspace) || flatten_chosen_loop(stage, workspace);
    if (passes::trim_range(stage, workspace.context))
      tidy(stage, workspace);
  }
}

Uniform local_memory_bytes(Function &function, passes::FormulaTable &table) {
  SmallPtrSet<const Value *, 4> seen;
  Uniform total = 0;
  for (Instruction &instruction : instructions(function))
    for (Value *operand : instruction.operands()) {
      const Value *block =
          operand->getType()->isPointerTy() ? getUnderlyingObject(operand) : nullptr;
      if (!block || block->getType()->getPointerAddressSpace() != passes::local_space ||
          !seen.insert(block).second)
        continue;
      if (const auto scratch = passes::symbol_of(block))
        total = total + table.at(scratch->index) + local_alignment;
      else if (const auto *variable = dyn_cast<GlobalVariable>(block))
        total =
            total +
            alignTo(
                function.getDataLayout().getTypeAllocSize(variable->getValueType()).getFixedValue(),
                local_alignment);
    }
  return total;
}

void note_memories(Member &member, const Workspace &workspace) {
  member.reads = member.writes = BitVector(workspace.request.memories.size() + 1);
  for (Instruction &instruction : instructions(*member.stage.function))
    for (const passes::Touch &touch : passes::touches_of(instruction)) {
      for (const std::uint32_t memory : touch.memories) {
        member.reads[memory] = member.reads[memory] || touch.reads;
        member.writes[memory] = member.writes[memory] || touch.writes;
      }
      if (touch.untraceable)
        member.reads = member.writes.set();
    }
}

/// What cannot be fused keeps its place among its like, and among whatever it may touch.
void set_aside(Member &member, passes::Obstacle obstacle, Workspace &workspace) {
  const std::size_t memories = workspace.request.memories.size();
  const Reason reason = obstacle.reason;
  if (member.stage.function && reason != Reason::unresolved_call &&
      reason != Reason::opaque_argument)
    note_memories(member, workspace);
  else
    member.reads = member.writes = BitVector(memories + 1, true);
  member.writes.set(memories);
  member.obstacle = std::move(obstacle);
}

std::vector<std::string> parameter_names(const Function &kernel) {
  std::vector<std::string> names;
  const MDNode *listed = kernel.getMetadata("kernel_arg_name");
  for (const llvm::Argument &parameter : kernel.args())
    names.emplace_back(listed && listed->getNumOperands() == kernel.arg_size()
                           ? cast<MDString>(listed->getOperand(parameter.getArgNo()))->getString()
                           : parameter.getName());
  return names;
}

void prepare_kernel(Member &member, const LoadedKernel &kernel, Workspace &workspace) {
  member.location = kernel.location;
  member.exact_division = kernel.exact_division;
  member.order_dependent = !kernel.function || depends_on_order(*kernel.function);
  member.inexact = kernel.function && is_inexact(*kernel.function, workspace.job.device,
                                                 workspace.request.options.relaxed_math);
  if (!kernel.function || (kernel.obstacle && kernel.obstacle->reason == Reason::program_too_large))
    return set_aside(member, *kernel.obstacle, workspace);
  member.parameter_names = parameter_names(*kernel.function);
  if (const MDNode *size = kernel.function->getMetadata("intel_reqd_sub_group_size"))
    member.sub_group_size = mdconst::extract<ConstantInt>(size->getOperand(0))->getZExtValue();
  if (kernel.obstacle && kernel.obstacle->reason == Reason::opaque_argument)
    return set_aside(member, *kernel.obstacle, workspace);

  auto bound = bind_launch(*kernel.function, workspace.request.launches[member.launch], workspace);
  if (!bound)
    return set_aside(member, bound.error(), workspace);
  member.stage = std::move(*bound);
  const auto found = passes::find_obstacle(*member.stage.function);
  if (found || kernel.obstacle)
    return set_aside(member, found ? *found : *kernel.obstacle, workspace);

  if (auto &local = member.stage.geometry.local)
    unify_box(*local, Role::group_size, member.stage, workspace);
  // An access may fold away under assumptions, which nothing checks if the launch runs unfused.
  note_memories(member, workspace);
  const BitVector reads = member.reads;
  const BitVector writes = member.writes;
  simplify(member, workspace);
  finish_member(member, workspace);
  member.reads |= reads;
  member.writes |= writes;
}

void prepare_transfer(Member &member, Workspace &workspace) {
  std::optional<Stage> stage = transfer_stage(member.launch, workspace);
  if (!stage)
    return set_aside(member, {Reason::argument_mismatch}, workspace);
  member.stage = std::move(*stage);
  finish_member(member, workspace);
}

} // namespace

void prepare_members(Workspace &workspace) {
  const LoadedKernels kernels = load_kernels(workspace);
  const std::vector<LaunchShape> &launches = workspace.request.launches;
  for (const auto &[number, launch] : enumerate(launches)) {
    Member &member = workspace.members.emplace_back();
    member.launch = number;
    member.dimensions = launch.dimensions;
    for (unsigned dimension = 0; launch.offset_at && dimension < launch.dimensions; ++dimension)
      member.origin[dimension] = workspace.table.load(*launch.offset_at + 8 * dimension, 8);
    if (launch.operation == Operation::kernel)
      prepare_kernel(member, kernels.at({launch.program, launch.kernel}), workspace);
  }
  for (Member &member : workspace.members)
    if (launches[member.launch].operation != Operation::kernel)
      prepare_transfer(member, workspace);
}

void finish_member(Member &member, Workspace &workspace) {
  Stage &stage = member.stage;
  unify_geometry(stage, workspace);
  passes::summarize(stage, workspace.context);
  passes::canonicalize_addresses(stage, workspace.context);
  tidy(stage, workspace);
  passes::summarize(stage, workspace.context);

  member.needs_groups = passes::needs_groups(*stage.function);
  member.has_barrier =
      member.needs_groups && any_of(instructions(*stage.function), passes::synchronizes);
  note_driver_faults(member, workspace);
  member.local_bytes = local_memory_bytes(*stage.function, workspace.table);
  member.instructions = stage.function->getInstructionCount();
  note_memories(member, workspace);
}

} // namespace kweld::jit
