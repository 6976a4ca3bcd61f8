#pragma once

#include <llvm/IR/IRBuilder.h>

// What the passes that spell out roundings share.

namespace kweld::passes {

/// Replaces each floating-point instruction for which `rewrite` returns a value, operands first.
void rewrite_arithmetic(
    llvm::Function &function,
    llvm::function_ref<llvm::Value *(llvm::Instruction &, llvm::IRBuilder<> &)> rewrite);

llvm::Value *make_fma(llvm::IRBuilder<> &builder, llvm::Value *a, llvm::Value *b, llvm::Value *c);

/// Calls the overload of a pure built-in whose operands and result all have one floating type.
llvm::Value *call_on_floats(llvm::IRBuilder<> &builder, llvm::StringRef name,
                            llvm::ArrayRef<llvm::Value *> operands);

/// The same, one lane at a time.
llvm::Value *call_by_lane(llvm::IRBuilder<> &builder, llvm::StringRef name,
                          llvm::ArrayRef<llvm::Value *> operands);

bool calls_builtin(const llvm::Value &value, llvm::StringRef mangled_prefix);

/// Whether a driver may find a product or a quotient there, behind negations, choices and lanes.
bool may_be_product(const llvm::Value *value);
/// Whether the value may reach a sum in the same ways.
bool may_meet_sum(const llvm::Value &value);

/// Whether it takes a float, other than to store it.
bool computes_with_floats(const llvm::Instruction &instruction);
bool has_fast_math_flags(const llvm::Instruction &instruction);

/// Spares arithmetic with other fast-math flags, whose program accepts different bits.
void forbid_contraction(llvm::Function &function);

} // namespace kweld::passes
