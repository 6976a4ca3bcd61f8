#include "passes/passes.h"

#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <map>

namespace kweld::passes {

using namespace llvm;

namespace {

/// Longer arrays travel in 8-byte pieces, to keep the number of parameters down.
constexpr std::uint64_t max_split_array_bytes = 64;

Value *emit_pointer(IRBuilderBase &builder, std::int64_t memory, std::int64_t offset_at,
                    Type *type) {
  Value *pointer = memory_variable(*builder.GetInsertBlock()->getModule(), memory);
  if (offset_at != absent)
    pointer = builder.CreatePtrAdd(pointer, emit_value(builder, offset_at, 8));
  return builder.CreateAddrSpaceCast(pointer, type);
}

/// Rebuilds one by-value argument from the request's values, piece by piece, so that each field
/// can be analysed, made constant or dropped by itself.
class ValueBuilder {
public:
  ValueBuilder(IRBuilderBase &builder, ArrayRef<std::int64_t> numbers)
      : builder_(builder), layout_(builder.GetInsertBlock()->getDataLayout()),
        position_(numbers[0]) {
    for (std::size_t i = 1; i + 2 < numbers.size(); i += 3)
      pointers_[numbers[i]] = {numbers[i + 1], numbers[i + 2]};
  }

  Value *value(Type *type, std::uint64_t offset = 0) {
    if (type->isAggregateType())
      return builder_.CreateLoad(type, in_memory(type, std::nullopt));
    if (auto *vector = dyn_cast<FixedVectorType>(type)) {
      Value *result = PoisonValue::get(type);
      const std::uint64_t step = layout_.getTypeAllocSize(vector->getElementType());
      for (unsigned i = 0; i < vector->getNumElements(); ++i)
        result = builder_.CreateInsertElement(
            result, value(vector->getElementType(), offset + i * step), i);
      return result;
    }
    const auto pointer = pointers_.find(offset);
    if (type->isPointerTy() && pointer != pointers_.end())
      return emit_pointer(builder_, pointer->second.first, pointer->second.second, type);
    Value *bits = emit_value(builder_, position_ + offset, layout_.getTypeStoreSize(type));
    return type->isIntegerTy() ? builder_.CreateTrunc(bits, type)
                               : builder_.CreateBitOrPointerCast(bits, type);
  }

  Value *in_memory(Type *type, MaybeAlign alignment) {
    copy_ = builder_.CreateAlloca(type);
    copy_->setAlignment(std::max(copy_->getAlign(), alignment.valueOrOne()));
    store_fields(type, 0);
    store_bytes_until(layout_.getTypeAllocSize(type));
    return copy_;
  }

private:
  void store_fields(Type *type, std::uint64_t offset) {
    if (auto *record = dyn_cast<StructType>(type)) {
      for (unsigned i = 0; i < record->getNumElements(); ++i)
        store_fields(record->getElementType(i),
                     offset + layout_.getStructLayout(record)->getElementOffset(i));
    } else if (auto *array = dyn_cast<ArrayType>(type)) {
      const std::uint64_t step = layout_.getTypeAllocSize(array->getElementType());
      if (layout_.getTypeAllocSize(array) <= max_split_array_bytes || !pointers_.empty())
        for (std::uint64_t i = 0; i < array->getNumElements(); ++i)
          store_fields(array->getElementType(), offset + i * step);
    } else {
      store_bytes_until(offset);
      store(type);
    }
  }

  /// What looks like padding may be another member of a union.
  void store_bytes_until(std::uint64_t end) {
    while (stored_ < end) {
      unsigned bytes = 8;
      while (stored_ % bytes != 0 || stored_ + bytes > end)
        bytes /= 2;
      store(builder_.getIntNTy(8 * bytes));
    }
  }

  void store(Type *type) {
    builder_.CreateAlignedStore(value(type, stored_),
                                builder_.CreatePtrAdd(copy_, builder_.getInt64(stored_)),
                                commonAlignment(copy_->getAlign(), stored_));
    stored_ += layout_.getTypeStoreSize(type);
  }

  IRBuilderBase &builder_;
  const DataLayout &layout_;
  std::uint64_t position_;
  std::map<std::uint64_t, std::pair<std::int64_t, std::int64_t>> pointers_;
  AllocaInst *copy_ = nullptr;
  std::uint64_t stored_ = 0;
};

Value *emit_argument(IRBuilderBase &builder, llvm::Argument &parameter,
                     const Directive &directive) {
  Type *type = parameter.getType();
  if (directive.name == "memory")
    return emit_pointer(builder, directive.numbers[0], directive.numbers[1], type);
  if (directive.name == "local")
    return emit_scratch(builder, directive.numbers[0], directive.numbers[1]);
  if (directive.name == "null")
    return Constant::getNullValue(type);
  ValueBuilder values(builder, directive.numbers);
  return parameter.hasByValAttr()
             ? values.in_memory(parameter.getParamByValType(), parameter.getParamAlign())
             : values.value(type);
}

void copy_local_variables(Value *value, ValueToValueMapTy &copies) {
  auto *variable = dyn_cast<GlobalVariable>(value);
  if (variable && variable->getAddressSpace() == local_space && copies.count(variable) == 0) {
    auto *copy =
        new GlobalVariable(*variable->getParent(), variable->getValueType(), false,
                           GlobalValue::InternalLinkage, UndefValue::get(variable->getValueType()),
                           variable->getName(), nullptr, GlobalValue::NotThreadLocal, local_space);
    copy->setAlignment(variable->getAlign());
    copies[variable] = copy;
  } else if (auto *expression = dyn_cast<ConstantExpr>(value)) {
    for (Value *operand : expression->operands())
      copy_local_variables(operand, copies);
  }
}

/// Two launches of one kernel then need no barrier between their uses of its scratch.
void use_own_local_variables(Function &function) {
  ValueToValueMapTy copies;
  for (Instruction &instruction : instructions(function))
    for (Value *operand : instruction.operands())
      copy_local_variables(operand, copies);
  if (copies.empty())
    return;
  for (Instruction &instruction : instructions(function))
    RemapInstruction(&instruction, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
}

} // namespace

void bind_arguments(Function &function) {
  if (!function.hasMetadata("kweld.arguments"))
    return;
  IRBuilder<> builder(&*function.getEntryBlock().begin());
  for (const auto &[parameter, directive] : zip(function.args(), take(function, "kweld.arguments")))
    if (directive.name != "bound")
      parameter.replaceAllUsesWith(emit_argument(builder, parameter, directive));
  function.setAttributes({});
  function.setCallingConv(CallingConv::C);
  use_own_local_variables(function);
}

} // namespace kweld::passes
