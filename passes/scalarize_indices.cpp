#include "passes/scalarize_indices.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr unsigned max_lane_depth = 12;

/// The same for a built-in that bounds integers or converts them. Null for any other.
Value *scalar_lane_of_call(IRBuilderBase &builder, CallInst &call, unsigned lane, unsigned depth) {
  const BuiltinName builtin = builtin_of(call);
  if (builtin_kind(call) != BuiltinKind::pure || call.arg_empty() ||
      !call.getArgOperand(0)->getType()->isIntOrIntVectorTy())
    return nullptr;
  const auto operand = [&](unsigned index) {
    return scalar_lane(builder, call.getArgOperand(index), lane, depth + 1);
  };
  Type *type = call.getType()->getScalarType();
  const bool is_signed = builtin.is_signed();
  if (builtin.name.starts_with("convert_") && builtin.name.count('_') == 1)
    return builder.CreateCast(
        CastInst::getCastOpcode(call.getArgOperand(0), is_signed, call.getType(), true), operand(0),
        type);
  if (!is_contained({"min", "max", "clamp"}, builtin.name))
    return nullptr;
  const auto least = is_signed ? Intrinsic::smin : Intrinsic::umin;
  const auto greatest = is_signed ? Intrinsic::smax : Intrinsic::umax;
  Value *first = operand(0);
  Value *bounded =
      builder.CreateBinaryIntrinsic(builtin.name == "min" ? least : greatest, first, operand(1));
  return builtin.name == "clamp" ? builder.CreateBinaryIntrinsic(least, bounded, operand(2))
                                 : bounded;
}

/// Turns `any` or `all` of a comparison into the tests that a scalar kernel would have.
void spell_out_test(CallInst &call) {
  using namespace PatternMatch;
  const StringRef name = builtin_name(call);
  Value *test = nullptr;
  if ((name != "any" && name != "all") || builtin_kind(call) != BuiltinKind::pure ||
      !match(call.getArgOperand(0), m_SExt(m_Value(test))) || !isa<ICmpInst>(test) ||
      lanes_of(test->getType()) > 4)
    return;
  IRBuilder<> builder(&call);
  Value *outcome = scalar_lane(builder, test, 0);
  for (unsigned lane = 1; lane < lanes_of(test->getType()); ++lane)
    outcome = builder.CreateBinOp(name == "any" ? Instruction::Or : Instruction::And, outcome,
                                  scalar_lane(builder, test, lane));
  replace_and_erase(&call, builder.CreateZExt(outcome, call.getType()));
}

} // namespace

Value *scalar_lane(IRBuilderBase &builder, Value *vector, unsigned lane, unsigned depth) {
  if (!vector->getType()->isVectorTy())
    return vector;
  if (Value *known = findScalarElement(vector, lane))
    return known;
  auto *made = depth < max_lane_depth ? dyn_cast<Instruction>(vector) : nullptr;
  const auto operand = [&](unsigned index) {
    return scalar_lane(builder, made->getOperand(index), lane, depth + 1);
  };
  if (isa_and_nonnull<BinaryOperator>(made) &&
      (made->getType()->isIntOrIntVectorTy() || made->getOpcode() == Instruction::FAdd)) {
    Value *left = operand(0);
    return builder.CreateBinOp(cast<BinaryOperator>(made)->getOpcode(), left, operand(1));
  }
  if (auto *test = dyn_cast_or_null<ICmpInst>(made)) {
    Value *left = operand(0);
    return builder.CreateICmp(test->getPredicate(), left, operand(1));
  }
  if (isa_and_nonnull<SExtInst, ZExtInst, TruncInst>(made))
    return builder.CreateCast(cast<CastInst>(made)->getOpcode(), operand(0),
                              made->getType()->getScalarType());
  if (isa_and_nonnull<SelectInst>(made) && made->getType()->isIntOrIntVectorTy()) {
    Value *condition = operand(0);
    Value *chosen = operand(1);
    return builder.CreateSelect(condition, chosen, operand(2));
  }
  if (auto *insertion = dyn_cast_or_null<InsertElementInst>(made);
      insertion && isa<ConstantInt>(insertion->getOperand(2)))
    return operand(0);
  if (auto *shuffle = dyn_cast_or_null<ShuffleVectorInst>(made);
      shuffle && shuffle->getMaskValue(lane) >= 0) {
    const unsigned width = lanes_of(shuffle->getOperand(0)->getType());
    const unsigned source = shuffle->getMaskValue(lane);
    return scalar_lane(builder, shuffle->getOperand(source / width), source % width, depth + 1);
  }
  if (auto *call = dyn_cast_or_null<CallInst>(made))
    if (Value *scalar = scalar_lane_of_call(builder, *call, lane, depth))
      return scalar;
  return builder.CreateExtractElement(vector, lane);
}

void scalarize_indices(Function &kernel) {
  for (Instruction &instruction : make_early_inc_range(instructions(kernel)))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      spell_out_test(*call);
  SetVector<Instruction *> sources;
  for (Instruction &instruction : instructions(kernel))
    if (isa<GetElementPtrInst, BranchInst>(instruction))
      sources.insert(&instruction);
  for (std::size_t next = 0; next < sources.size(); ++next)
    for (Value *operand : sources[next]->operand_values())
      if (auto *made = dyn_cast<Instruction>(operand); made && made->getType()->isIntegerTy())
        sources.insert(made);
  for (Instruction *source : sources)
    if (auto *taken = dyn_cast<ExtractElementInst>(source))
      if (const auto *lane = dyn_cast<ConstantInt>(taken->getIndexOperand());
          lane && lane->getZExtValue() < lanes_of(taken->getVectorOperandType())) {
        IRBuilder<> builder(taken);
        replace_and_erase(taken,
                          scalar_lane(builder, taken->getVectorOperand(), lane->getZExtValue()));
      }
}

} // namespace kweld::passes
