#include "passes/analysis/dependence.h"

#include "passes/vocabulary.h"

#include <llvm/Analysis/ConstantFolding.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::int64_t max_witness_items = 512;

/// Folds the code of one work-item of the first row.
class ItemEvaluator {
public:
  ItemEvaluator(std::int64_t item, const Geometry &geometry, FormulaTable &table, Proof &proof)
      : item_(item), width_(geometry.local ? proof.fix((*geometry.local)[0]).value_or(1) : 1),
        table_(table), proof_(proof) {}

  std::optional<std::int64_t> offset_of(const Access &access) {
    const DataLayout &layout = access.touch.instruction().getDataLayout();
    const Constant *pointer = fold(access.touch.pointer->get());
    APInt offset(64, 0);
    if (!pointer || memory_of(pointer->stripAndAccumulateConstantOffsets(layout, offset, true)) !=
                        access.memory)
      return std::nullopt;
    return offset.getSExtValue();
  }

private:
  Constant *fold(Value *value) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction)
      return dyn_cast<Constant>(value);
    if (const auto use = symbol_of(value); use && value->getType()->isIntegerTy())
      return ConstantInt::getSigned(value->getType(), number_of(*use, value->getType()));
    if (isa<PHINode, AllocaInst>(instruction) || !folded_.try_emplace(value, nullptr).second)
      return folded_.lookup(value);
    SmallVector<Constant *> operands;
    for (Value *operand : instruction->operands())
      operands.push_back(fold(operand));
    if (is_contained(operands, nullptr))
      return nullptr;
    return folded_[value] =
               ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout());
  }

  std::int64_t fixed(const Uniform &value) { return proof_.fix(value).value_or(undefined_number); }

  std::int64_t number_of(SymbolUse use, const Type *type) {
    if (use.symbol == Symbol::value)
      return fixed(table_.load(use.index, type->getIntegerBitWidth() / 8));
    if (use.symbol == Symbol::formula)
      return fixed(table_.at(use.index));
    if (use.index != 0 || use.symbol == Symbol::item)
      return use.index == 0 ? item_ : 0;
    return use.symbol == Symbol::group_id ? item_ / width_ : item_ % width_;
  }

  std::int64_t item_;
  std::int64_t width_;
  FormulaTable &table_;
  Proof &proof_;
  DenseMap<Value *, Constant *> folded_;
};

} // namespace

bool find_collision(const Access &first, const Access &second, const Geometry &geometry,
                    const Uniform &block_items, FormulaTable &table, Proof &proof) {
  const auto first_size = proof.fix(first.size);
  const auto second_size = proof.fix(second.size);
  const auto block = proof.fix(block_items);
  if (!first_size || !second_size || !block)
    return false;
  const auto offsets = [&](const Access &access) {
    const Interval items = access.scope->range_of(item_atom(0));
    std::vector<std::pair<std::int64_t, std::int64_t>> found;
    const std::int64_t last = proof.fix(items.high).value_or(-1);
    for (std::int64_t item = proof.fix(items.low).value_or(0), tried = 0;
         item <= last && tried < max_witness_items; ++item, ++tried) {
      if (tried == max_witness_items / 2)
        item = std::max(item, last + 1 - tried);
      if (const auto offset = ItemEvaluator(item, geometry, table, proof).offset_of(access))
        found.emplace_back(item / *block, *offset);
    }
    return found;
  };
  const auto theirs = offsets(second);
  for (const auto &[owner, offset] : offsets(first))
    for (const auto &[other_owner, other] : theirs)
      if (owner != other_owner && offset < other + *second_size && other < offset + *first_size)
        return true;
  return false;
}

} // namespace kweld::passes
