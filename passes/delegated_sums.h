#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

/// Compilers differ in which products of one expression they contract into its sum. Where the
/// driver compiles kweld's source too, each such sum stays an opaque call until it is written out
/// again, in the shape that the program gave it.
namespace kweld::passes {

enum class SumSide : std::uint8_t { value, product, negated };

/// The call's arguments are the sides' operands: one for a value, and two for a product.
struct SumShape {
  SumSide left = SumSide::value;
  bool subtracts = false;
  SumSide right = SumSide::value;
};

/// On a call, if none of its products was of constants in the program.
inline constexpr llvm::StringLiteral varying_products_attribute = "kweld-varying-products";

/// Takes a function as Clang made it with `contract` flags, before SROA, where only the parts of
/// one expression use each other. Removes those flags.
void delegate_sums(llvm::Function &function);

/// The call that stands for an `llvm.fmuladd`. Null for any other instruction.
llvm::Value *delegate_multiply_add(llvm::Instruction &instruction, llvm::IRBuilder<> &builder);

std::optional<SumShape> shape_of_sum(const llvm::CallBase &call);
/// Where each product's first factor is among the arguments.
llvm::SmallVector<unsigned, 2> products_of(SumShape shape);

} // namespace kweld::passes
