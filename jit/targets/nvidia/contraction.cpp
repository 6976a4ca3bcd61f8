#include "jit/targets/nvidia/ptx.h"

#include "jit/targets/nvidia/builtins.h"
#include "passes/arithmetic.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::jit {
namespace {

llvm::Value *contractible(llvm::Value *value) {
  if (auto *instruction = llvm::dyn_cast<llvm::Instruction>(value))
    instruction->setHasAllowContract(true);
  return value;
}

/// Of `-(a * b) + c * d`, Clang contracts the first product and the driver the second. Clang
/// negates the factor only once it has both.
llvm::Value *contract_second_product(llvm::Instruction &sum, llvm::IRBuilder<> &builder) {
  using namespace llvm::PatternMatch;
  llvm::Value *a = nullptr;
  llvm::Value *b = nullptr;
  llvm::Instruction *second = nullptr;
  if (!match(&sum, m_Intrinsic<llvm::Intrinsic::fmuladd>(m_FNeg(m_Value(a)), m_Value(b),
                                                         m_Instruction(second))))
    return nullptr;
  const bool subtracts = match(second, m_FNeg(m_Instruction(second)));
  const auto *negation = llvm::cast<llvm::Instruction>(sum.getOperand(0));
  if (second->getOpcode() != llvm::Instruction::FMul ||
      second->getParent() != negation->getParent() || !second->comesBefore(negation))
    return nullptr;
  llvm::Value *c = second->getOperand(0);
  return builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, sum.getType(),
                                 {subtracts ? builder.CreateFNeg(c) : c, second->getOperand(1),
                                  builder.CreateFNeg(builder.CreateFMul(a, b))});
}

/// Writes out the built-ins that begin with a sum or end in a product, in the driver's own steps.
llvm::Value *expose_steps(llvm::Instruction &instruction, llvm::IRBuilder<> &builder) {
  auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (!call || passes::builtin_kind(*call) != passes::BuiltinKind::pure)
    return nullptr;
  const BuiltinName builtin = passes::builtin_of(*call);
  const llvm::StringRef name = builtin.name;
  llvm::Type *type = call->getType();
  const auto argument = [&](unsigned i) {
    llvm::Value *value = call->getArgOperand(i);
    return lanes_of(value->getType()) < lanes_of(type)
               ? builder.CreateVectorSplat(lanes_of(type), value)
               : value;
  };
  const auto difference = [&](unsigned left, unsigned right) {
    return contractible(builder.CreateFSub(argument(left), argument(right)));
  };
  const auto apply = [&](llvm::StringRef function, llvm::ArrayRef<llvm::Value *> operands) {
    return passes::call_on_floats(builder, function, operands);
  };

  if (name == "native_log" || name == "native_log10")
    return contractible(builder.CreateFMul(
        apply("native_log2", argument(0)),
        llvm::ConstantFP::get(type, name == "native_log" ? 0x1.62e430p-1 : 0x1.344136p-2)));
  if (name == "native_tan")
    return contractible(apply(
        "native_divide", {apply("native_sin", argument(0)), apply("native_cos", argument(0))}));
  if (name == "native_divide" || name == "half_divide")
    return contractible(apply(name, {argument(0), argument(1)}));
  if (name == "dot" && builtin.lanes == 1)
    return contractible(builder.CreateFMul(argument(0), argument(1)));
  if (name == "mix")
    return contractible(
        builder.CreateFAdd(argument(0), builder.CreateFMul(difference(1, 0), argument(2))));
  if (name == "smoothstep" && builtin.type == 'f')
    return apply(name, {llvm::ConstantFP::get(type, 0), difference(1, 0), difference(2, 0)});
  if (name == "distance" || name == "fast_distance")
    return passes::call_pure_builtin(
        builder,
        passes::mangle_builtin(name == "distance" ? "length" : "fast_length",
                               builtin.parameters.drop_back(builtin.lanes == 1 ? 1 : 2)),
        type, difference(0, 1));
  return nullptr;
}

} // namespace

void mark_contractions(llvm::Module &module, bool of_products) {
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (llvm::isa<llvm::BinaryOperator>(instruction) && instruction.getType()->isFPOrFPVectorTy())
        instruction.setHasAllowContract(of_products ||
                                        instruction.getOpcode() != llvm::Instruction::FMul);
    passes::rewrite_arithmetic(function, contract_second_product);
    passes::rewrite_arithmetic(function, expose_steps);
  }
}

} // namespace kweld::jit
