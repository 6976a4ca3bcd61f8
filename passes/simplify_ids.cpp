#include "passes/stage_passes.h"

#include "passes/analysis/index_analysis.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>

namespace kweld::passes {

using namespace llvm;

bool simplify_ids(Stage &stage, StageContext &context, Proof &proof) {
  Function &function = *stage.function;
  const std::vector<CallInst *> group_ids = uses_of(function, Symbol::group_id);
  SmallPtrSet<const Value *, 8> from_group_id(group_ids.begin(), group_ids.end());
  if (from_group_id.empty())
    return false;

  IndexAnalysis indices(function, context.analyses, context.table, stage.geometry, proof);
  const Scope anywhere(stage.geometry);
  std::vector<std::pair<Instruction *, Affine>> rewrites;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block) {
      const auto is_derived = [&](const Value *operand) { return from_group_id.contains(operand); };
      if (!instruction.getType()->isIntegerTy() ||
          !isa<BinaryOperator, CastInst, CallInst>(instruction) ||
          none_of(instruction.operands(), is_derived))
        continue;
      const bool rewritten = proof.attempt([&] {
        Affine form = indices.reader_in(anywhere).modular(indices.evolution.getSCEV(&instruction));
        if (form.is_uniform() || !form.only_items() || !form.interval().high.is_defined())
          return false;
        rewrites.emplace_back(&instruction, std::move(form));
        return true;
      });
      if (!rewritten)
        from_group_id.insert(&instruction);
    }

  for (const auto &[instruction, form] : rewrites)
    replace_and_erase(instruction, IRBuilder<>(instruction)
                                       .CreateTrunc(emit_form(*instruction, form, context.table),
                                                    instruction->getType()));
  return !rewrites.empty();
}

} // namespace kweld::passes
