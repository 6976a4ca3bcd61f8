#pragma once

#include "passes/analysis/effects.h"
#include "passes/analysis/scope.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PassManager.h>

#include <memory>

namespace kweld::passes {

/// The bytes of one memory that one instruction touches, for each work-item.
struct Access {
  Touch touch;
  std::uint32_t memory = 0;
  /// The first byte. It has an opaque term where it cannot be worked out.
  Affine offset;
  /// The same, with terms that a condition bounds together merged into one.
  Affine bounded_offset;
  Uniform size;
  std::shared_ptr<const Scope> scope;
  std::string location;

  /// Bounds every byte that any work-item touches.
  [[nodiscard]] Interval bytes() const { return bounded_offset.interval() + Interval{0, size - 1}; }
  /// Zero if it is not a constant.
  [[nodiscard]] std::int64_t fixed_size() const {
    return std::max<std::int64_t>(size.as_constant().value_or(0), 0);
  }
  /// Whether it has one address, in global memory.
  [[nodiscard]] bool has_plain_address() const;
  /// Whether `canonicalize_addresses` writes the address anew from `offset`.
  [[nodiscard]] bool has_canonical_address() const;
};

/// One launch, as code and as the range that it runs over.
struct Stage {
  llvm::Function *function = nullptr;
  Geometry geometry;
  std::vector<Access> accesses;
};

/// What the passes over a stage share.
struct StageContext {
  llvm::FunctionAnalysisManager &analyses;
  FormulaTable &table;
  Representatives &representatives;
};

/// Fills in `stage.accesses`.
void summarize(Stage &stage, StageContext &context, Proof &proof);

/// The access's offset where `scope` holds too. The stage must just have been summarized.
Affine offset_within(const Scope &scope, const Stage &stage, const Access &access,
                     StageContext &context, Proof &proof);

/// As 64-bit code.
llvm::Value *emit_uniform(llvm::IRBuilderBase &builder, const Uniform &value, FormulaTable &table);

/// The form's value as 64-bit code. It may have no terms but items.
llvm::Value *emit_form(llvm::Instruction &before, const Affine &form, FormulaTable &table,
                       unsigned item_shift = 0);

} // namespace kweld::passes
