#include "jit/ir/legalize.h"

#include "jit/ir/booleans.h"
#include "jit/ir/modules.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/ScopedPrinter.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

namespace kweld::jit {
namespace {

namespace intrinsic = llvm::Intrinsic;

llvm::Value *expand_overflow(llvm::IRBuilder<> &builder, llvm::WithOverflowInst &call) {
  llvm::Type *type = call.getLHS()->getType();
  llvm::Type *wide = type->getExtendedType();
  const auto widen = [&](llvm::Value *value) {
    return builder.CreateIntCast(value, wide, call.isSigned());
  };
  llvm::Value *exact =
      builder.CreateBinOp(call.getBinaryOp(), widen(call.getLHS()), widen(call.getRHS()));
  llvm::Value *result = builder.CreateTrunc(exact, type);
  llvm::Value *pair = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), result, 0);
  return builder.CreateInsertValue(pair, builder.CreateICmpNE(widen(result), exact), 1);
}

llvm::Value *expand_funnel_shift(llvm::IRBuilder<> &builder, llvm::IntrinsicInst &call) {
  llvm::Type *type = call.getType();
  llvm::Value *bits = llvm::ConstantInt::get(type, type->getScalarSizeInBits());
  llvm::Value *by = builder.CreateURem(call.getArgOperand(2), bits);
  llvm::Value *rest = builder.CreateSub(bits, by);
  const bool left = call.getIntrinsicID() == intrinsic::fshl;
  llvm::Value *shifted =
      builder.CreateOr(builder.CreateShl(call.getArgOperand(0), left ? by : rest),
                       builder.CreateLShr(call.getArgOperand(1), left ? rest : by));
  return builder.CreateSelect(builder.CreateIsNull(by), call.getArgOperand(left ? 0 : 1), shifted);
}

/// Reverses the order of the groups of `group` bits.
llvm::Value *expand_reversal(llvm::IRBuilder<> &builder, llvm::Value *value, unsigned group) {
  const unsigned bits = value->getType()->getScalarSizeInBits();
  llvm::Value *reversed = llvm::Constant::getNullValue(value->getType());
  for (unsigned low = 0; low < bits; low += group) {
    llvm::Value *part = builder.CreateAnd(builder.CreateLShr(value, low), (1U << group) - 1);
    reversed = builder.CreateOr(builder.CreateShl(part, bits - group - low), reversed);
  }
  return reversed;
}

llvm::Value *expand_three_way_comparison(llvm::IRBuilder<> &builder, llvm::IntrinsicInst &call) {
  const auto less =
      call.getIntrinsicID() == intrinsic::scmp ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT;
  const auto is_less = [&](unsigned a, unsigned b) {
    return builder.CreateZExt(builder.CreateICmp(less, call.getOperand(a), call.getOperand(b)),
                              call.getType());
  };
  llvm::Value *greater = is_less(1, 0);
  return builder.CreateSub(greater, is_less(0, 1));
}

/// Whether it is an integer, or a vector of them, that no built-in function takes.
bool is_narrow(const llvm::Type &type) {
  const unsigned bits = type.getScalarSizeInBits();
  return bits == 1 || (bits < 64 && is_odd_integer(*type.getScalarType()));
}

llvm::Value *expand_bit_count(llvm::IRBuilder<> &builder, llvm::IntrinsicInst &call) {
  const unsigned bits = call.getType()->getScalarSizeInBits();
  llvm::Type *wide = call.getType()->getWithNewBitWidth(64);
  llvm::Value *value = builder.CreateZExt(call.getArgOperand(0), wide);
  if (call.getIntrinsicID() == intrinsic::ctpop)
    return builder.CreateTrunc(builder.CreateUnaryIntrinsic(intrinsic::ctpop, value),
                               call.getType());
  // A one beside the value ends the count at its width.
  value = call.getIntrinsicID() == intrinsic::ctlz
              ? builder.CreateOr(builder.CreateShl(value, 64 - bits), 1ULL << (63 - bits))
              : builder.CreateOr(value, 1ULL << bits);
  return builder.CreateTrunc(
      builder.CreateBinaryIntrinsic(call.getIntrinsicID(), value, builder.getFalse()),
      call.getType());
}

llvm::Value *expand_saturation(llvm::IRBuilder<> &builder, llvm::SaturatingInst &call) {
  const unsigned bits = call.getType()->getScalarSizeInBits();
  llvm::Type *wide = call.getType()->getWithNewBitWidth(64);
  llvm::Value *left = builder.CreateIntCast(call.getLHS(), wide, call.isSigned());
  llvm::Value *exact = builder.CreateBinOp(
      call.getBinaryOp(), left, builder.CreateIntCast(call.getRHS(), wide, call.isSigned()));
  llvm::Value *least =
      llvm::ConstantInt::getSigned(wide, call.isSigned() ? llvm::minIntN(bits) : 0);
  llvm::Value *most =
      llvm::ConstantInt::get(wide, call.isSigned() ? llvm::maxIntN(bits) : llvm::maxUIntN(bits));
  exact = builder.CreateSelect(builder.CreateICmpSLT(exact, least), least, exact);
  exact = builder.CreateSelect(builder.CreateICmpSGT(exact, most), most, exact);
  return builder.CreateTrunc(exact, call.getType());
}

/// What replaces the call, or null if it stays.
llvm::Value *expand_intrinsic(llvm::IntrinsicInst &call) {
  llvm::IRBuilder<> builder(&call);
  if (auto *overflow = llvm::dyn_cast<llvm::WithOverflowInst>(&call))
    return expand_overflow(builder, *overflow);
  if (auto *saturation = llvm::dyn_cast<llvm::SaturatingInst>(&call);
      saturation && is_narrow(*call.getType()) && call.getType()->getScalarSizeInBits() < 63)
    return expand_saturation(builder, *saturation);
  if (auto *choice = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call))
    return builder.CreateSelect(
        builder.CreateICmp(choice->getPredicate(), choice->getLHS(), choice->getRHS()),
        choice->getLHS(), choice->getRHS());
  llvm::Value *first = call.arg_empty() ? nullptr : call.getArgOperand(0);
  switch (call.getIntrinsicID()) {
  case intrinsic::abs:
    return builder.CreateSelect(builder.CreateIsNeg(first), builder.CreateNeg(first), first);
  case intrinsic::fmuladd:
    return builder.CreateIntrinsic(intrinsic::fma, call.getType(),
                                   llvm::SmallVector<llvm::Value *>(call.args()));
  case intrinsic::ctpop:
  case intrinsic::ctlz:
  case intrinsic::cttz:
    return is_narrow(*call.getType()) ? expand_bit_count(builder, call) : nullptr;
  case intrinsic::fshl:
  case intrinsic::fshr:
    return expand_funnel_shift(builder, call);
  case intrinsic::bswap:
    return expand_reversal(builder, first, 8);
  case intrinsic::bitreverse:
    return expand_reversal(builder, first, 1);
  case intrinsic::scmp:
  case intrinsic::ucmp:
    return expand_three_way_comparison(builder, call);
  case intrinsic::annotation:
  case intrinsic::arithmetic_fence:
  case intrinsic::expect:
  case intrinsic::expect_with_probability:
  case intrinsic::ptr_annotation:
    return first;
  default:
    return call.isAssumeLikeIntrinsic() ? llvm::PoisonValue::get(call.getType()) : nullptr;
  }
}

void remove_foreign_instructions(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::Value *replacement = nullptr;
    if (auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
      replacement = expand_intrinsic(*call);
    else if (llvm::isa<llvm::FreezeInst>(instruction))
      replacement = instruction.getOperand(0);
    if (replacement)
      passes::replace_and_erase(&instruction, replacement);
  }
}

bool is_odd_vector(const llvm::Value *value) {
  const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector &&
         (!llvm::is_contained({2U, 3U, 4U, 8U, 16U}, vector->getNumElements()) ||
          vector->getElementType()->isPointerTy() || is_odd_integer(*vector->getElementType()));
}

const llvm::Instruction *find_odd_vector(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (const llvm::Instruction &instruction : llvm::instructions(function))
      if (is_odd_vector(&instruction) || llvm::any_of(instruction.operand_values(), is_odd_vector))
        return &instruction;
  return nullptr;
}

/// LLVM's scalarizer splits either every access to a vector or none.
void split_odd_accesses(llvm::Function &function) {
  for (llvm::Instruction &access : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *store = llvm::dyn_cast<llvm::StoreInst>(&access);
    llvm::Value *data = store ? store->getValueOperand() : llvm::dyn_cast<llvm::LoadInst>(&access);
    const unsigned bits = data ? data->getType()->getScalarSizeInBits() : 0;
    if (bits < 8 || !llvm::isPowerOf2_32(bits) || !is_odd_vector(data))
      continue;
    llvm::IRBuilder<> builder(&access);
    llvm::Type *element = data->getType()->getScalarType();
    llvm::Value *loaded = llvm::PoisonValue::get(data->getType());
    for (unsigned lane = 0; lane < passes::lanes_of(data->getType()); ++lane) {
      llvm::Value *place =
          builder.CreateConstGEP1_64(element, llvm::getLoadStorePointerOperand(&access), lane);
      const llvm::Align alignment =
          llvm::commonAlignment(llvm::getLoadStoreAlignment(&access), lane * bits / 8);
      if (store)
        builder.CreateAlignedStore(builder.CreateExtractElement(data, lane), place, alignment,
                                   access.isVolatile());
      else
        loaded = builder.CreateInsertElement(
            loaded, builder.CreateAlignedLoad(element, place, alignment, access.isVolatile()),
            lane);
    }
    if (!store)
      access.replaceAllUsesWith(loaded);
    access.eraseFromParent();
  }
}

/// LLVM forwards a `float3` through an `i128`, where its unused lane would poison the others.
void define_unused_lanes(llvm::Function &function) {
  if (llvm::none_of(llvm::instructions(function), [](const llvm::Instruction &each) {
        return llvm::isa<llvm::BitCastInst>(each) && is_odd_integer(*each.getType());
      }))
    return;
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    for (llvm::Use &operand : instruction.operands())
      if (auto *constant = llvm::dyn_cast<llvm::Constant>(operand);
          constant && constant->getType()->isVectorTy()) {
        llvm::Type *type = constant->getType();
        operand = llvm::Constant::replaceUndefsWith(
            constant, llvm::Constant::getNullValue(
                          llvm::isa<llvm::UndefValue>(constant) ? type : type->getScalarType()));
      }
    if (auto *shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
      llvm::SmallVector<int> mask(shuffle->getShuffleMask());
      std::ranges::replace(mask, llvm::PoisonMaskElem, 0);
      shuffle->setShuffleMask(mask);
    }
  }
}

/// Each of these would make the translator use an extension.
void drop_hints(llvm::Function &function, bool keep_wrap_flags) {
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    instruction.dropUnknownNonDebugMetadata();
    if (llvm::isa<llvm::OverflowingBinaryOperator>(instruction) &&
        (!keep_wrap_flags || llvm::isa<llvm::TruncInst>(instruction)))
      instruction.dropPoisonGeneratingFlags();
    if (llvm::isa<llvm::FPMathOperator>(instruction) && !instruction.isFast()) {
      instruction.setHasAllowContract(false);
      instruction.setHasAllowReassoc(false);
    }
  }
}

/// The translator would pass a string to printf as a pointer to its whole array.
void point_at_first_characters(llvm::Module &module) {
  llvm::Function *print = module.getFunction("printf");
  if (!print)
    return;
  llvm::Value *zero = llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), 0);
  for (llvm::User *user : print->users())
    if (auto *call = llvm::dyn_cast<llvm::CallInst>(user))
      for (llvm::Use &argument : call->args())
        if (auto *text = llvm::dyn_cast<llvm::GlobalVariable>(argument);
            text && text->getValueType()->isArrayTy())
          argument = llvm::GetElementPtrInst::CreateInBounds(text->getValueType(), text,
                                                             {zero, zero}, "", call);
}

/// The translator would copy from a constant that it leaves out of the entry point's interface.
void expand_block_fills(llvm::Function &function) {
  llvm::SmallVector<llvm::MemSetInst *> fills;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *fill = llvm::dyn_cast<llvm::MemSetInst>(&instruction))
      fills.push_back(fill);
  for (llvm::MemSetInst *fill : fills) {
    llvm::expandMemSetAsLoop(fill);
    fill->eraseFromParent();
  }
}

/// SPIR-V wants every block after its dominators.
void order_blocks(llvm::Function &function) {
  for (llvm::BasicBlock *block : llvm::ReversePostOrderTraversal<llvm::Function *>(&function))
    block->moveAfter(&function.back());
}

} // namespace

Result<> legalize(llvm::Module &module, bool keep_wrap_flags) {
  for (llvm::Function &function : module) {
    remove_foreign_instructions(function);
    define_unused_lanes(function);
    expand_block_fills(function);
    split_odd_accesses(function);
  }
  if (find_odd_vector(module))
    run_passes(module, "function(scalarizer)");
  run_passes(module, "function(lower-switch,instsimplify,dce),globaldce");
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    llvm::removeUnreachableBlocks(function);
    order_blocks(function);
    // Each of the two makes what the other removes.
    widen_boolean_arithmetic(function);
    KWELD_TRY(replace_odd_integers(function));
    widen_boolean_arithmetic(function);
    drop_hints(function, keep_wrap_flags);
  }
  point_at_first_characters(module);
  // The translator would end the process.
  if (const llvm::Instruction *odd = find_odd_vector(module))
    return fail(ErrorKind::damaged,
                "the code has a vector type that OpenCL lacks:" + llvm::to_string(*odd));
  std::string faults;
  if (llvm::raw_string_ostream out(faults); llvm::verifyModule(module, &out))
    return fail(ErrorKind::damaged, "the legalized code is invalid: " + faults);
  return {};
}

} // namespace kweld::jit
