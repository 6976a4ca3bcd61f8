#include "jit/analyse/launch.h"

#include "passes/arithmetic.h"
#include "passes/builtins.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;

namespace {

bool is_listed(StringRef name, StringRef list) { return is_contained(split(list, ' '), name); }

/// "add" for `atom_add` and for `atomic_fetch_add_explicit`. Empty if it is no atomic.
StringRef atomic_operation(const Instruction &instruction) {
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return AtomicRMWInst::getOperationName(update->getOperation());
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call || passes::builtin_kind(*call) != passes::BuiltinKind::atomic)
    return instruction.isAtomic() && !isa<FenceInst>(instruction) ? instruction.getOpcodeName()
                                                                  : "";
  StringRef name = passes::builtin_name(*call).split('_').second;
  name.consume_front("fetch_");
  name.consume_back("_explicit");
  return is_listed(name, "sub inc dec") ? "add" : name;
}

} // namespace

bool depends_on_order(Function &kernel) {
  SmallDenseMap<const Value *, StringRef> operations;
  for (Instruction &instruction : instructions(kernel)) {
    const StringRef operation = atomic_operation(instruction);
    if (operation.empty() || operation == "init")
      continue;
    if (!is_listed(operation, "add and or xor min max") || !instruction.use_empty() ||
        passes::computes_with_floats(instruction))
      return true;
    // Each of these commutes with itself only.
    const Value *memory = getUnderlyingObject(instruction.getOperand(0), 0);
    if (operations.try_emplace(memory, operation).first->second != operation)
      return true;
  }
  return false;
}

std::vector<std::uint32_t> unordered_memories(const Stage &stage) {
  std::vector<std::uint32_t> memories;
  if (any_of(instructions(*stage.function), [](const Instruction &instruction) {
        return atomic_operation(instruction) == "add" && !instruction.use_empty();
      }))
    for (const passes::Access &access : stage.accesses)
      if (access.touch.writes && !access.touch.atomic && access.offset.has_opaque_term() &&
          !is_contained(memories, access.memory))
        memories.push_back(access.memory);
  return memories;
}

bool is_inexact(Function &kernel, const Target &target, bool relaxed_math) {
  return any_of(instructions(kernel), [&](const Instruction &instruction) {
    return (relaxed_math && passes::computes_with_floats(instruction)) ||
           (isa<CallBase>(instruction) &&
            target.is_inexact(passes::builtin_of(cast<CallBase>(instruction))));
  });
}

} // namespace kweld::jit
