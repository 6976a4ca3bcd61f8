#include "passes/analysis/constancy.h"

#include "passes/builtins.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// What the instruction needs, besides its operands.
Known own_need(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) {
    const auto *table = dyn_cast<GlobalVariable>(getUnderlyingObject(load->getPointerOperand()));
    return table && table->isConstant() ? Known::from_source : Known::at_run_time;
  }
  if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    const StringRef name = builtin_name(*call);
    if (name == "get_local_size" || name == "get_enqueued_local_size")
      return Known::with_group_size;
    if (name.starts_with("get_") || builtin_kind(*call) != BuiltinKind::pure)
      return Known::at_run_time;
  }
  return isa<AllocaInst, PHINode>(instruction) ? Known::at_run_time : Known::from_source;
}

} // namespace

Constancy::Constancy(Function &kernel) {
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&kernel))
    for (const Instruction &instruction : *block) {
      Known known = own_need(instruction);
      for (const Value *operand : instruction.operand_values())
        known = std::max(known, of(operand));
      known_[&instruction] = known;
    }
}

Known Constancy::of(const Value *value) const {
  if (isa<Constant>(value))
    return Known::from_source;
  const auto found = known_.find(value);
  return found == known_.end() ? Known::at_run_time : found->second;
}

} // namespace kweld::passes
