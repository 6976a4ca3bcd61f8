#include "jit/tiles/slices.h"

namespace kweld::jit {

using namespace llvm;

Function *write_slices(const Stage &stage, const Interior &interior, unsigned dimensions,
                       const Uniform &origin, Context &context) {
  const std::int64_t edge = interior.edge;
  const Box &extent = stage.geometry.extent;
  Function *slice = passes::create_stage(*stage.function->getParent());
  IRBuilder<> builder(slice->getEntryBlock().getTerminator());
  const auto number = [&](const Uniform &value) {
    return passes::emit_uniform(builder, value, context.table);
  };
  const auto inset = [&](unsigned dimension) { return extent[dimension].is(1) ? 0 : edge; };

  const unsigned axis = dimensions - 1;
  std::vector<Value *> item(3, number(0));
  item[axis] = builder.CreateSub(passes::emit(builder, passes::Symbol::item, 0), number(origin));
  passes::enter_if(builder, builder.CreateICmpULT(item[axis], number(extent[axis])));
  if (axis == 2)
    item[1] = passes::enter_loop(builder, number(0), number(extent[1])).counter;
  std::vector<Value *> inner = item;
  Value *is_interior = builder.getTrue();
  for (unsigned dimension = axis == 0 ? 0 : 1; dimension <= axis; ++dimension) {
    inner[dimension] = builder.CreateSub(item[dimension], number(inset(dimension)));
    is_interior = builder.CreateAnd(
        builder.CreateICmpULT(inner[dimension], number(interior.stage.geometry.extent[dimension])),
        is_interior);
  }

  // With one dimension, a slice is one item, and its row has no other.
  const Uniform length = axis == 0 ? 1 : extent[0];
  const std::int64_t end = axis == 0 ? 0 : inset(0);
  const auto run = [&](const Stage &body, std::vector<Value *> indices, Value *first, Value *last) {
    const auto [counter, after] = passes::enter_loop(builder, first, last);
    if (axis != 0)
      indices[0] = counter;
    passes::inline_stage_at(builder, *body.function, indices);
    builder.SetInsertPoint(after);
  };
  if (edge > 0) {
    run(stage, item, number(0), builder.CreateSelect(is_interior, number(end), number(length)));
    passes::enter_if(builder, is_interior);
  }
  run(interior.stage, inner, number(0), number(length - 2 * end));
  if (end > 0)
    run(stage, item, number(length - end), number(length));
  return slice;
}

} // namespace kweld::jit
