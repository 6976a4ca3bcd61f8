#include "passes/passes.h"

#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

void narrow_increments(Function &function) {
  using namespace PatternMatch;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    BinaryOperator *sum = nullptr;
    if (!match(&instruction, m_Trunc(m_BinOp(sum))) ||
        (sum->getOpcode() != Instruction::Add && sum->getOpcode() != Instruction::Sub))
      continue;
    IRBuilder<> builder(&instruction);
    const auto narrow = [&](Value *operand) {
      Value *source = nullptr;
      const bool widened = match(operand, m_ZExtOrSExt(m_Value(source))) &&
                           source->getType() == instruction.getType();
      return widened ? source : builder.CreateTrunc(operand, instruction.getType());
    };
    Value *left = narrow(sum->getOperand(0));
    replace_and_erase(&instruction,
                      builder.CreateBinOp(sum->getOpcode(), left, narrow(sum->getOperand(1))));
  }
}

} // namespace kweld::passes
