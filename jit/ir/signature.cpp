#include "jit/ir/signature.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace kweld::jit {
namespace {

/// A value with more parts than this counts as significant throughout.
constexpr std::uint64_t max_described_bytes = 1 << 16;

std::string argument_text(const llvm::Argument &argument, llvm::StringRef kind) {
  const llvm::MDNode *texts = argument.getParent()->getMetadata(kind);
  if (!texts || argument.getArgNo() >= texts->getNumOperands())
    return "";
  const auto *text = llvm::dyn_cast<llvm::MDString>(texts->getOperand(argument.getArgNo()));
  return text ? text->getString().str() : "";
}

/// A union is laid out as one of its members, whose padding another member may use. In SPIR-V
/// without names it looks like any struct, and all of them are read as "structtype".
bool is_known_record(const llvm::Type &type) {
  const auto *record = llvm::dyn_cast<llvm::StructType>(&type);
  return record && record->hasName() &&
         (record->getName().starts_with("struct.") || record->getName().starts_with("class."));
}

void add_significant(llvm::Type *type, std::uint64_t position, const llvm::DataLayout &layout,
                     std::vector<ByteRange> &ranges) {
  const bool small = layout.getTypeAllocSize(type) <= max_described_bytes;
  if (small && is_known_record(*type)) {
    const llvm::StructLayout *record = layout.getStructLayout(llvm::cast<llvm::StructType>(type));
    for (unsigned i = 0; i < type->getStructNumElements(); ++i)
      add_significant(type->getStructElementType(i), position + record->getElementOffset(i), layout,
                      ranges);
  } else if (small && type->isArrayTy() && !type->isEmptyTy()) {
    llvm::Type *element = type->getArrayElementType();
    for (std::uint64_t i = 0; i < type->getArrayNumElements(); ++i)
      add_significant(element, position + i * layout.getTypeAllocSize(element), layout, ranges);
  } else if (const auto size = static_cast<std::uint32_t>(layout.getTypeStoreSize(type))) {
    if (ranges.empty() || ranges.back().position + ranges.back().size != position)
      ranges.push_back({static_cast<std::uint32_t>(position), 0});
    ranges.back().size += size;
  }
}

Parameter parameter_of(const llvm::Argument &argument) {
  Parameter parameter{argument_text(argument, "kernel_arg_name"),
                      argument_text(argument, "kernel_arg_type")};
  if (parameter.name.empty())
    parameter.name = argument.getName();
  llvm::Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  if (type->isTargetExtTy()) {
    parameter.kind = ParameterKind::opaque;
  } else if (type->isPointerTy()) {
    parameter.kind = type->getPointerAddressSpace() == passes::local_space
                         ? ParameterKind::local_pointer
                         : ParameterKind::global_pointer;
  } else {
    const llvm::DataLayout &layout = argument.getParent()->getDataLayout();
    if (!type->isAggregateType())
      parameter.value_class = type->isFPOrFPVectorTy() ? ValueClass::floating : ValueClass::integer;
    parameter.size = layout.getTypeAllocSize(type);
    add_significant(type, 0, layout, parameter.significant);
  }
  return parameter;
}

bool concerns_groups(const llvm::Value &value) {
  if (llvm::isa<llvm::GlobalVariable, llvm::Argument>(value))
    return value.getType()->isPointerTy() &&
           value.getType()->getPointerAddressSpace() == passes::local_space;
  const auto *function = llvm::dyn_cast<llvm::Function>(&value);
  const auto builtin = function && function->isDeclaration()
                           ? passes::demangle_builtin(function->getName())
                           : std::nullopt;
  if (!builtin)
    return false;
  const passes::BuiltinEffects effects = passes::effects_of(builtin->name);
  return effects.asks_groups || effects.kind == passes::BuiltinKind::collective ||
         effects.kind == passes::BuiltinKind::unknown;
}

bool uses_groups(const llvm::Function &kernel) {
  llvm::SetVector<const llvm::Value *> reached;
  reached.insert(&kernel);
  const auto reach_operands = [&](const llvm::User &user) {
    for (const llvm::Value *operand : user.operands())
      if (llvm::isa<llvm::GlobalValue, llvm::ConstantExpr>(operand))
        reached.insert(operand);
  };
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (concerns_groups(*reached[i]))
      return true;
    if (const auto *expression = llvm::dyn_cast<llvm::ConstantExpr>(reached[i]))
      reach_operands(*expression);
    else if (const auto *function = llvm::dyn_cast<llvm::Function>(reached[i]))
      for (const llvm::BasicBlock &block : *function)
        llvm::for_each(block, reach_operands);
  }
  return llvm::any_of(kernel.args(), concerns_groups);
}

} // namespace

std::optional<std::array<std::uint64_t, 3>> required_group_of(const llvm::Function &kernel) {
  const llvm::MDNode *sizes = kernel.getMetadata("reqd_work_group_size");
  if (!sizes)
    return std::nullopt;
  std::array<std::uint64_t, 3> group{1, 1, 1};
  for (unsigned i = 0; i < std::min(sizes->getNumOperands(), 3U); ++i)
    group[i] = llvm::mdconst::extract<llvm::ConstantInt>(sizes->getOperand(i))->getZExtValue();
  return group;
}

KernelSignature signature_of(const llvm::Function &kernel) {
  KernelSignature signature{
      kernel.getName().str(), {}, required_group_of(kernel), uses_groups(kernel)};
  for (const llvm::Argument &argument : kernel.args())
    signature.parameters.push_back(parameter_of(argument));
  return signature;
}

} // namespace kweld::jit
