#include "passes/analysis/form_reader.h"

#include "passes/builtins.h"

#include <cmath>
#include <numeric>

namespace kweld::passes {

using namespace llvm;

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

} // namespace kweld::passes
