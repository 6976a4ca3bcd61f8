#include "jit/input/readers.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::jit {
namespace {

bool has_pointer_inside(const llvm::Type *type) {
  return type->isAggregateType() && llvm::any_of(type->subtypes(), [](const llvm::Type *part) {
           return part->isPointerTy() || has_pointer_inside(part);
         });
}

bool lays_out_pointers(const llvm::Instruction &instruction) {
  if (const auto *variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
    return has_pointer_inside(variable->getAllocatedType());
  const auto *step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
  return step && (step->getSourceElementType()->isPointerTy() ||
                  has_pointer_inside(step->getSourceElementType()));
}

bool returns_size(const llvm::Function &function) {
  const auto builtin = passes::demangle_builtin(function.getName());
  const auto effects = builtin ? passes::effects_of(builtin->name) : passes::BuiltinEffects();
  return function.isDeclaration() && effects.asks_range &&
         effects.kind == passes::BuiltinKind::pure && builtin->name != "get_work_dim";
}

void widen_result(llvm::Function &query) {
  const std::string name = query.getName().str();
  query.setName("");
  for (llvm::User *user : llvm::make_early_inc_range(query.users())) {
    auto *call = llvm::cast<llvm::CallInst>(user);
    llvm::IRBuilder<> builder(call);
    llvm::Value *wide = passes::call_pure_builtin(builder, name, builder.getInt64Ty(),
                                                  llvm::SmallVector<llvm::Value *>(call->args()));
    passes::replace_and_erase(call, builder.CreateTrunc(wide, call->getType()));
  }
  query.eraseFromParent();
}

} // namespace

bool widen_addresses(llvm::Module &module) {
  for (llvm::Function *function :
       llvm::SmallVector<llvm::Function *>(llvm::make_pointer_range(module)))
    if (returns_size(*function))
      widen_result(*function);
  return llvm::none_of(module.getIdentifiedStructTypes(), has_pointer_inside) &&
         llvm::none_of(module, [](const llvm::Function &function) {
           return llvm::any_of(llvm::instructions(function), lays_out_pointers);
         });
}

} // namespace kweld::jit
