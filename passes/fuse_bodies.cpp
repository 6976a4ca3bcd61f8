#include "passes/passes.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kweld::passes {

using namespace llvm;

namespace {

void run_reshaped(IRBuilderBase &builder, Function &stage, ArrayRef<Value *> item,
                  ArrayRef<std::int64_t> sizes) {
  const auto size = [&](std::size_t index) { return emit(builder, Symbol::formula, sizes[index]); };
  Value *row = builder.CreateAdd(item[1], builder.CreateMul(item[2], size(1)));
  Value *number = builder.CreateAdd(item[0], builder.CreateMul(row, size(0)));
  Instruction *after = enter_if(builder, emit_inside(builder, number, sizes[2]));
  inline_stage_at(builder, stage,
                  sizes[3] == absent ? std::vector{number}
                                     : split_index(builder, number, size(3), size(4)));
  builder.SetInsertPoint(after);
}

/// Moves the builder into a loop over the thread's share of the items, and makes `item` the one at
/// hand. Returns what follows the loop.
Instruction *enter_repetition(IRBuilderBase &builder, Value *&item, bool in_chunks,
                              ArrayRef<std::int64_t> numbers) {
  Value *count = emit(builder, Symbol::formula, numbers[0]);
  Value *size = emit(builder, Symbol::formula, numbers[1]);
  Value *first = in_chunks ? builder.CreateMul(item, size) : item;
  Instruction *after = enter_if(builder, builder.CreateICmpULT(first, count));
  Value *left = builder.CreateSub(count, first);
  Value *one = builder.getInt64(1);
  Value *trips =
      in_chunks ? builder.CreateBinaryIntrinsic(Intrinsic::umin, left, size)
                : builder.CreateAdd(builder.CreateUDiv(builder.CreateSub(left, one), size), one);
  const auto [body, counter] = SplitBlockAndInsertSimpleForLoop(trips, &*builder.GetInsertPoint());
  builder.SetInsertPoint(body);
  item = builder.CreateNUWAdd(first, in_chunks ? counter : builder.CreateMul(counter, size));
  return after;
}

} // namespace

void fuse_bodies(Function &function) {
  const std::vector<Directive> body = take(function, "kweld.body");
  if (body.empty())
    return;
  IRBuilder<> builder(function.getEntryBlock().getTerminator());
  std::vector<Value *> item = emit_item(builder);
  // What follows each open region, and the item there.
  std::vector<std::pair<Instruction *, Value *>> after_open_regions;
  for (const auto &[name, numbers] : body) {
    Value *outer = item[0];
    if (name == "within") {
      after_open_regions.emplace_back(enter_if(builder, emit_inside(builder, item, numbers)),
                                      outer);
    } else if (name == "stride" || name == "chunk") {
      after_open_regions.emplace_back(enter_repetition(builder, item[0], name == "chunk", numbers),
                                      outer);
    } else if (name == "end") {
      builder.SetInsertPoint(after_open_regions.back().first);
      item[0] = after_open_regions.back().second;
      after_open_regions.pop_back();
    } else if (name == "barrier") {
      emit_barrier(builder);
    } else if (name == "reshape") {
      run_reshaped(builder, *stage_numbered(*function.getParent(), numbers[0]), item,
                   ArrayRef(numbers).drop_front());
    } else {
      inline_stage_at(builder, *stage_numbered(*function.getParent(), numbers[0]), item);
    }
  }
}

} // namespace kweld::passes
