#include "jit/analyse/node_builder.h"

#include "passes/analysis/dependence.h"
#include "passes/builtins.h"
#include "passes/stage_passes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;

namespace {

/// A driver may pad each block of local memory up to this.
constexpr std::int64_t local_alignment = 128;

enum class Role : std::uint8_t { free_extent = 0, grouped_extent = 3, group_size = 6 };

void unify_box(Box &box, Role role, Context &context, Proof &proof) {
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (!box[dimension].is_constant())
      box[dimension] = proof.unify(context.representatives, static_cast<unsigned>(role) + dimension,
                                   box[dimension]);
}

void tidy(Stage &stage, Context &context) { context.runner.run(pipeline::tidy, *stage.function); }

std::optional<Stage> flatten(const Stage &stage, Context &context, Proof &proof) {
  std::optional<Stage> flat = passes::flatten_grid_stride(stage, context.stages, proof);
  if (!flat)
    return std::nullopt;
  tidy(*flat, context);
  passes::summarize(*flat, context.stages, proof);
  return passes::items_are_independent(*flat, proof) ? flat : std::nullopt;
}

/// Libraries write one grid-stride loop for each value of an argument that holds options.
std::optional<Stage> flatten_chosen_loop(const Stage &stage, Context &context, Proof &proof) {
  std::optional<Stage> settled = passes::settle_branches(stage, context.stages, proof);
  if (!settled)
    return std::nullopt;
  tidy(*settled, context);
  return flatten(*settled, context, proof);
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

} // namespace

Footprint footprint_of(Function &function, const Request &request) {
  BitVector reads(request.memories.size() + 1);
  BitVector writes = reads;
  for (Instruction &instruction : instructions(function))
    for (const passes::Touch &touch : passes::touches_of(instruction)) {
      for (const std::uint32_t memory : touch.memories) {
        reads[memory] = reads[memory] || touch.reads;
        writes[memory] = writes[memory] || touch.writes;
      }
      if (touch.untraceable)
        reads = writes.set();
    }
  return {reads, writes};
}

void simplify(Node &node, Context &context, Proof &proof) {
  Stage &stage = node.stage;
  if (stage.geometry.local)
    unify_box(*stage.geometry.local, Role::group_size, context, proof);
  if (passes::simplify_ids(stage, context.stages, proof))
    tidy(stage, context);
  if (passes::needs_groups(*stage.function))
    return;
  for (const auto method : {flatten, flatten_chosen_loop})
    if (auto flat = proof.attempt([&] { return method(stage, context, proof); })) {
      stage = std::move(*flat);
      node.flattened = true;
      break;
    }
  if (passes::trim_range(stage, context.stages, proof))
    tidy(stage, context);
}

void finish_node(Node &node, Context &context, Proof &proof) {
  Stage &stage = node.stage;
  Function &function = *stage.function;
  unify_box(stage.geometry.extent,
            passes::needs_groups(function) ? Role::grouped_extent : Role::free_extent, context,
            proof);
  passes::summarize(stage, context.stages, proof);
  passes::canonicalize_addresses(stage, context.stages);
  tidy(stage, context);
  passes::summarize(stage, context.stages, proof);

  node.needs_groups = passes::needs_groups(function);
  node.has_barrier = node.needs_groups && any_of(instructions(function), passes::synchronizes);
  node.hazards = context.target->hazards_of(function, node.has_barrier, context.runner.analyses());
  node.local_bytes = local_memory_bytes(function, context.table);
  node.instructions = function.getInstructionCount();
}

} // namespace kweld::jit
