#include "passes/analysis/witness.h"

#include "passes/vocabulary.h"

#include <llvm/Analysis/ConstantFolding.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::int64_t max_witness_items = 512;

/// Folds the code of one work-item of the first row.
class ItemEvaluator {
public:
  ItemEvaluator(std::int64_t item, const Geometry &geometry, FormulaTable &table)
      : item_(item), width_(geometry.local ? (*geometry.local)[0].sample() : 1), table_(table) {}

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

  std::int64_t number_of(SymbolUse use, const Type *type) {
    if (use.symbol == Symbol::value)
      return table_.load(use.index, type->getIntegerBitWidth() / 8).sample();
    if (use.symbol == Symbol::formula)
      return table_.at(use.index).sample();
    if (use.index != 0 || use.symbol == Symbol::item)
      return use.index == 0 ? item_ : 0;
    return use.symbol == Symbol::group_id ? item_ / width_ : item_ % width_;
  }

  std::int64_t item_;
  std::int64_t width_;
  FormulaTable &table_;
  DenseMap<Value *, Constant *> folded_;
};

} // namespace

bool find_collision(const Access &first, const Access &second, const Geometry &geometry,
                    std::int64_t block, FormulaTable &table) {
  if (!first.size.is_defined() || !second.size.is_defined())
    return false;
  const auto offsets = [&](const Access &access) {
    const Interval items = access.scope->range_of(item_atom(0));
    std::vector<std::pair<std::int64_t, std::int64_t>> found;
    const std::int64_t last = items.high.sample();
    for (std::int64_t item = items.low.sample(), tried = 0;
         item <= last && tried < max_witness_items; ++item, ++tried) {
      if (tried == max_witness_items / 2)
        item = std::max(item, last + 1 - tried);
      if (const auto offset = ItemEvaluator(item, geometry, table).offset_of(access))
        found.emplace_back(item / block, *offset);
    }
    return found;
  };
  const auto theirs = offsets(second);
  for (const auto &[owner, offset] : offsets(first))
    for (const auto &[other_owner, other] : theirs)
      if (owner != other_owner && offset < other + second.size.sample() &&
          other < offset + first.size.sample())
        return true;
  return false;
}

} // namespace kweld::passes
