#include "passes/analysis/form_reader.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include <cmath>
#include <numeric>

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
    return Affine::of({Atom::Kind::opaque, 0, 0, value}, {unbounded, unbounded});
  ++depth_;
  Affine form = join_item_parts(read(value));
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
  if (!is_signed && bits < 32 && is_bare_item(form))
    return item_part(Atom::Kind::remainder, form.terms[0].atom.dimension, std::int64_t{1} << bits);
  const bool overflows = !form.has_opaque_term() && form.interval().high.is_defined();
  return opaque(value, is_signed, {unbounded, unbounded},
                overflows ? Atom::Kind::wrapped : Atom::Kind::opaque);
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
    if (difference.interval().high.is(0))
      return std::vector{difference * -1 + Affine::of(-1)};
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
    return divide(value, value->operands()[0], value->operands()[1], Division::unsigned_quotient);
  case scAddRecExpr: {
    const auto *recurrence = cast<SCEVAddRecExpr>(value);
    const Affine step = modular(recurrence->getStepRecurrence(evolution_));
    if (!step.is_uniform())
      return opaque(value);
    const Atom counter{Atom::Kind::counter, 0, 0, recurrence->getLoop()};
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
  const auto choose = kind == scSMaxExpr || kind == scUMaxExpr ? greatest : least;
  std::optional<Interval> bounds;
  bool all_uniform = true;
  for (const SCEV *operand : extremum.operands()) {
    const Affine form = exact(operand, is_signed);
    const Interval each = form.interval();
    bounds =
        bounds ? Interval{choose(bounds->low, each.low), choose(bounds->high, each.high)} : each;
    all_uniform = all_uniform && form.is_uniform();
  }
  return all_uniform ? Affine::of(bounds->low) : opaque(&extremum, is_signed, *bounds);
}

std::optional<Affine> FormReader::read_instruction(Instruction &instruction) {
  if (auto *call = dyn_cast<CallInst>(&instruction))
    return read_call(*call);
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const auto number = [&](unsigned index) { return evolution_.getSCEV(operand(index)); };
  const SCEV *whole = evolution_.getUnknown(&instruction);
  switch (const unsigned opcode = instruction.getOpcode()) {
  case Instruction::SDiv:
    return divide(whole, number(0), number(1), Division::quotient);
  case Instruction::SRem:
    return divide(whole, number(0), number(1), Division::remainder);
  case Instruction::AShr: {
    const auto *shift = dyn_cast<ConstantInt>(operand(1));
    if (!shift || shift->uge(62) || !proof_.assume(0 <= exact(number(0), true).interval().low))
      return std::nullopt;
    const SCEV *power = evolution_.getConstant(whole->getType(), 1ULL << shift->getZExtValue());
    return divide(whole, number(0), power, Division::unsigned_quotient);
  }
  case Instruction::FPToUI:
  case Instruction::FPToSI:
    if (const auto number = proof_.attempt([&] { return exact_float(operand(0), 0); }))
      return Affine::of(number->numerator / number->denominator);
    return std::nullopt;
  case Instruction::Freeze:
    return modular(number(0));
  case Instruction::ICmp:
    if (const auto condition = uniform_condition(&instruction))
      return Affine::of(condition->as_number());
    return std::nullopt;
  case Instruction::Select: {
    const auto condition = uniform_condition(operand(0));
    if (!condition)
      return std::nullopt;
    return modular(number(1)) * condition->as_number() +
           modular(number(2)) * (!*condition).as_number();
  }
  default:
    const auto op = bitwise_op(opcode);
    const auto left = op ? uniform(operand(0), true) : std::nullopt;
    const auto right = left ? uniform(operand(1), true) : std::nullopt;
    return right ? std::optional(Affine::of(Uniform::apply(*op, *left, *right))) : std::nullopt;
  }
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
    return item_part(use->symbol == Symbol::group_id ? Atom::Kind::quotient : Atom::Kind::remainder,
                     use->index, (*geometry_.local)[use->index]);
  }

  const StringRef name = builtin_name(call);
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

/// Arithmetic in floating point is that of fractions for as long as no step has to round.
std::optional<FormReader::Fraction> FormReader::exact_float(Value *value, unsigned depth) {
  constexpr std::int64_t significand = 1 << 24;
  constexpr unsigned max_depth = 8;
  if (depth == max_depth || !(value->getType()->isFloatTy() || value->getType()->isDoubleTy()))
    return std::nullopt;
  const auto exactly = [&](const Uniform &numerator, const Uniform &denominator) {
    const bool fits = proof_.assume(0 <= numerator && numerator <= significand &&
                                    1 <= denominator && significand % denominator == 0);
    return fits ? std::optional(Fraction{numerator, denominator}) : std::nullopt;
  };
  if (const auto *constant = dyn_cast<ConstantFP>(value)) {
    const double scaled = constant->getValue().convertToDouble() * significand;
    if (scaled != std::floor(scaled) || std::abs(scaled) > 0x1p48)
      return std::nullopt;
    const auto whole = static_cast<std::int64_t>(scaled);
    return exactly(whole / std::gcd(whole, significand),
                   significand / std::gcd(whole, significand));
  }
  if (isa<UIToFPInst, SIToFPInst>(value)) {
    const auto whole = uniform(cast<CastInst>(value)->getOperand(0), isa<SIToFPInst>(value));
    return whole ? exactly(*whole, 1) : std::nullopt;
  }
  const auto operand = [&](unsigned i) {
    return exact_float(cast<User>(value)->getOperand(i), depth + 1);
  };
  if (const auto *call = dyn_cast<CallInst>(value)) {
    const StringRef name = builtin_name(*call);
    const auto x = is_contained({"ceil", "floor", "trunc"}, name) ? operand(0) : std::nullopt;
    if (!x)
      return std::nullopt;
    return exactly(name == "ceil" ? divide_up(x->numerator, x->denominator)
                                  : x->numerator / x->denominator,
                   1);
  }
  const auto x = isa<BinaryOperator>(value) ? operand(0) : std::nullopt;
  const auto y = x ? operand(1) : std::nullopt;
  switch (y ? cast<Instruction>(value)->getOpcode() : 0) {
  case Instruction::FAdd:
    return exactly(x->numerator * y->denominator + y->numerator * x->denominator,
                   x->denominator * y->denominator);
  case Instruction::FMul:
    return exactly(x->numerator * y->numerator, x->denominator * y->denominator);
  case Instruction::FDiv:
    return exactly(x->numerator * y->denominator, x->denominator * y->numerator);
  default:
    return std::nullopt;
  }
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

Affine FormReader::divide(const SCEV *whole, const SCEV *left, const SCEV *right, Division kind) {
  const bool is_signed = kind != Division::unsigned_quotient;
  const bool remainder = kind == Division::remainder;
  const Affine dividend = exact(left, is_signed);
  const Affine divisor = exact(right, is_signed);
  const Uniform by = divisor.constant();
  if (!divisor.is_uniform() || !proof_.assume(1 <= by))
    return opaque(whole);
  if (dividend.is_uniform())
    return Affine::of(remainder ? dividend.constant() % by : dividend.constant() / by);
  if (by.is_constant() && !remainder)
    if (auto quotient = proof_.attempt([&] { return divide_evenly(dividend, by); }))
      return std::move(*quotient);
  if (is_bare_item(dividend))
    return item_part(remainder ? Atom::Kind::remainder : Atom::Kind::quotient,
                     dividend.terms[0].atom.dimension, by);
  const Interval range = dividend.interval();
  if (!remainder)
    return opaque(whole, is_signed, {range.low / by, range.high / by});
  return opaque(whole, true, intersect({least(range.low, 0), unbounded}, {1 - by, by - 1}));
}

std::optional<Affine> FormReader::divide_evenly(const Affine &dividend, const Uniform &divisor) {
  const auto divides = [&](const Uniform &value) { return proof_.assume(value % divisor == 0); };
  if (!divides(dividend.symbolic) || !divides(dividend.literal))
    return std::nullopt;
  Affine quotient =
      Affine::of(dividend.symbolic / divisor) + Affine::of(dividend.literal / divisor);
  for (const Term &term : dividend.terms) {
    if (!divides(term.scale))
      return std::nullopt;
    quotient.terms.push_back({term.atom, term.scale / divisor, term.range});
  }
  return quotient;
}

Affine FormReader::item_part(Atom::Kind kind, unsigned dimension, const Uniform &divisor) {
  const Atom part{kind, dimension, divisor};
  return Affine::of(part, scope_.range_of(part));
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
  const Atom atom{kind, is_signed ? 1U : 0U, 0, value};
  return Affine::of(atom, scope_.range_of(atom, intersect(bounds, {bound(low), bound(high)})));
}

/// Recognises `group * size + local` and `row * width + column` as the item itself.
Affine FormReader::join_item_parts(Affine form) {
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    const Term *quotient = form.find(Atom::Kind::quotient, dimension);
    if (!quotient)
      continue;
    const Uniform divisor = quotient->atom.divisor;
    form = split_item(form, dimension, divisor);
    for (Term &term : form.terms)
      if (term.atom.names_item())
        term.range = scope_.range_of(term.atom);
    quotient = form.find({Atom::Kind::quotient, dimension, divisor});
    const Term *remainder = form.find({Atom::Kind::remainder, dimension, divisor});
    if (!quotient || !remainder)
      continue;
    // Joining would forget what a condition says about either part.
    const bool is_narrowed = any_of(scope_.narrowed(), [&](const auto &entry) {
      return entry.first == quotient->atom || entry.first == remainder->atom;
    });
    if (proof_.assume_case(quotient->scale == 0)) {
      form = form.without(quotient->atom);
    } else if (!is_narrowed && proof_.assume(quotient->scale == remainder->scale * divisor)) {
      const Atom item = item_atom(dimension);
      form = form.without(quotient->atom).without(remainder->atom) +
             Affine::of(item, scope_.range_of(item)) * remainder->scale;
    }
  }
  return form;
}

bool FormReader::is_bare_item(const Affine &form) {
  return form.terms.size() == 1 && form.only_items() && form.terms[0].scale.is(1) &&
         proof_.assume(form.constant() == 0);
}

bool FormReader::fits(const Affine &form, unsigned bits, bool is_signed) {
  const Interval range = form.interval();
  const Interval type = type_range(bits, is_signed);
  return proof_.assume(type.low <= range.low && range.high <= type.high);
}

} // namespace kweld::passes
