#include "passes/stage_passes.h"

#include "passes/analysis/digits.h"
#include "passes/analysis/index_analysis.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The address of an access, or else the result of a division.
struct DigitUse {
  Instruction *instruction;
  Affine form;
  const Access *access = nullptr;
};

bool is_made_of_digits(const Affine &form) {
  return all_of(form.terms, [](const Term &term) { return term.atom.is_digit_of(0); }) &&
         !form.only_items() && form.interval().high.is_defined();
}

std::vector<DigitUse> find_digit_uses(const Stage &stage, StageContext &context, Proof &proof) {
  std::vector<DigitUse> uses;
  for (const Access &access : stage.accesses)
    if (access.has_plain_address() && is_made_of_digits(access.offset))
      uses.push_back({&access.touch.instruction(), access.offset, &access});
  IndexAnalysis indices(*stage.function, context.analyses, context.table, stage.geometry, proof);
  const Scope anywhere(stage.geometry);
  for (Instruction &each : instructions(*stage.function))
    if (each.isIntDivRem() && each.getType()->isIntegerTy())
      if (Affine form = indices.reader_in(anywhere).modular(indices.evolution.getSCEV(&each));
          is_made_of_digits(form))
        uses.push_back({&each, std::move(form)});
  return uses;
}

/// The lowest digit is the column. All others come from the row.
Value *emit_digits(IRBuilderBase &builder, const Affine &form, const Uniform &width,
                   FormulaTable &table) {
  const auto number = [&](const Uniform &value) { return emit_uniform(builder, value, table); };
  Value *sum = number(form.constant());
  for (const auto &[atom, scale, range] : form.terms) {
    Value *digit = emit(builder, Symbol::item, atom.unit.is(1) ? 0 : 1);
    if (!atom.unit.is(1) && !atom.limit.is(0))
      digit = builder.CreateURem(digit, number(atom.limit / width));
    if (!atom.unit.is(1) && !atom.unit.same_as(width))
      digit = builder.CreateUDiv(digit, number(atom.unit / width));
    sum = builder.CreateAdd(sum, builder.CreateMul(digit, number(scale)));
  }
  return sum;
}

} // namespace

std::optional<Rows> split_rows(Function &body, const Uniform &items, StageContext &context,
                               Proof &proof) {
  Stage stage{clone_stage(body), {{items, 1, 1}}};
  summarize(stage, context, proof);
  std::vector<DigitUse> uses = find_digit_uses(stage, context, proof);
  Radix radix(0);
  std::erase_if(uses, [&](const DigitUse &use) { return !radix.cut_for(use.form, proof); });
  const Uniform width = radix.digits().front().limit;
  if (uses.empty() || !proof.assume(1 <= width))
    return std::nullopt;

  for (CallInst *id : uses_of(*stage.function, Symbol::item)) {
    IRBuilder<> builder(id);
    Value *whole = builder.getInt64(0);
    if (symbol_of(id)->index == 0) {
      Value *row = emit(builder, Symbol::item, 1);
      Value *start = builder.CreateNUWMul(row, emit_uniform(builder, width, context.table));
      whole = builder.CreateNUWAdd(start, emit(builder, Symbol::item, 0));
    }
    replace_and_erase(id, whole);
  }
  for (const auto &[instruction, form, access] : uses) {
    IRBuilder<> builder(instruction);
    Value *value = emit_digits(builder, radix.split(form), width, context.table);
    if (access)
      access->touch.pointer->set(
          builder.CreatePtrAdd(memory_variable(*body.getParent(), access->memory), value));
    else
      replace_and_erase(instruction, builder.CreateTrunc(value, instruction->getType()));
  }
  return Rows{stage.function, width};
}

} // namespace kweld::passes
