#include "jit/ir/legalize.h"

#include <llvm/ADT/TypeSwitch.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace kweld::jit {
namespace {

constexpr unsigned word_bits = 64;

/// An integer as 64-bit words, lowest first. The bits above its width are zero. Empty means that
/// an operation is not supported.
using Words = llvm::SmallVector<llvm::Value *, 2>;

unsigned bits_of(const llvm::Value *value) { return value->getType()->getPrimitiveSizeInBits(); }
unsigned word_count(unsigned bits) { return llvm::divideCeil(bits, word_bits); }
bool is_odd(const llvm::Value *value) { return is_odd_integer(*value->getType()); }

class OddIntegerRewriter {
public:
  explicit OddIntegerRewriter(llvm::LLVMContext &context)
      : builder_(context), word_(builder_.getInt64Ty()), zero_(builder_.getInt64(0)) {}

  bool rewrite(llvm::Instruction &instruction) {
    builder_.SetInsertPoint(&instruction);
    if (auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
      return store_words(*store);
    const Words result = compute(instruction);
    if (result.empty())
      return false;
    if (is_odd(&instruction))
      words_[&instruction] = resized(result, bits_of(&instruction));
    else
      instruction.replaceAllUsesWith(from_words(result, instruction.getType()));
    return true;
  }

  void complete(llvm::PHINode &phi) {
    for (llvm::Use &incoming : phi.incoming_values()) {
      const Words words = words_of(incoming);
      for (auto [part, word] : llvm::zip(parts_[&phi], words))
        llvm::cast<llvm::PHINode>(part)->addIncoming(word, phi.getIncomingBlock(incoming));
    }
  }

private:
  Words words_of(llvm::Value *value) {
    const unsigned bits = bits_of(value);
    Words words(word_count(bits), zero_);
    if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      for (unsigned i = 0; i < words.size(); ++i)
        words[i] = builder_.getInt64(constant->getValue().getRawData()[i]);
    } else if (is_odd(value)) {
      return words_.contains(value) ? words_[value] : words;
    } else if (auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType())) {
      for (unsigned low = 0, lane = 0; low < bits; low += vector->getScalarSizeInBits(), ++lane)
        deposit(words, builder_.CreateExtractElement(value, lane), low);
    } else {
      deposit(words, value, 0);
    }
    return words;
  }

  void deposit(Words &words, llvm::Value *part, unsigned low) {
    part =
        builder_.CreateZExt(builder_.CreateBitCast(part, builder_.getIntNTy(bits_of(part))), word_);
    llvm::Value *&word = words[low / word_bits];
    word = builder_.CreateOr(builder_.CreateShl(part, low % word_bits), word);
  }

  llvm::Value *extract(const Words &words, unsigned low, llvm::Type *type) {
    llvm::Value *part = builder_.CreateLShr(words[low / word_bits], low % word_bits);
    return builder_.CreateBitCast(
        builder_.CreateTrunc(part, builder_.getIntNTy(type->getPrimitiveSizeInBits())), type);
  }

  llvm::Value *from_words(const Words &words, llvm::Type *type) {
    auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    if (!vector)
      return extract(words, 0, type);
    llvm::Value *result = llvm::PoisonValue::get(type);
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane)
      result = builder_.CreateInsertElement(
          result, extract(words, lane * type->getScalarSizeInBits(), type->getScalarType()), lane);
    return result;
  }

  Words resized(Words words, unsigned bits) {
    words.resize(word_count(bits), zero_);
    if (bits % word_bits != 0)
      words.back() = builder_.CreateAnd(words.back(), (std::uint64_t{1} << bits % word_bits) - 1);
    return words;
  }

  /// The value with its sign extended through `count` words.
  Words signed_words(llvm::Value *value, std::size_t count) {
    Words words = words_of(value);
    const unsigned spare = words.size() * word_bits - bits_of(value);
    words.back() = builder_.CreateAShr(builder_.CreateShl(words.back(), spare), spare);
    if (count > words.size())
      words.resize(count, builder_.CreateAShr(words.back(), word_bits - 1));
    return words;
  }

  /// The 64 bits from bit `low` upwards, with zeros beyond both ends.
  llvm::Value *window(const Words &words, std::int64_t low) {
    const auto at = [&](std::int64_t i) {
      return i >= 0 && i < static_cast<std::int64_t>(words.size()) ? words[i] : zero_;
    };
    const std::int64_t index = low >> 6;
    const unsigned shift = low & (word_bits - 1);
    if (shift == 0)
      return at(index);
    llvm::Value *lower = builder_.CreateLShr(at(index), shift);
    return builder_.CreateOr(lower, builder_.CreateShl(at(index + 1), word_bits - shift));
  }

  /// Adds `addend` at word `index`, and carries.
  void add_at(Words &sum, std::size_t index, llvm::Value *addend) {
    for (; index < sum.size(); ++index) {
      sum[index] = builder_.CreateAdd(sum[index], addend);
      addend = builder_.CreateZExt(builder_.CreateICmpULT(sum[index], addend), word_);
    }
  }

  Words multiply(const Words &a, const Words &b) {
    constexpr unsigned half = word_bits / 2;
    const auto half_of = [&](const Words &words, unsigned i) {
      return builder_.CreateAnd(window(words, i * half), UINT32_MAX);
    };
    Words product(a.size(), zero_);
    for (unsigned i = 0; i < 2 * a.size(); ++i)
      for (unsigned j = 0; i + j < 2 * a.size(); ++j) {
        llvm::Value *factor = half_of(a, i);
        const Words part{builder_.CreateMul(factor, half_of(b, j))};
        const std::int64_t shift = (i + j) % 2 * half;
        add_at(product, (i + j) / 2, window(part, -shift));
        if (shift != 0)
          add_at(product, (i + j) / 2 + 1, window(part, shift));
      }
    return product;
  }

  Words shift(llvm::BinaryOperator &operation, Words result) {
    const auto *by = llvm::dyn_cast<llvm::ConstantInt>(operation.getOperand(1));
    if (!by)
      return {};
    const auto amount = static_cast<std::int64_t>(by->getLimitedValue(bits_of(&operation)));
    const Words source = operation.getOpcode() == llvm::Instruction::AShr
                             ? signed_words(operation.getOperand(0), 2 * result.size())
                             : result;
    const bool left = operation.getOpcode() == llvm::Instruction::Shl;
    for (std::int64_t i = 0; i < std::ssize(result); ++i)
      result[i] = window(source, i * word_bits + (left ? -amount : amount));
    return result;
  }

  Words binary(llvm::BinaryOperator &operation) {
    using Op = llvm::Instruction;
    const Op::BinaryOps opcode = operation.getOpcode();
    Words a = words_of(operation.getOperand(0));
    const Words b = words_of(operation.getOperand(1));
    if (a.size() == 1 && (opcode == Op::SDiv || opcode == Op::SRem || opcode == Op::AShr)) {
      a = signed_words(operation.getOperand(0), 1);
      return {builder_.CreateBinOp(
          opcode, a[0], opcode == Op::AShr ? b[0] : signed_words(operation.getOperand(1), 1)[0])};
    }
    if (a.size() == 1 || operation.isBitwiseLogicOp()) {
      for (auto [word, other] : llvm::zip(a, b))
        word = builder_.CreateBinOp(opcode, word, other);
      return a;
    }
    if (operation.isShift())
      return shift(operation, a);
    if (opcode == Op::Mul)
      return multiply(a, b);
    if (opcode != Op::Add && opcode != Op::Sub)
      return {};
    for (std::size_t i = 0; i < b.size(); ++i)
      add_at(a, i, opcode == Op::Sub ? builder_.CreateNot(b[i]) : b[i]);
    if (opcode == Op::Sub)
      add_at(a, 0, builder_.getInt64(1));
    return a;
  }

  /// The highest word that differs decides.
  Words compare(llvm::ICmpInst &comparison) {
    const auto side = [&](unsigned i) {
      llvm::Value *value = comparison.getOperand(i);
      return comparison.isSigned() ? signed_words(value, 0) : words_of(value);
    };
    const Words a = side(0);
    const Words b = side(1);
    llvm::Value *result = nullptr;
    for (std::size_t i = 0; i < a.size(); ++i) {
      llvm::Value *here = builder_.CreateICmp(i + 1 == a.size() ? comparison.getPredicate()
                                                                : comparison.getUnsignedPredicate(),
                                              a[i], b[i]);
      result =
          result ? builder_.CreateSelect(builder_.CreateICmpEQ(a[i], b[i]), result, here) : here;
    }
    return words_of(result);
  }

  /// Visits the widest legal pieces of an access: their type, address, alignment and lowest bit.
  template <class Access, class Visit> void for_each_piece(Access &access, Visit visit) {
    const unsigned bytes =
        llvm::divideCeil(llvm::getLoadStoreType(&access)->getIntegerBitWidth(), 8);
    for (unsigned done = 0, size = 0; done < bytes; done += size) {
      size = std::min(8U, llvm::bit_floor(bytes - done));
      visit(builder_.getIntNTy(8 * size),
            builder_.CreateConstGEP1_64(builder_.getInt8Ty(), access.getPointerOperand(), done),
            llvm::commonAlignment(access.getAlign(), done), 8 * done);
    }
  }

  Words load_words(llvm::LoadInst &load) {
    Words words(word_count(bits_of(&load)), zero_);
    for_each_piece(load, [&](llvm::Type *type, llvm::Value *at, llvm::Align align, unsigned low) {
      deposit(words, builder_.CreateAlignedLoad(type, at, align, load.isVolatile()), low);
    });
    return words;
  }

  bool store_words(llvm::StoreInst &store) {
    const Words words = words_of(store.getValueOperand());
    for_each_piece(store, [&](llvm::Type *type, llvm::Value *at, llvm::Align align, unsigned low) {
      builder_.CreateAlignedStore(extract(words, low, type), at, align, store.isVolatile());
    });
    return true;
  }

  Words select(llvm::SelectInst &choice) {
    Words result = words_of(choice.getTrueValue());
    const Words other = words_of(choice.getFalseValue());
    for (std::size_t i = 0; i < result.size(); ++i)
      result[i] = builder_.CreateSelect(choice.getCondition(), result[i], other[i]);
    return result;
  }

  Words start_phi(llvm::PHINode &phi) {
    Words &parts = parts_[&phi];
    while (parts.size() < word_count(bits_of(&phi)))
      parts.push_back(builder_.CreatePHI(word_, phi.getNumIncomingValues()));
    builder_.SetInsertPoint(phi.getParent()->getFirstInsertionPt());
    return parts;
  }

  Words cast(llvm::CastInst &cast) {
    using Op = llvm::Instruction;
    llvm::Value *source = cast.getOperand(0);
    const Op::CastOps opcode = cast.getOpcode();
    if (opcode == Op::SExt)
      return signed_words(source, word_count(bits_of(&cast)));
    if (opcode == Op::ZExt || opcode == Op::Trunc || opcode == Op::BitCast)
      return words_of(source);
    if ((opcode == Op::FPToSI || opcode == Op::FPToUI) && bits_of(&cast) <= word_bits)
      return {builder_.CreateCast(opcode, source, word_)};
    if ((opcode != Op::SIToFP && opcode != Op::UIToFP) || bits_of(source) > word_bits)
      return {};
    const Words value = opcode == Op::SIToFP ? signed_words(source, 1) : words_of(source);
    return words_of(builder_.CreateCast(opcode, value[0], cast.getType()));
  }

  Words compute(llvm::Instruction &instruction) {
    return llvm::TypeSwitch<llvm::Instruction *, Words>(&instruction)
        .Case([&](llvm::BinaryOperator *operation) { return binary(*operation); })
        .Case([&](llvm::CastInst *conversion) { return cast(*conversion); })
        .Case([&](llvm::ICmpInst *comparison) { return compare(*comparison); })
        .Case([&](llvm::LoadInst *load) { return load_words(*load); })
        .Case([&](llvm::PHINode *phi) { return start_phi(*phi); })
        .Case([&](llvm::SelectInst *choice) { return select(*choice); })
        .Default(Words());
  }

  llvm::IRBuilder<> builder_;
  llvm::Type *word_;
  llvm::Value *zero_;
  llvm::DenseMap<llvm::Value *, Words> words_;
  llvm::DenseMap<llvm::PHINode *, Words> parts_;
};

} // namespace

bool is_odd_integer(const llvm::Type &type) {
  return type.isIntegerTy() &&
         !llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntegerBitWidth());
}

Result<> replace_odd_integers(llvm::Function &function) {
  std::vector<llvm::Instruction *> odd;
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    if (auto *slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        slot && is_odd_integer(*slot->getAllocatedType()))
      slot->setAllocatedType(
          llvm::ArrayType::get(llvm::Type::getInt64Ty(function.getContext()),
                               word_count(slot->getAllocatedType()->getIntegerBitWidth())));
    if (is_odd(&instruction) || llvm::any_of(instruction.operand_values(), is_odd))
      odd.push_back(&instruction);
  }

  OddIntegerRewriter rewriter(function.getContext());
  for (llvm::Instruction *instruction : odd)
    if (!rewriter.rewrite(*instruction))
      return fail(ErrorKind::damaged, std::string("no driver takes ") +
                                          instruction->getOpcodeName() +
                                          " for an integer of this width");
  for (llvm::Instruction *instruction : odd)
    if (auto *phi = llvm::dyn_cast<llvm::PHINode>(instruction))
      rewriter.complete(*phi);
  for (llvm::Instruction *instruction : odd)
    instruction->dropAllReferences();
  for (llvm::Instruction *instruction : odd)
    instruction->eraseFromParent();
  return {};
}

} // namespace kweld::jit
