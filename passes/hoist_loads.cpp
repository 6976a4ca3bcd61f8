#include "passes/passes.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// Each takes registers until it is used.
constexpr std::size_t max_loads_in_flight = 16;

/// Collects, operands first, what must move for `value` to be known before `place`.
bool collect_operands(Value *value, const Instruction &place, SetVector<Instruction *> &moved) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || instruction->getParent() != place.getParent() ||
      instruction->comesBefore(&place) || moved.contains(instruction))
    return true;
  return instruction != &place && !instruction->mayReadOrWriteMemory() &&
         (symbol_of(instruction) || isSafeToSpeculativelyExecute(instruction)) &&
         all_of(instruction->operands(),
                [&](Value *operand) { return collect_operands(operand, place, moved); }) &&
         moved.insert(instruction);
}

bool hoist_after(LoadInst &load, LoadInst &last, AAResults &aliases) {
  const auto is_in_the_way = [&](Instruction &between) {
    return synchronizes(between) || !isGuaranteedToTransferExecutionToSuccessor(&between) ||
           isModSet(aliases.getModRefInfo(&between, MemoryLocation::get(&load)));
  };
  // A load whose address comes from the last one gains nothing by following it closely.
  SetVector<Instruction *> moved;
  if (any_of(make_range(last.getIterator(), load.getIterator()), is_in_the_way) ||
      !collect_operands(load.getPointerOperand(), last, moved))
    return false;
  for (Instruction *operand : moved)
    operand->moveBefore(&last);
  load.moveAfter(&last);
  return true;
}

} // namespace

void hoist_loads(Function &function, FunctionAnalysisManager &analyses) {
  AAResults &aliases = analyses.getResult<AAManager>(function);
  for (BasicBlock &block : function) {
    std::vector<LoadInst *> loads;
    for (Instruction &instruction : block)
      if (auto *load = dyn_cast<LoadInst>(&instruction);
          load && load->isSimple() && load->getPointerAddressSpace() == global_space)
        loads.push_back(load);
    std::vector<LoadInst *> gathered;
    for (LoadInst *load : loads)
      if (gathered.empty() ||
          (gathered.size() < max_loads_in_flight && hoist_after(*load, *gathered.back(), aliases)))
        gathered.push_back(load);
  }
}

} // namespace kweld::passes
