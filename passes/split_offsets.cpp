#include "passes/passes.h"

#include "passes/vocabulary.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

namespace kweld::passes {
namespace {

namespace is = llvm::PatternMatch;

constexpr unsigned max_depth = 4;

/// A value as `base + offset`, where the two have no bit in common.
struct Parts {
  llvm::Value *base;
  llvm::APInt offset;
};

llvm::APInt clear_bits(llvm::Value *value, llvm::IRBuilderBase &builder) {
  return llvm::computeKnownBits(value, builder.GetInsertBlock()->getDataLayout()).Zero;
}

std::optional<Parts> split(llvm::Value *value, llvm::IRBuilderBase &builder, unsigned depth = 0) {
  const auto inner = [&](llvm::Value *operand) {
    return depth < max_depth ? split(operand, builder, depth + 1) : std::nullopt;
  };
  llvm::Value *left = nullptr;
  llvm::Value *right = nullptr;
  const llvm::APInt *constant = nullptr;
  std::optional<Parts> parts;
  if (is::match(value, is::m_Or(is::m_Value(left), is::m_APInt(constant)))) {
    parts = {left, *constant};
  } else if (is::match(value, is::m_LShr(is::m_Value(left), is::m_APInt(constant)))) {
    if (const auto shifted = inner(left))
      parts = {builder.CreateLShr(shifted->base, *constant), shifted->offset.lshr(*constant)};
  } else if (is::match(value, is::m_Add(is::m_Value(left), is::m_Value(right)))) {
    if (const auto first = inner(left))
      parts = {builder.CreateAdd(first->base, right), first->offset};
    else if (const auto second = inner(right))
      parts = {builder.CreateAdd(left, second->base), second->offset};
  }
  return parts && parts->offset.isSubsetOf(clear_bits(parts->base, builder)) ? parts : std::nullopt;
}

void move_offset_out(llvm::Instruction &masked) {
  llvm::Value *value = nullptr;
  const llvm::APInt *mask = nullptr;
  if (!masked.getType()->isIntegerTy() ||
      !is::match(&masked, is::m_And(is::m_Value(value), is::m_APInt(mask))))
    return;
  llvm::IRBuilder<> builder(&masked);
  if (const auto parts = split(value, builder)) {
    llvm::Value *base = builder.CreateAnd(parts->base, *mask & ~clear_bits(parts->base, builder));
    replace_and_erase(&masked, builder.CreateNUWAdd(base, builder.getInt(parts->offset & *mask)));
  }
}

} // namespace

void split_offsets(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function)))
    move_offset_out(instruction);
}

} // namespace kweld::passes
