#include "passes/passes.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kweld::passes {

using namespace llvm;

namespace {

Function &stage_of(const IRBuilderBase &builder, const Directive &component) {
  return *stage_numbered(*builder.GetInsertBlock()->getModule(), component.numbers[0]);
}

void run_in_groups(IRBuilderBase &builder, Function &component) {
  Function &kernel = *builder.GetInsertBlock()->getParent();
  inline_stage(builder, component, [](SymbolUse) { return nullptr; });
  for (const auto &[symbol, query] :
       {std::pair{Symbol::item, "get_global_id"}, std::pair{Symbol::local_id, "get_local_id"},
        std::pair{Symbol::group_id, "get_group_id"}})
    for (CallInst *call : uses_of(kernel, symbol)) {
      IRBuilder<> here(call);
      replace_and_erase(call, call_id_query(here, query, symbol_of(call)->index));
    }
}

std::vector<Value *> thread_ids(IRBuilderBase &builder, ArrayRef<std::int64_t> extents) {
  std::vector<Value *> ids;
  ids.reserve(3);
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    ids.push_back(extents[dimension] == absent
                      ? cast<Value>(builder.getInt64(0))
                      : call_id_query(builder, "get_global_id", dimension));
  return ids;
}

/// The first `wide` threads take `copies` items each, a block apart so that neighbouring threads
/// keep to neighbouring items. Leaves the builder where the other threads go, and returns their
/// item.
Value *run_wide_threads(IRBuilderBase &builder, Function &component, std::vector<Value *> item,
                        std::int64_t copies, Value *wide) {
  Value *thread = item[0];
  Instruction *in_wide = nullptr;
  Instruction *in_rest = nullptr;
  SplitBlockAndInsertIfThenElse(builder.CreateICmpULT(thread, wide), builder.GetInsertPoint(),
                                &in_wide, &in_rest);
  builder.SetInsertPoint(in_wide);
  Value *more = builder.getInt64(copies - 1);
  Value *block = builder.CreateAnd(thread, -thread_block);
  Value *first = builder.CreateAdd(thread, builder.CreateMul(block, more));
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    item[0] = builder.CreateAdd(first, builder.getInt64(copy * thread_block));
    inline_stage_at(builder, component, item);
  }
  // Otherwise LLVM merges the last copy with the other path, and its loads wait for the stores.
  builder.CreateIntrinsic(Intrinsic::sideeffect, {}, {});
  builder.SetInsertPoint(in_rest);
  return builder.CreateAdd(thread, builder.CreateMul(wide, more));
}

void run_items(IRBuilderBase &builder, Function &component, Value *start,
               ArrayRef<std::int64_t> numbers) {
  const auto extents = numbers.take_front(3);
  std::vector<Value *> item = thread_ids(builder, extents);
  item[0] = builder.CreateSub(item[0], start);
  Instruction *after = enter_if(builder, emit_inside(builder, item, extents));
  if (numbers.size() > 3)
    item[0] = run_wide_threads(builder, component, item, numbers[3],
                               emit(builder, Symbol::formula, numbers[4]));
  inline_stage_at(builder, component, item);
  builder.SetInsertPoint(after);
}

/// Enters a loop over the rows that the items from `first` to `end` lie in, and one over those
/// items' columns.
std::vector<Value *> enter_rows(IRBuilderBase &builder, Value *first, Value *end, Value *width) {
  Value *one = builder.getInt64(1);
  Value *rows = builder.CreateAdd(builder.CreateUDiv(builder.CreateSub(end, one), width), one);
  Value *row = enter_loop(builder, builder.CreateUDiv(first, width), rows).counter;
  Value *start = builder.CreateMul(row, width);
  Value *from = builder.CreateBinaryIntrinsic(Intrinsic::smax, builder.CreateSub(first, start),
                                              builder.getInt64(0));
  Value *to = builder.CreateBinaryIntrinsic(Intrinsic::smin, builder.CreateSub(end, start), width);
  return {enter_loop(builder, from, to).counter, row, builder.getInt64(0)};
}

void run_chunks(IRBuilderBase &builder, Function &component, Value *length,
                ArrayRef<std::int64_t> numbers) {
  const auto extents = numbers.take_front(3);
  std::vector<Value *> item = thread_ids(builder, extents);
  item[0] = builder.CreateNUWMul(item[0], length);
  Instruction *after = enter_if(builder, emit_inside(builder, item, extents));
  Value *left = builder.CreateNUWSub(emit(builder, Symbol::formula, extents[0]), item[0]);
  Value *count = builder.CreateBinaryIntrinsic(Intrinsic::umin, left, length);
  if (numbers.size() > 3) {
    Value *width = emit(builder, Symbol::formula, numbers[3]);
    item = enter_rows(builder, item[0], builder.CreateNUWAdd(item[0], count), width);
  } else {
    const auto [body, counter] =
        SplitBlockAndInsertSimpleForLoop(count, &*builder.GetInsertPoint());
    builder.SetInsertPoint(body);
    item[0] = builder.CreateNUWAdd(item[0], counter);
  }
  inline_stage_at(builder, component, item);
  builder.SetInsertPoint(after);
}

/// Finds a thread's component by halving, so that each component costs the others no test.
void run_side_by_side(IRBuilderBase &builder, ArrayRef<Directive> components) {
  const auto start_of = [&](const Directive &component) {
    return emit(builder, Symbol::formula, component.numbers[1]);
  };
  if (components.size() == 1)
    return run_items(builder, stage_of(builder, components[0]), start_of(components[0]),
                     ArrayRef(components[0].numbers).drop_front(2));
  const std::size_t middle = components.size() / 2;
  Value *thread = call_id_query(builder, "get_global_id", 0);
  Value *is_early = builder.CreateICmpULT(thread, start_of(components[middle]));
  Instruction *early = nullptr;
  Instruction *late = nullptr;
  SplitBlockAndInsertIfThenElse(is_early, builder.GetInsertPoint(), &early, &late);
  builder.SetInsertPoint(early);
  run_side_by_side(builder, components.take_front(middle));
  builder.SetInsertPoint(late);
  run_side_by_side(builder, components.drop_front(middle));
}

} // namespace

void schedule(Function &function) {
  const std::vector<Directive> components = take(function, "kweld.schedule");
  if (components.empty())
    return;
  IRBuilder<> builder(function.getEntryBlock().getTerminator());
  if (components[0].name == "groups")
    run_in_groups(builder, stage_of(builder, components[0]));
  else if (components[0].name == "items")
    run_side_by_side(builder, components);
  else
    for (const Directive &component : components)
      run_chunks(builder, stage_of(builder, component),
                 emit(builder, Symbol::formula, component.numbers[1]),
                 ArrayRef(component.numbers).drop_front(2));
}

} // namespace kweld::passes
