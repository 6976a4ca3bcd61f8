#include "jit/targets/nvidia/ptx.h"

#include "passes/vocabulary.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::jit {
namespace {

/// Global and local memory keep their numbers. Private pointers are generic ones in PTX.
unsigned ptx_address_space(unsigned spir) {
  constexpr unsigned ptx_generic = 0, ptx_constant = 4;
  constexpr unsigned spir_global_device = 5, spir_global_host = 6;
  if (spir == spir_global_device || spir == spir_global_host)
    return passes::global_space;
  if (spir == passes::constant_space)
    return ptx_constant;
  return spir == passes::generic_space ? ptx_generic : spir;
}

class AddressSpaceMapper final : public llvm::ValueMapTypeRemapper, public llvm::ValueMaterializer {
public:
  llvm::Type *remapType(llvm::Type *type) override {
    if (type->isPointerTy())
      return llvm::PointerType::get(type->getContext(),
                                    ptx_address_space(type->getPointerAddressSpace()));
    llvm::SmallVector<llvm::Type *> parts;
    for (llvm::Type *part : type->subtypes())
      parts.push_back(remapType(part));
    if (type->subtypes().equals(parts))
      return type;
    if (const auto *record = llvm::dyn_cast<llvm::StructType>(type))
      return llvm::StructType::get(type->getContext(), parts, record->isPacked());
    if (const auto *vector = llvm::dyn_cast<llvm::VectorType>(type))
      return llvm::VectorType::get(parts[0], vector->getElementCount());
    if (type->isArrayTy())
      return llvm::ArrayType::get(parts[0], type->getArrayNumElements());
    return llvm::FunctionType::get(parts[0], llvm::ArrayRef(parts).drop_front(),
                                   type->isFunctionVarArg());
  }

  llvm::Value *materialize(llvm::Value *value) override {
    auto *cast = llvm::dyn_cast<llvm::ConstantExpr>(value);
    if (!cast || cast->getOpcode() != llvm::Instruction::AddrSpaceCast)
      return nullptr;
    return llvm::ConstantExpr::getPointerCast(map(cast->getOperand(0)), remapType(cast->getType()));
  }

  llvm::Constant *map(llvm::Constant *constant) {
    return llvm::MapValue(constant, values, llvm::RF_None, this, this);
  }

  llvm::ValueToValueMapTy values;
};

void declare_globals(llvm::Module &from, llvm::Module &to, AddressSpaceMapper &mapper) {
  for (llvm::GlobalVariable &variable : from.globals()) {
    auto *copy = new llvm::GlobalVariable(
        to, mapper.remapType(variable.getValueType()), variable.isConstant(), variable.getLinkage(),
        nullptr, variable.getName(), nullptr, llvm::GlobalValue::NotThreadLocal,
        ptx_address_space(variable.getAddressSpace()));
    copy->setAlignment(variable.getAlign());
    mapper.values[&variable] = copy;
  }
  for (llvm::Function &function : from) {
    llvm::Function *copy = llvm::Function::Create(
        llvm::cast<llvm::FunctionType>(mapper.remapType(function.getFunctionType())),
        function.getLinkage(), function.getName(), to);
    copy->copyAttributesFrom(&function);
    mapper.values[&function] = copy;
    for (auto [argument, copied] : llvm::zip(function.args(), copy->args()))
      mapper.values[&argument] = &copied;
  }
}

void repair_after_mapping(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function)))
    if (llvm::isa<llvm::AddrSpaceCastInst>(instruction) &&
        instruction.getType() == instruction.getOperand(0)->getType())
      passes::replace_and_erase(&instruction, instruction.getOperand(0));
  if (const auto renamed = llvm::Intrinsic::remangleIntrinsicFunction(&function)) {
    function.replaceAllUsesWith(*renamed);
    function.eraseFromParent();
  }
}

} // namespace

std::unique_ptr<llvm::Module> with_ptx_address_spaces(llvm::Module &module) {
  auto copy = std::make_unique<llvm::Module>("kweld", module.getContext());
  AddressSpaceMapper mapper;
  declare_globals(module, *copy, mapper);
  for (llvm::GlobalVariable &variable : module.globals())
    if (variable.hasInitializer())
      llvm::cast<llvm::GlobalVariable>(mapper.values[&variable])
          ->setInitializer(mapper.map(variable.getInitializer()));
  for (llvm::Function &function : module) {
    llvm::SmallVector<llvm::ReturnInst *> returns;
    if (!function.isDeclaration())
      llvm::CloneFunctionInto(llvm::cast<llvm::Function>(mapper.values[&function]), &function,
                              mapper.values, llvm::CloneFunctionChangeType::ClonedModule, returns,
                              "", nullptr, &mapper, &mapper);
  }
  for (llvm::Function &function : llvm::make_early_inc_range(*copy))
    repair_after_mapping(function);
  return copy;
}

} // namespace kweld::jit
