#include "jit/targets/nvidia/ptx.h"

#include "jit/ir/modules.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

// LLVM's NVPTX back end ignores `!nontemporal`, so the instructions are written out here.

namespace kweld::jit {
namespace {

bool is_streamed(const llvm::Argument &parameter) {
  return parameter.getParent()->getAttributes().hasParamAttr(parameter.getArgNo(),
                                                             streamed_attribute);
}

/// The 32-bit registers that one instruction would move, or zero if none can do this access.
unsigned registers_for(llvm::Instruction &access) {
  llvm::Type *type = llvm::getLoadStoreType(&access);
  const std::uint64_t bits = type->getPrimitiveSizeInBits();
  const bool suits = (bits == 32 || bits == 64 || bits == 128) && !access.isVolatile() &&
                     !access.isAtomic() && 8 * llvm::getLoadStoreAlignment(&access).value() >= bits;
  return suits ? bits / 32 : 0;
}

/// The type, then the registers from operand `first` on, as an instruction lists them.
std::pair<std::string, std::string> operands_text(unsigned first, unsigned count) {
  std::string list;
  for (unsigned i = 0; i < count; ++i)
    list += (i == 0 ? "$" : ", $") + std::to_string(first + i);
  if (count == 1)
    return {".b32", list};
  return {".v" + std::to_string(count) + ".b32", "{" + list + "}"};
}

llvm::Value *call_assembly(llvm::IRBuilderBase &builder, llvm::Type *result,
                           const std::string &text, const std::string &constraints,
                           llvm::ArrayRef<llvm::Value *> operands) {
  llvm::SmallVector<llvm::Type *> types;
  for (const llvm::Value *operand : operands)
    types.push_back(operand->getType());
  return builder.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(result, types, false),
                                                 text, constraints + ",~{memory}", true),
                            operands);
}

void hint_load(llvm::LoadInst &load, unsigned count, bool never_written) {
  llvm::IRBuilder<> builder(&load);
  llvm::Type *word = builder.getInt32Ty();
  const auto [type, registers] = operands_text(0, count);
  std::string constraints;
  for (unsigned i = 0; i < count; ++i)
    constraints += "=r,";
  llvm::Value *loaded = call_assembly(
      builder,
      count == 1 ? word : llvm::StructType::get(load.getContext(), std::vector(count, word)),
      std::string(never_written ? "ld.global.cs.nc" : "ld.global.cs") + type + " " + registers +
          ", [$" + std::to_string(count) + "];",
      constraints + "l", load.getPointerOperand());
  llvm::Value *words = llvm::PoisonValue::get(llvm::FixedVectorType::get(word, count));
  for (unsigned i = 0; i < count; ++i)
    words = builder.CreateInsertElement(
        words, count == 1 ? loaded : builder.CreateExtractValue(loaded, i), i);
  passes::replace_and_erase(&load, builder.CreateBitCast(words, load.getType()));
}

void hint_store(llvm::StoreInst &store, unsigned count) {
  llvm::IRBuilder<> builder(&store);
  llvm::Value *words = builder.CreateBitCast(
      store.getValueOperand(), llvm::FixedVectorType::get(builder.getInt32Ty(), count));
  llvm::SmallVector<llvm::Value *> operands{store.getPointerOperand()};
  std::string constraints = "l";
  for (unsigned i = 0; i < count; ++i) {
    operands.push_back(builder.CreateExtractElement(words, i));
    constraints += ",r";
  }
  const auto [type, registers] = operands_text(1, count);
  call_assembly(builder, builder.getVoidTy(), "st.global.cs" + type + " [$0], " + registers + ";",
                constraints, operands);
  store.eraseFromParent();
}

void hint_if_streamed(llvm::Instruction &access) {
  const llvm::Value *pointer = llvm::getLoadStorePointerOperand(&access);
  if (!pointer || pointer->getType()->getPointerAddressSpace() != passes::global_space)
    return;
  const auto *memory = llvm::dyn_cast<llvm::Argument>(llvm::getUnderlyingObject(pointer, 0));
  const unsigned count = memory && is_streamed(*memory) ? registers_for(access) : 0;
  if (count == 0)
    return;
  if (auto *load = llvm::dyn_cast<llvm::LoadInst>(&access))
    hint_load(*load, count, memory->onlyReadsMemory() && memory->hasNoAliasAttr());
  else
    hint_store(llvm::cast<llvm::StoreInst>(access), count);
}

} // namespace

void hint_streamed_accesses(llvm::Module &module, llvm::TargetMachine &machine) {
  for (llvm::Function &function : module) {
    if (llvm::none_of(function.args(), is_streamed))
      continue;
    run_passes(module, "function(load-store-vectorizer)", &machine);
    for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function)))
      hint_if_streamed(instruction);
  }
}

} // namespace kweld::jit
