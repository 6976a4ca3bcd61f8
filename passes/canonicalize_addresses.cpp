#include "passes/stage_passes.h"

#include "passes/vocabulary.h"

namespace kweld::passes {

using namespace llvm;

void canonicalize_addresses(Stage &stage, StageContext &context) {
  for (const Access &access : stage.accesses) {
    if (!access.has_canonical_address())
      continue;
    // At the top, equal addresses on different paths merge into one.
    Instruction &top = *stage.function->getEntryBlock().begin();
    IRBuilder<> builder(&top);
    // The literal goes last, so that the fields of one element share the rest.
    Affine element = access.offset;
    element.literal = 0;
    Value *start = builder.CreatePtrAdd(memory_variable(*top.getModule(), access.memory),
                                        emit_form(top, element, context.table));
    access.touch.pointer->set(builder.CreatePtrAdd(start, builder.getInt64(access.offset.literal)));
  }
}

} // namespace kweld::passes
