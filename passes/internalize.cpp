#include "passes/passes.h"

#include "passes/analysis/effects.h"
#include "passes/vocabulary.h"

#include <llvm/IR/IntrinsicInst.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// Keeps the tags of promoted buffers apart from those of local arguments, which are positions.
constexpr std::uint32_t promoted_tag = 1U << 30;

Value *window_start(IRBuilderBase &builder, Symbol owner, ArrayRef<std::int64_t> origin) {
  Value *start = emit(builder, Symbol::formula, origin[0]);
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    start = builder.CreateAdd(
        start, builder.CreateMul(emit(builder, owner, dimension),
                                 emit(builder, Symbol::formula, origin[1 + dimension])));
  return start;
}

void redirect(const Touch &touch, Value *pointer) {
  touch.pointer->set(pointer);
  // A block operation's name spells out its address spaces.
  if (auto *block = dyn_cast<MemIntrinsic>(&touch.instruction())) {
    SmallVector<Type *, 3> types{block->getRawDest()->getType()};
    if (isa<MemTransferInst>(block))
      types.push_back(block->getArgOperand(1)->getType());
    types.push_back(block->getLength()->getType());
    block->setCalledFunction(
        Intrinsic::getDeclaration(block->getModule(), block->getIntrinsicID(), types));
  }
}

void move_to_window(Function &function, const Directive &directive) {
  const bool is_private = directive.name == "private";
  const std::uint32_t memory = directive.numbers[0];
  const std::int64_t size = directive.numbers[1];
  const auto origin = ArrayRef(directive.numbers).drop_front(2);

  IRBuilder<> builder(&*function.getEntryBlock().begin());
  Value *window = nullptr;
  if (is_private) {
    AllocaInst *array = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), size));
    array->setAlignment(Align(128));
    window = array;
  } else {
    window = emit_scratch(builder, size, promoted_tag + memory);
  }

  for (const Touch &touch : touches_of(function, memory)) {
    builder.SetInsertPoint(&touch.instruction());
    Value *offset = emit_offset(builder, *touch.pointer, memory);
    if (!origin.empty())
      offset = builder.CreateSub(
          offset, window_start(builder, is_private ? Symbol::item : Symbol::group_id, origin));
    else if (is_private)
      offset = builder.CreateURem(offset, builder.getInt64(size));
    else
      offset = builder.CreateURem(offset, emit(builder, Symbol::formula, size));
    redirect(touch, builder.CreatePtrAdd(window, offset));
  }
}

} // namespace

void internalize(Function &function) {
  for (const Directive &directive : take(function, "kweld.internalize"))
    move_to_window(function, directive);
}

} // namespace kweld::passes
