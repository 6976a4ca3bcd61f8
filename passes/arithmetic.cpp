#include "passes/arithmetic.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::passes {
namespace {

bool passes_on(const llvm::Value *value) {
  return value->getType()->isFPOrFPVectorTy() &&
         llvm::isa<llvm::UnaryOperator, llvm::SelectInst, llvm::PHINode, llvm::InsertElementInst,
                   llvm::ExtractElementInst, llvm::ShuffleVectorInst>(value);
}

} // namespace

void rewrite_arithmetic(
    llvm::Function &function,
    llvm::function_ref<llvm::Value *(llvm::Instruction &, llvm::IRBuilder<> &)> rewrite) {
  for (llvm::BasicBlock *block : llvm::ReversePostOrderTraversal<llvm::Function *>(&function))
    for (llvm::Instruction &instruction : llvm::make_early_inc_range(*block)) {
      if (!instruction.getType()->isFPOrFPVectorTy())
        continue;
      llvm::IRBuilder<> builder(&instruction);
      if (llvm::isa<llvm::FPMathOperator>(instruction))
        builder.setFastMathFlags(instruction.getFastMathFlags());
      if (llvm::Value *replacement = rewrite(instruction, builder))
        replace_and_erase(&instruction, replacement);
    }
}

llvm::Value *make_fma(llvm::IRBuilder<> &builder, llvm::Value *a, llvm::Value *b, llvm::Value *c) {
  return builder.CreateIntrinsic(llvm::Intrinsic::fma, {a->getType()}, {a, b, c});
}

llvm::Value *call_on_floats(llvm::IRBuilder<> &builder, llvm::StringRef name,
                            llvm::ArrayRef<llvm::Value *> operands) {
  llvm::Type *type = operands[0]->getType();
  const llvm::Type *scalar = type->getScalarType();
  const std::string code = scalar->isHalfTy() ? "Dh" : scalar->isFloatTy() ? "f" : "d";
  std::string parameters =
      type->isVectorTy() ? "Dv" + std::to_string(lanes_of(type)) + "_" + code : code;
  for (std::size_t i = 1; i < operands.size(); ++i)
    parameters += type->isVectorTy() ? "S_" : code;
  return call_pure_builtin(builder, mangle_builtin(name, parameters), type, operands);
}

llvm::Value *call_by_lane(llvm::IRBuilder<> &builder, llvm::StringRef name,
                          llvm::ArrayRef<llvm::Value *> operands) {
  return from_lanes(builder, operands[0]->getType(), [&](unsigned lane) {
    llvm::SmallVector<llvm::Value *> scalars;
    for (llvm::Value *operand : operands)
      scalars.push_back(lane_of(builder, operand, lane));
    return call_on_floats(builder, name, scalars);
  });
}

bool calls_builtin(const llvm::Value &value, llvm::StringRef mangled_prefix) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && callee->isDeclaration() && callee->getName().starts_with(mangled_prefix);
}

bool may_be_product(const llvm::Value *value) {
  llvm::SmallSetVector<const llvm::Value *, 8> sources;
  sources.insert(value);
  for (std::size_t i = 0; i < sources.size(); ++i)
    if (passes_on(sources[i]))
      for (const llvm::Value *operand : llvm::cast<llvm::User>(sources[i])->operand_values())
        sources.insert(operand);
  return llvm::any_of(sources, [](const llvm::Value *each) {
    return llvm::is_contained({llvm::Instruction::FMul, llvm::Instruction::FDiv},
                              llvm::Operator::getOpcode(each)) ||
           calls_builtin(*each, "_Z11half_divide") || calls_builtin(*each, "_Z13native_divide");
  });
}

bool may_meet_sum(const llvm::Value &value) {
  llvm::SmallSetVector<const llvm::Value *, 8> users(value.user_begin(), value.user_end());
  for (std::size_t i = 0; i < users.size(); ++i)
    if (passes_on(users[i]))
      users.insert(users[i]->user_begin(), users[i]->user_end());
  return llvm::any_of(users, [](const llvm::Value *each) {
    return llvm::is_contained({llvm::Instruction::FAdd, llvm::Instruction::FSub},
                              llvm::Operator::getOpcode(each));
  });
}

bool computes_with_floats(const llvm::Instruction &instruction) {
  return !llvm::isa<llvm::StoreInst>(instruction) &&
         llvm::any_of(instruction.operand_values(),
                      [](const llvm::Value *each) { return each->getType()->isFPOrFPVectorTy(); });
}

bool has_fast_math_flags(const llvm::Instruction &instruction) {
  return llvm::isa<llvm::FPMathOperator>(instruction) && instruction.getFastMathFlags().any();
}

void forbid_contraction(llvm::Function &function) {
  llvm::FastMathFlags only_contraction;
  only_contraction.setAllowContract();
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (llvm::isa<llvm::FPMathOperator>(instruction) &&
        !(instruction.getFastMathFlags() != only_contraction))
      instruction.setHasAllowContract(false);
}

} // namespace kweld::passes
