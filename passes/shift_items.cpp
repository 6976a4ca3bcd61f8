#include "passes/stage_passes.h"

#include "passes/vocabulary.h"

namespace kweld::passes {

using namespace llvm;

Stage shift_items(const Stage &stage, const Box &shift, StageContext &context) {
  Stage shifted{create_stage(*stage.function->getParent())};
  Instruction &end = *shifted.function->getEntryBlock().getTerminator();
  IRBuilder<> builder(&end);
  std::vector<Value *> item;
  Value *inside = builder.getTrue();
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    shifted.geometry.extent[dimension] = stage.geometry.extent[dimension] + shift[dimension];
    Value *own = emit(builder, Symbol::item, dimension);
    Value *first = emit_form(end, Affine::of(shift[dimension]), context.table);
    item.push_back(builder.CreateSub(own, first));
    inside = builder.CreateAnd(builder.CreateICmpUGE(own, first), inside);
  }
  enter_if(builder, inside);
  inline_stage_at(builder, *stage.function, item);
  return shifted;
}

} // namespace kweld::passes
