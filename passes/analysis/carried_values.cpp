#include "passes/analysis/carried_values.h"

#include "passes/analysis/effects.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The bytes of one private variable that an instruction may touch.
struct PrivateAccess {
  const Instruction *instruction;
  const AllocaInst *variable;
  std::int64_t start;
  std::int64_t end;
  /// It touches all of them.
  bool is_certain;
};

struct PrivateAccesses {
  std::vector<PrivateAccess> reads;
  std::vector<PrivateAccess> writes;
};

/// Returns false if the touch may reach a private variable that is not known.
bool add_accesses(const Touch &touch, PrivateAccesses &accesses) {
  const DataLayout &layout = touch.instruction().getDataLayout();
  const Value *pointer = touch.pointer->get();
  APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  const Value *base = pointer->stripAndAccumulateConstantOffsets(layout, offset, true);
  const auto *size = dyn_cast_or_null<ConstantInt>(touch.size);
  SmallVector<const Value *, 2> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  for (const Value *object : objects) {
    if (isa<Constant>(object))
      continue;
    const auto *variable = dyn_cast<AllocaInst>(object);
    const auto bytes = variable ? variable->getAllocationSize(layout) : std::nullopt;
    if (!bytes)
      return false;
    // These hold the operand or the result of one call.
    if (variable->hasMetadata("kweld.temporary"))
      continue;
    const bool is_certain = size && base == variable;
    const std::int64_t start = is_certain ? offset.getSExtValue() : 0;
    const std::int64_t length =
        is_certain ? size->getSExtValue() : static_cast<std::int64_t>(bytes->getFixedValue());
    const PrivateAccess access{&touch.instruction(), variable, start, start + length, is_certain};
    if (touch.reads)
      accesses.reads.push_back(access);
    if (touch.writes)
      accesses.writes.push_back(access);
  }
  return true;
}

/// Whether each path from the head of the loop to `read` passes one of `writes`.
bool is_always_after(const Instruction &read, ArrayRef<const Instruction *> writes,
                     const Loop &loop) {
  if (any_of(writes, [&](const Instruction *write) {
        return write->getParent() == read.getParent() && write->comesBefore(&read);
      }))
    return true;
  SetVector<const BasicBlock *> reached;
  reached.insert(loop.getHeader());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const BasicBlock *block = reached[next];
    if (block == read.getParent())
      return false;
    if (loop.contains(block) &&
        none_of(writes, [&](const Instruction *write) { return write->getParent() == block; }))
      reached.insert(succ_begin(block), succ_end(block));
  }
  return true;
}

/// Whether each byte that the loop may change is written anew before the read.
bool is_fresh(const PrivateAccess &read, ArrayRef<PrivateAccess> writes, const Loop &loop) {
  for (std::int64_t byte = read.start; byte < read.end;) {
    std::int64_t end_of_run = read.end;
    bool changes = false;
    SmallVector<const Instruction *> certain;
    for (const PrivateAccess &write : writes) {
      if (write.variable != read.variable || write.end <= byte)
        continue;
      const bool holds_byte = write.start <= byte;
      end_of_run = std::min(end_of_run, holds_byte ? write.end : write.start);
      changes = changes || holds_byte;
      if (holds_byte && write.is_certain)
        certain.push_back(write.instruction);
    }
    if (changes && !is_always_after(*read.instruction, certain, loop))
      return false;
    byte = end_of_run;
  }
  return true;
}

} // namespace

bool carries_private_values(const Loop &loop) {
  PrivateAccesses accesses;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block)
      for (const Touch &touch : touches_of(instruction))
        if (touch.reaches_other && !add_accesses(touch, accesses))
          return true;
  return !all_of(accesses.reads,
                 [&](const PrivateAccess &read) { return is_fresh(read, accesses.writes, loop); });
}

} // namespace kweld::passes
