#include "passes/passes.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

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

} // namespace

void fuse_bodies(Function &function) {
  const std::vector<Directive> body = take(function, "kweld.body");
  if (body.empty())
    return;
  constexpr unsigned local_and_global_fence = 3;
  IRBuilder<> builder(function.getEntryBlock().getTerminator());
  const std::vector<Value *> item = emit_item(builder);
  std::vector<Instruction *> after_open_regions;
  for (const auto &[name, numbers] : body) {
    if (name == "within") {
      after_open_regions.push_back(enter_if(builder, emit_inside(builder, item, numbers)));
    } else if (name == "end") {
      builder.SetInsertPoint(after_open_regions.back());
      after_open_regions.pop_back();
    } else if (name == "barrier") {
      call_builtin(builder, "_Z7barrierj", builder.getVoidTy(),
                   builder.getInt32(local_and_global_fence));
    } else if (name == "reshape") {
      run_reshaped(builder, *stage_numbered(*function.getParent(), numbers[0]), item,
                   ArrayRef(numbers).drop_front());
    } else {
      inline_stage_at(builder, *stage_numbered(*function.getParent(), numbers[0]), item);
    }
  }
}

} // namespace kweld::passes
