#include "jit/ir/booleans.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {
namespace {

using llvm::Value;
using Op = llvm::Instruction;

bool is_boolean(const Value *value) { return value->getType()->isIntOrIntVectorTy(1); }

class BooleanRewriter {
public:
  explicit BooleanRewriter(llvm::Instruction &instruction)
      : instruction_(instruction), builder_(&instruction), type_(instruction.getType()) {}

  /// Null where the instruction may stay.
  Value *replacement() {
    if (!is_boolean(&instruction_) && llvm::none_of(instruction_.operand_values(), is_boolean))
      return nullptr;
    if (auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction_))
      store->setOperand(0, to_memory(store->getValueOperand()));
    if (auto *load = llvm::dyn_cast<llvm::LoadInst>(&instruction_))
      return from_memory(*load);
    if (auto *operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction_))
      return operation->isBitwiseLogicOp() ? nullptr : binary(operation->getOpcode());
    if (auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction_))
      return compare(*comparison);
    if (auto *conversion = llvm::dyn_cast<llvm::CastInst>(&instruction_))
      return cast(*conversion);
    widen_indices();
    return nullptr;
  }

private:
  Value *widened(Value *truth, bool is_signed, llvm::Type *type = nullptr) {
    type = type ? type : truth->getType()->getWithNewBitWidth(32);
    const int set = is_signed ? -1 : 1;
    return builder_.CreateSelect(truth,
                                 type->isFPOrFPVectorTy() ? llvm::ConstantFP::get(type, set)
                                                          : llvm::ConstantInt::getSigned(type, set),
                                 llvm::Constant::getNullValue(type));
  }

  Value *lowest_bit(Value *number) {
    return builder_.CreateIsNotNull(builder_.CreateAnd(number, 1));
  }

  Value *binary(Op::BinaryOps opcode) {
    const bool is_signed = opcode == Op::SDiv || opcode == Op::SRem;
    Value *left = widened(instruction_.getOperand(0), is_signed);
    return lowest_bit(
        builder_.CreateBinOp(opcode, left, widened(instruction_.getOperand(1), is_signed)));
  }

  Value *compare(llvm::ICmpInst &comparison) {
    if (!is_boolean(comparison.getOperand(0)))
      return nullptr;
    Value *left = widened(comparison.getOperand(0), comparison.isSigned());
    return builder_.CreateICmp(comparison.getPredicate(), left,
                               widened(comparison.getOperand(1), comparison.isSigned()));
  }

  /// One bit for each lane, the first lowest.
  Value *packed(Value *truths, unsigned bits) {
    llvm::Type *type = builder_.getIntNTy(bits);
    Value *number = llvm::Constant::getNullValue(type);
    for (unsigned lane = 0; lane < passes::lanes_of(truths->getType()); ++lane)
      number = builder_.CreateOr(
          builder_.CreateShl(widened(builder_.CreateExtractElement(truths, lane), false, type),
                             lane),
          number);
    return number;
  }

  Value *unpacked(Value *number) {
    Value *truths = llvm::PoisonValue::get(type_);
    for (unsigned lane = 0; lane < passes::lanes_of(type_); ++lane)
      truths =
          builder_.CreateInsertElement(truths, lowest_bit(builder_.CreateLShr(number, lane)), lane);
    return truths;
  }

  Value *cast(llvm::CastInst &conversion) {
    Value *source = conversion.getOperand(0);
    const Op::CastOps opcode = conversion.getOpcode();
    if (opcode == Op::BitCast) {
      const unsigned bits = type_->getPrimitiveSizeInBits();
      Value *number = is_boolean(source) && source->getType()->isVectorTy()
                          ? packed(source, bits)
                          : builder_.CreateBitCast(source, builder_.getIntNTy(bits));
      return is_boolean(&conversion) && type_->isVectorTy() ? unpacked(number)
                                                            : builder_.CreateBitCast(number, type_);
    }
    if (opcode == Op::IntToPtr)
      return builder_.CreateIntToPtr(widened(source, false), type_);
    if (is_boolean(source))
      return widened(source, opcode == Op::SExt || opcode == Op::SIToFP, type_);
    return lowest_bit(opcode == Op::Trunc
                          ? source
                          : builder_.CreateCast(opcode, source, type_->getWithNewBitWidth(32)));
  }

  static unsigned bits_in_memory(const llvm::Type *type) {
    return llvm::alignTo(passes::lanes_of(type), 8);
  }

  Value *to_memory(Value *truth) {
    return truth->getType()->isVectorTy() ? packed(truth, bits_in_memory(truth->getType()))
                                          : widened(truth, false, builder_.getInt8Ty());
  }

  Value *from_memory(llvm::LoadInst &load) {
    Value *number =
        builder_.CreateAlignedLoad(builder_.getIntNTy(bits_in_memory(type_)),
                                   load.getPointerOperand(), load.getAlign(), load.isVolatile());
    return type_->isVectorTy() ? unpacked(number) : lowest_bit(number);
  }

  /// An index into memory has a sign, and one into a vector has none.
  void widen_indices() {
    const bool into_memory = llvm::isa<llvm::GetElementPtrInst>(instruction_);
    if (!into_memory && !llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction_))
      return;
    const unsigned first = into_memory ? 1 : instruction_.getNumOperands() - 1;
    for (llvm::Use &index : llvm::drop_begin(instruction_.operands(), first))
      if (is_boolean(index))
        index = widened(index, into_memory, index->getType()->getWithNewBitWidth(64));
  }

  llvm::Instruction &instruction_;
  llvm::IRBuilder<> builder_;
  llvm::Type *type_;
};

} // namespace

void widen_boolean_arithmetic(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function)))
    if (Value *replacement = BooleanRewriter(instruction).replacement())
      passes::replace_and_erase(&instruction, replacement);
}

} // namespace kweld::jit
