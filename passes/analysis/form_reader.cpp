#include "passes/analysis/form_reader.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr unsigned max_expression_depth = 64;

unsigned bits_of(const SCEV *value) { return value->getType()->getScalarSizeInBits(); }

Interval type_range(unsigned bits, bool is_signed) {
  constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  const std::int64_t high = largest >> (64 - std::min(is_signed ? bits : bits + 1, 64U));
  return {is_signed ? std::max(-high - 1, -largest) : 0, high};
}

/// The operands of a minimum or maximum of the given kind, or else the value alone.
ArrayRef<const SCEV *> operands_if(const SCEV *const &value, SCEVTypes kind) {
  return value->getSCEVType() == kind ? value->operands() : ArrayRef(value);
}

std::optional<FormulaOp> bitwise_op(unsigned opcode) {
  switch (opcode) {
  case Instruction::And:
    return FormulaOp::bit_and;
  case Instruction::Or:
    return FormulaOp::bit_or;
  case Instruction::Xor:
    return FormulaOp::bit_xor;
  default:
    return std::nullopt;
  }
}

} // namespace

Affine FormReader::modular(const SCEV *value) {
  if (const auto found = known_.find(value); found != known_.end())
    return found->second;
  if (depth_ == max_expression_depth || bits_of(value) > 64 || !value->getType()->isIntegerTy())
    return Affine::of({Atom::Kind::opaque, 0, value}, {unbounded, unbounded});
  ++depth_;
  Affine form = join_parts(read(value));
  --depth_;
  return known_[value] = std::move(form);
}

Affine FormReader::exact(const SCEV *value, bool is_signed) {
  const unsigned bits = bits_of(value);
  Affine form = modular(value);
  if (bits == 0 || bits > 64)
    return form;
  if (form.is_uniform()) {
    const Uniform wrapped = wrap(form.constant(), bits, is_signed);
    return wrapped.is_defined() ? Affine::of(wrapped) : opaque(value, is_signed);
  }
  if (nothing_wraps_ || fits(form, bits, is_signed))
    return form;
  const bool is_type = bits >= 8 && isPowerOf2_32(bits);
  const bool overflows = is_type && !form.has_opaque_term() && form.interval().high.is_defined();
  Affine unknown = opaque(value, is_signed, {unbounded, unbounded},
                          overflows ? Atom::Kind::wrapped : Atom::Kind::opaque);
  // This is how ScalarEvolution writes a mask.
  if (!is_signed && bits < 32)
    return low_bits(form, std::int64_t{1} << bits, std::move(unknown));
  return unknown;
}

std::optional<std::vector<Affine>> FormReader::facts(const ICmpInst &comparison, bool outcome) {
  Type *type = comparison.getOperand(0)->getType();
  if (!type->isIntegerTy() || type->getIntegerBitWidth() > 64)
    return std::nullopt;
  auto predicate = outcome ? comparison.getPredicate() : comparison.getInversePredicate();
  const SCEV *small = evolution_.getSCEV(comparison.getOperand(0));
  const SCEV *large = evolution_.getSCEV(comparison.getOperand(1));
  if (ICmpInst::isEquality(predicate)) {
    const Affine difference = exact(large, true) - exact(small, true);
    if (predicate == ICmpInst::ICMP_EQ)
      return std::vector{difference, difference * -1};
    // Not to be at one end of a range is to lie beside it.
    for (const Affine &rest : {difference * -1, difference})
      if (rest.interval().low.is(0) ||
          (rest.only_items() && !rest.is_uniform() && proof_.assume_case(rest.interval().low == 0)))
        return std::vector{rest + Affine::of(-1)};
    return std::nullopt;
  }
  if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate)) {
    std::swap(small, large);
    predicate = ICmpInst::getSwappedPredicate(predicate);
  }
  const bool is_signed = ICmpInst::isSigned(predicate);
  const Affine margin = Affine::of(ICmpInst::isLT(predicate) ? 1 : 0);
  std::vector<Affine> facts;
  for (const SCEV *above : operands_if(large, is_signed ? scSMinExpr : scUMinExpr))
    for (const SCEV *below : operands_if(small, is_signed ? scSMaxExpr : scUMaxExpr))
      facts.push_back(exact(above, is_signed) - exact(below, is_signed) - margin);
  return facts;
}

Affine FormReader::read(const SCEV *value) {
  switch (value->getSCEVType()) {
  case scConstant:
    return Affine::of(cast<SCEVConstant>(value)->getAPInt().getSExtValue());
  case scTruncate:
    return modular(value->operands()[0]);
  case scZeroExtend:
  case scSignExtend:
    return exact(value->operands()[0], value->getSCEVType() == scSignExtend);
  case scAddExpr: {
    Affine sum;
    for (const SCEV *operand : value->operands())
      sum = sum + modular(operand);
    return sum;
  }
  case scMulExpr:
    return read_product(*cast<SCEVNAryExpr>(value));
  case scUDivExpr:
    return divide(value, value->operands()[0], value->operands()[1], Part::unsigned_quotient);
  case scAddRecExpr: {
    const auto *recurrence = cast<SCEVAddRecExpr>(value);
    const Affine step = modular(recurrence->getStepRecurrence(evolution_));
    if (!step.is_uniform())
      return opaque(value);
    const Atom counter{Atom::Kind::counter, 0, recurrence->getLoop()};
    return modular(recurrence->getStart()) +
           Affine::of(counter, scope_.range_of(counter, {0, unbounded})) * step.constant();
  }
  case scSMaxExpr:
  case scUMaxExpr:
  case scSMinExpr:
  case scUMinExpr:
    return read_extremum(*cast<SCEVMinMaxExpr>(value));
  case scUnknown:
    if (auto *instruction = dyn_cast<Instruction>(cast<SCEVUnknown>(value)->getValue()))
      if (auto form = read_instruction(*instruction))
        return std::move(*form);
    return opaque(value);
  default:
    return opaque(value);
  }
}

Affine FormReader::read_product(const SCEVNAryExpr &product) {
  Affine result = Affine::of(1);
  for (const SCEV *operand : product.operands()) {
    const Affine factor = modular(operand);
    if (!result.is_uniform() && !factor.is_uniform())
      return opaque(&product);
    result = factor.is_uniform() ? result * factor.constant() : factor * result.constant();
  }
  return result;
}

Affine FormReader::read_extremum(const SCEVMinMaxExpr &extremum) {
  const SCEVTypes kind = extremum.getSCEVType();
  const bool is_signed = kind == scSMaxExpr || kind == scSMinExpr;
  const bool is_maximum = kind == scSMaxExpr || kind == scUMaxExpr;
  const auto choose = is_maximum ? greatest : least;
  std::vector<Affine> forms;
  std::optional<Interval> bounds;
  for (const SCEV *operand : extremum.operands()) {
    const Interval each = forms.emplace_back(exact(operand, is_signed)).interval();
    bounds =
        bounds ? Interval{choose(bounds->low, each.low), choose(bounds->high, each.high)} : each;
  }
  if (all_of(forms, std::mem_fn(&Affine::is_uniform)))
    return Affine::of(bounds->low);
  for (const Affine &form : forms) {
    const auto yields = [&](const Affine &other) {
      return &other == &form || is_never_negative(is_maximum ? form - other : other - form);
    };
    if (proof_.attempt([&] { return all_of(forms, yields); }))
      return form;
  }
  return opaque(&extremum, is_signed, *bounds);
}

std::optional<Affine> FormReader::read_instruction(Instruction &instruction) {
  if (auto *call = dyn_cast<CallInst>(&instruction))
    return read_call(*call);
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const auto number = [&](unsigned index) { return evolution_.getSCEV(operand(index)); };
  const SCEV *whole = evolution_.getUnknown(&instruction);
  switch (const unsigned opcode = instruction.getOpcode()) {
  case Instruction::SDiv:
    return divide(whole, number(0), number(1), Part::quotient);
  case Instruction::SRem:
    return divide(whole, number(0), number(1), Part::remainder);
  case Instruction::AShr: {
    const auto *shift = dyn_cast<ConstantInt>(operand(1));
    if (!shift || shift->uge(62) || !proof_.assume(0 <= exact(number(0), true).interval().low))
      return std::nullopt;
    const SCEV *power = evolution_.getConstant(whole->getType(), 1ULL << shift->getZExtValue());
    return divide(whole, number(0), power, Part::unsigned_quotient);
  }
  case Instruction::FPToUI:
  case Instruction::FPToSI:
    if (const auto number =
            proof_.attempt([&] { return FormReader(*this).exact_float(operand(0), 0); }))
      return Affine::of(number->numerator / number->denominator);
    return std::nullopt;
  case Instruction::PHI:
    return read_phi(cast<PHINode>(instruction));
  case Instruction::Freeze:
    return modular(number(0));
  case Instruction::ICmp:
    if (const auto condition = uniform_condition(&instruction))
      return Affine::of(condition->as_number());
    return std::nullopt;
  case Instruction::Select: {
    const auto condition = uniform_condition(operand(0));
    if (!condition) {
      const auto outcome = outcome_of(operand(0));
      return outcome ? std::optional(modular(number(*outcome ? 1 : 2))) : std::nullopt;
    }
    return modular(number(1)) * condition->as_number() +
           modular(number(2)) * (!*condition).as_number();
  }
  default:
    const auto op = bitwise_op(opcode);
    return op ? read_bitwise(instruction, *op) : std::nullopt;
  }
}

std::optional<Affine> FormReader::read_bitwise(Instruction &instruction, FormulaOp op) {
  Value *first = instruction.getOperand(0);
  Value *second = instruction.getOperand(1);
  const auto left = uniform(first, true);
  const auto right = uniform(second, true);
  if (left && right)
    return Affine::of(Uniform::apply(op, *left, *right));
  if (op == FormulaOp::bit_and) {
    const auto mask = left ? left : right;
    if (!mask || !proof_.assume_case(0 <= *mask && Uniform::apply(op, *mask, *mask + 1) == 0))
      return std::nullopt;
    return low_bits(modular(evolution_.getSCEV(left ? second : first)), *mask + 1,
                    opaque(evolution_.getUnknown(&instruction)));
  }
  // Fields that do not overlap add up.
  for (const auto &[high, low] : {std::pair(first, second), std::pair(second, first)}) {
    const unsigned zeros = std::min(evolution_.getMinTrailingZeros(evolution_.getSCEV(high)), 62U);
    if (zeros == 0)
      continue;
    const Affine field = exact(evolution_.getSCEV(low), false);
    if (is_never_negative(Affine::of((std::int64_t{1} << zeros) - 1) - field))
      return modular(evolution_.getSCEV(high)) + field;
  }
  return std::nullopt;
}

std::optional<Affine> FormReader::read_call(CallInst &call) {
  if (const auto use = symbol_of(&call)) {
    if (use->symbol == Symbol::value)
      return Affine::of(table_.load(use->index, call.getType()->getIntegerBitWidth() / 8));
    if (use->symbol == Symbol::formula)
      return Affine::of(table_.at(use->index));
    if (use->symbol == Symbol::item)
      return Affine::of(item_atom(use->index), scope_.range_of(item_atom(use->index)));
    if (!geometry_.local)
      return std::nullopt;
    const Uniform &size = (*geometry_.local)[use->index];
    const Atom id = use->symbol == Symbol::group_id ? digit_atom(use->index, size)
                                                    : digit_atom(use->index, 1, size);
    return id.limit.is(1) ? Affine() : Affine::of(id, scope_.range_of(id));
  }

  const StringRef name = builtin_name(call);
  if (name == "abs") {
    const Affine number =
        exact(evolution_.getSCEV(call.getArgOperand(0)), builtin_of(call).is_signed());
    for (const Affine &magnitude : {number, number * -1})
      if (is_never_negative(magnitude))
        return magnitude;
  }
  if (name != "mul24" && name != "mad24")
    return std::nullopt;
  const bool is_signed = builtin_of(call).is_signed();
  Affine left = exact(evolution_.getSCEV(call.getArgOperand(0)), is_signed);
  Affine right = exact(evolution_.getSCEV(call.getArgOperand(1)), is_signed);
  if (!right.is_uniform())
    std::swap(left, right);
  if (!right.is_uniform() || !fits(left, 24, is_signed) || !fits(right, 24, is_signed))
    return std::nullopt;
  const Affine product = left * right.constant();
  return name == "mul24" ? product : product + modular(evolution_.getSCEV(call.getArgOperand(2)));
}

std::optional<Uniform> FormReader::uniform(Value *value, bool is_signed) {
  if (!value->getType()->isIntegerTy())
    return std::nullopt;
  const Affine form = exact(evolution_.getSCEV(value), is_signed);
  return form.is_uniform() ? std::optional(form.constant()) : std::nullopt;
}

std::optional<Condition> FormReader::uniform_condition(Value *condition) {
  const auto *comparison = dyn_cast<ICmpInst>(condition);
  if (!comparison)
    return std::nullopt;
  const bool is_signed = !comparison->isUnsigned();
  auto left = uniform(comparison->getOperand(0), is_signed);
  auto right = left ? uniform(comparison->getOperand(1), is_signed) : std::nullopt;
  if (!right)
    return std::nullopt;
  const auto predicate = comparison->getPredicate();
  if (comparison->isEquality())
    return predicate == ICmpInst::ICMP_EQ ? *left == *right : !(*left == *right);
  if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate))
    std::swap(left, right);
  return ICmpInst::isStrictPredicate(predicate) ? !(*right <= *left) : *left <= *right;
}

/// How the condition comes out, if that is the same throughout the scope.
std::optional<bool> FormReader::outcome_of(Value *condition) {
  using namespace PatternMatch;
  Value *left = nullptr;
  Value *right = nullptr;
  const bool is_or = match(condition, m_LogicalOr(m_Value(left), m_Value(right)));
  if (depth_ < max_expression_depth &&
      (is_or || match(condition, m_LogicalAnd(m_Value(left), m_Value(right))))) {
    ++depth_;
    const auto first = outcome_of(left);
    const auto both = first == !is_or ? outcome_of(right) : first;
    --depth_;
    return both;
  }
  if (const auto *comparison = dyn_cast<ICmpInst>(condition))
    for (const bool outcome : {true, false})
      if (const auto needed = facts(*comparison, outcome); needed && proof_.attempt([&] {
            return all_of(*needed, [&](const Affine &fact) { return is_never_negative(fact); });
          }))
        return outcome;
  // Two values differ if one is always the smaller.
  if (const auto *test = dyn_cast<ICmpInst>(condition); test && test->isEquality())
    for (const Affine &margin :
         facts(*test, test->isTrueWhenEqual()).value_or(std::vector<Affine>()))
      if (is_never_negative(margin + Affine::of(-1)))
        return !test->isTrueWhenEqual();
  return std::nullopt;
}

bool FormReader::is_never_negative(const Affine &form) {
  // The atoms' bounds do not hold all that a fact about several of them says.
  const auto follows_from = [&](const Affine &fact) {
    return fact.terms.size() > 1 && has_same_atoms(fact, form) &&
           proof_.assume_case(0 <= (form - fact).interval().low);
  };
  return proof_.assume_case(0 <= form.interval().low) || any_of(scope_.facts(), follows_from);
}

Affine FormReader::opaque(const SCEV *value, bool is_signed, Interval bounds, Atom::Kind kind) {
  const ConstantRange known =
      is_signed ? evolution_.getSignedRange(value) : evolution_.getUnsignedRange(value);
  const APInt low = is_signed ? known.getSignedMin() : known.getUnsignedMin();
  const APInt high = is_signed ? known.getSignedMax() : known.getUnsignedMax();
  const auto bound = [&](const APInt &limit) -> Uniform {
    if (is_signed)
      return limit.getSExtValue();
    return limit.isIntN(63) ? static_cast<std::int64_t>(limit.getZExtValue()) : unbounded;
  };
  const Atom atom{kind, is_signed ? 1U : 0U, value};
  return Affine::of(atom, scope_.range_of(atom, intersect(bounds, {bound(low), bound(high)})));
}

bool FormReader::fits(const Affine &form, unsigned bits, bool is_signed) {
  const Interval range = form.interval();
  const Interval type = type_range(bits, is_signed);
  return proof_.assume(type.low <= range.low && range.high <= type.high);
}

} // namespace kweld::passes
