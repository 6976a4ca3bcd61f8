#pragma once

#include "passes/analysis/scope.h"

#include <llvm/ADT/DenseMap.h>

namespace llvm {
class CallInst;
class ICmpInst;
class Instruction;
class PHINode;
class SCEV;
class SCEVAddRecExpr;
class SCEVMinMaxExpr;
class SCEVNAryExpr;
class ScalarEvolution;
class Value;
} // namespace llvm

namespace kweld::passes {

/// Counts the positions at which work-items leave a grid-stride loop. Each has one work-item, but
/// which one is not known.
inline Atom rank_in(const void *loop) { return {Atom::Kind::counter, 2, loop}; }

/// Turns ScalarEvolution's expressions into affine forms, within one scope. LLVM's arithmetic
/// wraps and a form's does not: wherever the difference shows, the reader assumes that the value
/// fits its type, if it does in the sample.
class FormReader {
public:
  FormReader(llvm::ScalarEvolution &evolution, FormulaTable &table, const Geometry &geometry,
             const Scope &scope, Proof &proof)
      : evolution_(evolution), table_(table), geometry_(geometry), scope_(scope), proof_(proof) {}

  /// A form that equals the value in its low bits.
  Affine modular(const llvm::SCEV *value);
  /// A form that equals the value, read as signed or as unsigned.
  Affine exact(const llvm::SCEV *value, bool is_signed);
  /// Forms that are all at least zero exactly when the comparison has this outcome.
  std::optional<std::vector<Affine>> facts(const llvm::ICmpInst &comparison, bool outcome);

  /// For a first guess at a loop's bound, which a second reading must then confirm.
  void assume_nothing_wraps() { nothing_wraps_ = true; }

private:
  enum class Part : std::uint8_t { quotient, unsigned_quotient, remainder };
  /// A quotient or a remainder that has no form of its own, but may yet meet the other.
  struct OpaquePart {
    Atom atom;
    bool is_remainder;
    Affine dividend;
    Uniform divisor;
  };
  struct Fraction {
    Uniform numerator;
    Uniform denominator;
  };

  Affine read(const llvm::SCEV *value);
  Affine read_product(const llvm::SCEVNAryExpr &product);
  Affine read_extremum(const llvm::SCEVMinMaxExpr &extremum);
  std::optional<Affine> read_instruction(llvm::Instruction &instruction);
  std::optional<Affine> read_call(llvm::CallInst &call);
  std::optional<Fraction> exact_float(llvm::Value *value, unsigned depth);
  std::optional<Uniform> uniform(llvm::Value *value, bool is_signed);
  std::optional<Condition> uniform_condition(llvm::Value *condition);
  std::optional<bool> outcome_of(llvm::Value *condition);
  bool is_never_negative(const Affine &form);
  std::optional<Affine> read_bitwise(llvm::Instruction &instruction, FormulaOp op);
  Affine opaque(const llvm::SCEV *value, bool is_signed = true,
                Interval bounds = {unbounded, unbounded}, Atom::Kind kind = Atom::Kind::opaque);
  bool fits(const Affine &form, unsigned bits, bool is_signed);

  // In form_division.cpp.
  Affine divide(const llvm::SCEV *whole, const llvm::SCEV *left, const llvm::SCEV *right,
                Part part);
  Affine low_bits(const Affine &value, const Uniform &power, Affine otherwise);
  Affine join_parts(Affine form);
  Affine join_opaque_parts(Affine form);
  Affine join_digits(Affine form, unsigned dimension);

  // In form_remainders.cpp.
  std::optional<Affine> read_phi(llvm::PHINode &value);
  std::optional<Affine> read_after_loop(const llvm::SCEV *first, const llvm::SCEVAddRecExpr &next);

  llvm::ScalarEvolution &evolution_;
  FormulaTable &table_;
  const Geometry &geometry_;
  const Scope &scope_;
  Proof &proof_;
  /// These rest on what was assumed in reading them, so no attempt that reads may be undone.
  llvm::DenseMap<const llvm::SCEV *, Affine> known_;
  std::vector<OpaquePart> opaque_parts_;
  unsigned depth_ = 0;
  bool nothing_wraps_ = false;
};

} // namespace kweld::passes
