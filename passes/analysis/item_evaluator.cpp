#include "passes/analysis/item_evaluator.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ConstantFolding.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::pair<StringLiteral, RoundingMode> roundings[] = {
    {"floor", RoundingMode::TowardNegative},    {"_rtn", RoundingMode::TowardNegative},
    {"ceil", RoundingMode::TowardPositive},     {"_rtp", RoundingMode::TowardPositive},
    {"rint", RoundingMode::NearestTiesToEven},  {"_rte", RoundingMode::NearestTiesToEven},
    {"round", RoundingMode::NearestTiesToAway}, {"trunc", RoundingMode::TowardZero}};

/// One lane of the built-ins that indices are made of. Null for any other.
Value *fold_lane(const BuiltinName &builtin, Type *type, SmallVector<Value *> operands) {
  IRBuilder<> folder(type->getContext());
  const StringRef name = builtin.name;
  const bool is_float = operands[0]->getType()->isFloatingPointTy();
  const auto extreme = [&](bool larger, Value *left, Value *right) {
    const auto less = is_float              ? CmpInst::FCMP_OLT
                      : builtin.is_signed() ? CmpInst::ICMP_SLT
                                            : CmpInst::ICMP_ULT;
    return folder.CreateSelect(folder.CreateCmp(less, left, right), larger ? right : left,
                               larger ? left : right);
  };
  for (const auto &[ending, mode] : roundings)
    if (is_float && name.ends_with(ending)) {
      APFloat number = cast<ConstantFP>(operands[0])->getValue();
      number.roundToIntegral(mode);
      operands[0] = ConstantFP::get(type->getContext(), number);
      if (name == ending)
        return operands[0];
    }
  if (name.starts_with("convert_") && !name.contains("_sat") &&
      !(is_float && type->isFloatingPointTy()))
    return folder.CreateCast(CastInst::getCastOpcode(operands[0], builtin.is_signed(), type,
                                                     !name.starts_with("convert_u")),
                             operands[0], type);
  if (name == "mul24")
    return folder.CreateMul(operands[0], operands[1]);
  if (name == "mad24")
    return folder.CreateAdd(folder.CreateMul(operands[0], operands[1]), operands[2]);
  if (name == "min" || name == "max" || name == "fmin" || name == "fmax")
    return extreme(name.ends_with("max"), operands[0], operands[1]);
  if (name == "clamp")
    return extreme(false, extreme(true, operands[0], operands[1]), operands[2]);
  if (name == "abs" && builtin.is_signed())
    return extreme(true, folder.CreateNeg(operands[0]), operands[0]);
  return nullptr;
}

Constant *fold_builtin(const CallBase &call, ArrayRef<Constant *> operands) {
  SmallVector<Constant *> lanes;
  for (unsigned lane = 0; lane < lanes_of(call.getType()); ++lane) {
    SmallVector<Value *> scalars;
    for (Constant *operand : operands)
      if (!isa_and_nonnull<ConstantInt, ConstantFP>(scalars.emplace_back(
              operand->getType()->isVectorTy() ? operand->getAggregateElement(lane) : operand)))
        return nullptr;
    if (!lanes.emplace_back(cast_or_null<Constant>(
            fold_lane(builtin_of(call), call.getType()->getScalarType(), scalars))))
      return nullptr;
  }
  return call.getType()->isVectorTy() ? ConstantVector::get(lanes) : lanes[0];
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
  return builtin_kind(*call) == BuiltinKind::pure && !call->arg_empty()
             ? fold_builtin(*call, ArrayRef(operands).drop_back())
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
