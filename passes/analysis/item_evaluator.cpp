#include "passes/analysis/item_evaluator.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/ConstantFold.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The built-ins that indices are made of.
Constant *fold_integer_builtin(const CallBase &call, ArrayRef<Constant *> operands) {
  const DataLayout &layout = call.getDataLayout();
  const BuiltinName builtin = builtin_of(call);
  const auto apply = [&](unsigned opcode, Constant *left, Constant *right) {
    return left ? ConstantFoldBinaryOpOperands(opcode, left, right, layout) : nullptr;
  };
  const auto extreme = [&](bool larger, Constant *left, Constant *right) -> Constant * {
    const auto less = builtin.is_signed() ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT;
    Constant *test = left ? ConstantFoldCompareInstOperands(less, left, right, layout) : nullptr;
    return test ? ConstantFoldSelectInstruction(test, larger ? right : left, larger ? left : right)
                : nullptr;
  };
  if (builtin.name == "mul24")
    return apply(Instruction::Mul, operands[0], operands[1]);
  if (builtin.name == "mad24")
    return apply(Instruction::Add, apply(Instruction::Mul, operands[0], operands[1]), operands[2]);
  if (builtin.name == "min" || builtin.name == "max")
    return extreme(builtin.name == "max", operands[0], operands[1]);
  if (builtin.name == "clamp")
    return extreme(false, extreme(true, operands[0], operands[1]), operands[2]);
  if (builtin.name == "abs" && builtin.is_signed())
    return extreme(true,
                   apply(Instruction::Sub, Constant::getNullValue(call.getType()), operands[0]),
                   operands[0]);
  return nullptr;
}

} // namespace

ItemEvaluator::ItemEvaluator(const Geometry &geometry, FormulaTable &table, Proof &proof)
    : table_(table), proof_(proof) {
  for (unsigned dimension = 0; geometry.local && dimension < 3; ++dimension)
    group_size_[dimension] =
        std::max<std::int64_t>(proof.fix((*geometry.local)[dimension]).value_or(1), 1);
}

void ItemEvaluator::start(const Point &item) {
  item_ = item;
  started_ = ++steps_;
}

void ItemEvaluator::enter(const BasicBlock &block, const BasicBlock *from) {
  SmallVector<std::pair<const PHINode *, Constant *>> incoming;
  for (const PHINode &phi : block.phis())
    incoming.emplace_back(&phi, from ? fold(phi.getIncomingValueForBlock(from)) : nullptr);
  entered_[&block] = ++steps_;
  for (const auto &[phi, value] : incoming)
    folded_[phi] = {value, steps_};
}

Constant *ItemEvaluator::fold(Value *value) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction)
    return dyn_cast<Constant>(value);
  if (const Folded known = folded_.lookup(value);
      known.step >= std::max(started_, entered_.lookup(instruction->getParent())))
    return known.value;
  folded_[value] = {nullptr, ++steps_};
  Constant *result = compute(*instruction);
  return folded_[value].value = result;
}

Constant *ItemEvaluator::compute(Instruction &instruction) {
  if (isa<PHINode, AllocaInst>(instruction))
    return nullptr;
  if (symbol_of(&instruction))
    return instruction.getType()->isIntegerTy() ? value_of_symbol(instruction) : nullptr;
  SmallVector<Constant *> operands;
  for (Value *operand : instruction.operands())
    if (!operands.emplace_back(fold(operand)))
      return nullptr;
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call || call->getIntrinsicID() != Intrinsic::not_intrinsic)
    return ConstantFoldInstOperands(&instruction, operands, instruction.getDataLayout());
  const auto has_result_type = [&](const Use &each) { return each->getType() == call->getType(); };
  return builtin_kind(*call) == BuiltinKind::pure && call->getType()->isIntOrIntVectorTy() &&
                 all_of(call->args(), has_result_type)
             ? fold_integer_builtin(*call, operands)
             : nullptr;
}

Constant *ItemEvaluator::value_of_symbol(const Instruction &call) {
  const auto [symbol, index] = *symbol_of(&call);
  const auto constant = [&](std::int64_t number) {
    return ConstantInt::getSigned(call.getType(), number);
  };
  if (symbol == Symbol::item)
    return constant(item_[index]);
  if (symbol == Symbol::group_id)
    return constant(item_[index] / group_size_[index]);
  if (symbol == Symbol::local_id)
    return constant(item_[index] % group_size_[index]);
  Constant *&known = uniforms_[&call];
  if (!known)
    known = constant(proof_
                         .fix(symbol == Symbol::value
                                  ? table_.load(index, call.getType()->getIntegerBitWidth() / 8)
                                  : table_.at(index))
                         .value_or(undefined_number));
  return known;
}

std::optional<std::int64_t> ItemEvaluator::offset_of(const Access &access) {
  const DataLayout &layout = access.touch.instruction().getDataLayout();
  const Constant *pointer = fold(access.touch.pointer->get());
  APInt offset(64, 0);
  if (!pointer ||
      memory_of(pointer->stripAndAccumulateConstantOffsets(layout, offset, true)) != access.memory)
    return std::nullopt;
  return offset.getSExtValue();
}

} // namespace kweld::passes
