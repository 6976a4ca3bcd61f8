#include "passes/delegated_sums.h"

#include "passes/arithmetic.h"
#include "passes/builtins.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::array<StringLiteral, 3> summand_names{"value", "product", "negated"};

SumSide take_apart(Value *side, SmallVectorImpl<Value *> &operands) {
  using namespace PatternMatch;
  Value *a = nullptr;
  Value *b = nullptr;
  const auto product = m_OneUse(m_FMul(m_Value(a), m_Value(b)));
  const bool is_negated = isa<UnaryOperator>(side) && side->hasOneUse();
  if (!match(is_negated ? cast<User>(side)->getOperand(0) : side, product)) {
    operands.push_back(side);
    return SumSide::value;
  }
  operands.append({a, b});
  return is_negated ? SumSide::negated : SumSide::product;
}

Value *call_sum(IRBuilder<> &builder, SumShape shape, ArrayRef<Value *> operands) {
  const std::string name =
      ("__kweld_" + summand_names[static_cast<int>(shape.left)] +
       (shape.subtracts ? "_minus_" : "_plus_") + summand_names[static_cast<int>(shape.right)])
          .str();
  return call_on_floats(builder, name, operands);
}

Value *delegate_sum(Instruction &sum, IRBuilder<> &builder) {
  const bool subtracts = sum.getOpcode() == Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != Instruction::FAdd) || !sum.hasAllowContract())
    return nullptr;
  SmallVector<Value *> operands;
  const SumSide left = take_apart(sum.getOperand(0), operands);
  const SumSide right = take_apart(sum.getOperand(1), operands);
  return operands.size() == 2 ? nullptr : call_sum(builder, {left, subtracts, right}, operands);
}

} // namespace

void delegate_sums(Function &function) {
  rewrite_arithmetic(function, delegate_sum);
  for (BasicBlock &block : function)
    for (Instruction &instruction : make_early_inc_range(reverse(block)))
      if (isa<BinaryOperator, UnaryOperator>(instruction) && instruction.use_empty())
        instruction.eraseFromParent();
  forbid_contraction(function);
}

Value *delegate_multiply_add(Instruction &instruction, IRBuilder<> &builder) {
  auto *call = dyn_cast<CallInst>(&instruction);
  if (!call || call->getIntrinsicID() != Intrinsic::fmuladd)
    return nullptr;
  return call_sum(builder, {SumSide::product}, SmallVector<Value *>(call->args()));
}

std::optional<SumShape> shape_of_sum(const CallBase &call) {
  StringRef name = builtin_name(call);
  if (!name.consume_front("__kweld_"))
    return std::nullopt;
  const auto *left = find(summand_names, name.split('_').first);
  const auto *right = find(summand_names, name.rsplit('_').second);
  if (left == summand_names.end() || right == summand_names.end())
    return std::nullopt;
  return SumShape{static_cast<SumSide>(left - summand_names.begin()), name.contains("_minus_"),
                  static_cast<SumSide>(right - summand_names.begin())};
}

SmallVector<unsigned, 2> products_of(SumShape shape) {
  SmallVector<unsigned, 2> firsts;
  if (shape.left != SumSide::value)
    firsts.push_back(0);
  if (shape.right != SumSide::value)
    firsts.push_back(firsts.empty() ? 1 : 2);
  return firsts;
}

} // namespace kweld::passes
