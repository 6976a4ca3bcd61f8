#include "jit/targets/opencl_c/statements.h"

#include "jit/targets/opencl_c/calls.h"
#include "passes/builtins.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstVisitor.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kweld::jit::opencl_c {

using namespace llvm;

namespace {

const char *operator_of(unsigned opcode) {
  switch (opcode) {
  case Instruction::Add:
  case Instruction::FAdd:
    return " + ";
  case Instruction::Sub:
  case Instruction::FSub:
    return " - ";
  case Instruction::Mul:
  case Instruction::FMul:
    return " * ";
  case Instruction::URem:
  case Instruction::SRem:
    return " % ";
  case Instruction::Shl:
    return " << ";
  case Instruction::LShr:
  case Instruction::AShr:
    return " >> ";
  case Instruction::And:
    return " & ";
  case Instruction::Or:
    return " | ";
  case Instruction::Xor:
    return " ^ ";
  default:
    return " / ";
  }
}

/// Of an integer predicate or an ordered one.
std::string operator_of(CmpInst::Predicate predicate) {
  const StringRef name = CmpInst::getPredicateName(predicate).take_back(2);
  if (name == "eq" || name == "ne")
    return name == "eq" ? " == " : " != ";
  return std::string(name[0] == 'l' ? " <" : " >") + (name[1] == 'e' ? "= " : " ");
}

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how InstVisitor dispatches.
class StatementWriter : public InstVisitor<StatementWriter, std::string> {
public:
  explicit StatementWriter(Spelling &spelling) : s_(spelling) {}

  std::string visitInstruction(Instruction &other) {
    return s_.refuse(Twine("LLVM's ") + other.getOpcodeName());
  }

  std::string visitUnaryOperator(UnaryOperator &negation) {
    return define(negation, "-" + operand(negation, 0));
  }

  std::string visitBinaryOperator(BinaryOperator &operation) {
    unsigned opcode = operation.getOpcode();
    const Type *type = operation.getType();
    if (opcode == Instruction::FRem)
      return define(operation,
                    "fmod(" + operand(operation, 0) + ", " + operand(operation, 1) + ")");
    // A signed sum tells the driver that an index does not wrap, which lets it vectorize.
    const auto *disjoint = dyn_cast<PossiblyDisjointInst>(&operation);
    const bool cannot_wrap =
        type->isIntegerTy() && type->getIntegerBitWidth() >= 32 && opcode != Instruction::Shl &&
        (disjoint ? disjoint->isDisjoint()
                  : isa<OverflowingBinaryOperator>(operation) && operation.hasNoSignedWrap());
    if (cannot_wrap && disjoint)
      opcode = Instruction::Add;
    if (cannot_wrap ||
        is_contained({Instruction::SDiv, Instruction::SRem, Instruction::AShr}, opcode))
      return define_from_signed(operation, s_.signed_value(operation.getOperand(0)) +
                                               operator_of(opcode) +
                                               s_.signed_value(operation.getOperand(1)));
    // C would promote these to `int`, where they can overflow.
    const bool is_promoted =
        type->isIntegerTy(16) && (opcode == Instruction::Mul || opcode == Instruction::Shl);
    return define(operation, (is_promoted ? "(uint)" : "") + operand(operation, 0) +
                                 operator_of(opcode) + operand(operation, 1));
  }

  std::string visitICmpInst(ICmpInst &comparison) {
    const auto side = [&](unsigned index) {
      const Value *value = comparison.getOperand(index);
      if (value->getType()->isPointerTy())
        return s_.value_like(value, comparison.getOperand(0));
      return comparison.isSigned() ? s_.signed_value(value) : s_.value(value);
    };
    return define_truth(comparison, side(0) + operator_of(comparison.getPredicate()) + side(1));
  }

  std::string visitFCmpInst(FCmpInst &comparison) {
    const std::string a = operand(comparison, 0);
    const std::string b = operand(comparison, 1);
    const bool is_inverted = (comparison.getPredicate() & CmpInst::FCMP_UNO) != 0;
    const auto ordered = is_inverted ? comparison.getInversePredicate() : comparison.getPredicate();
    std::string test = a + operator_of(ordered) + b;
    if (ordered == CmpInst::FCMP_FALSE)
      test = a + " < " + a;
    else if (ordered == CmpInst::FCMP_ONE)
      test = "(" + a + " < " + b + ") | (" + a + " > " + b + ")";
    else if (ordered == CmpInst::FCMP_ORD)
      test = "(" + a + " == " + a + ") & (" + b + " == " + b + ")";
    return define_truth(comparison, is_inverted ? "!(" + test + ")" : test);
  }

  std::string visitCastInst(CastInst &conversion) {
    const Value *source = conversion.getOperand(0);
    Type *type = conversion.getType();
    if (isa<PtrToIntInst, IntToPtrInst>(conversion))
      return define(conversion,
                    parenthesized(s_.type_of(&conversion), "(size_t)" + s_.value(source)));
    if (type->isPointerTy())
      return define(conversion, s_.value_like(source, &conversion));
    if (isa<BitCastInst>(conversion))
      return define(conversion, "as_" + s_.type(type) + "(" + s_.value(source) + ")");
    const bool to_signed = isa<SExtInst, FPToSIInst>(conversion);
    const std::string from =
        isa<SExtInst, SIToFPInst>(conversion) ? s_.signed_value(source) : s_.value(source);
    const std::string name = s_.type(type, to_signed);
    const std::string text =
        type->isVectorTy() ? "convert_" + name + "(" + from + ")" : parenthesized(name, from);
    return to_signed ? define_from_signed(conversion, text) : define(conversion, text);
  }

  std::string visitSelectInst(SelectInst &choice) {
    const std::string yes = s_.value_like(choice.getTrueValue(), &choice);
    const std::string no = s_.value_like(choice.getFalseValue(), &choice);
    if (!choice.getCondition()->getType()->isVectorTy())
      return define(choice, operand(choice, 0) + " ? " + yes + " : " + no);
    const std::string mask =
        s_.type(VectorType::getInteger(cast<VectorType>(choice.getType())), true);
    return define(choice, "select(" + no + ", " + yes + ", convert_" + mask + "(" +
                              operand(choice, 0) + "))");
  }

  std::string visitExtractElementInst(ExtractElementInst &extraction) {
    const Value *vector = extraction.getVectorOperand();
    const unsigned last = passes::lanes_of(vector->getType()) - 1;
    if (const auto *index = dyn_cast<ConstantInt>(extraction.getIndexOperand()))
      return define(extraction, s_.lane(vector, index->getLimitedValue(last)));
    std::string text;
    for (unsigned i = 0; i < last; ++i)
      text +=
          operand(extraction, 1) + " == " + std::to_string(i) + " ? " + s_.lane(vector, i) + " : ";
    return define(extraction, text + s_.lane(vector, last));
  }

  std::string visitInsertElementInst(InsertElementInst &insertion) {
    const bool is_mask = insertion.getOperand(1)->getType()->isIntegerTy(1);
    const auto *index = dyn_cast<ConstantInt>(insertion.getOperand(2));
    std::string text = define(insertion, operand(insertion, 0));
    for (unsigned i = 0; i < passes::lanes_of(insertion.getType()); ++i)
      if (!index || index->equalsInt(i))
        text +=
            (index ? " " : " if (" + operand(insertion, 2) + " == " + std::to_string(i) + ") ") +
            s_.lane(&insertion, i) + (is_mask ? " = -" : " = ") + operand(insertion, 1) + ";";
    return text;
  }

  std::string visitShuffleVectorInst(ShuffleVectorInst &shuffle) {
    const unsigned width = passes::lanes_of(shuffle.getOperand(0)->getType());
    SmallVector<std::string> lanes;
    for (const int index : shuffle.getShuffleMask())
      lanes.push_back(index < 0 ? "0" : s_.lane(shuffle.getOperand(index / width), index % width));
    if (all_equal(lanes))
      lanes.resize(1);
    return define(shuffle,
                  parenthesized(s_.type(shuffle.getType()), "(" + join(lanes, ", ") + ")"));
  }

  std::string visitExtractValueInst(ExtractValueInst &extraction) {
    const std::string field =
        field_of(extraction.getAggregateOperand(), extraction.getIndices(), extraction.getType());
    return define(extraction, as_result(extraction, field));
  }

  std::string visitInsertValueInst(InsertValueInst &insertion) {
    const Value *part = insertion.getInsertedValueOperand();
    return define(insertion, operand(insertion, 0)) + " " +
           field_of(&insertion, insertion.getIndices(), part->getType()) + " = " + as_stored(part) +
           ";";
  }

  std::string visitGetElementPtrInst(GetElementPtrInst &step) {
    const Value *base = step.getPointerOperand();
    Type *element = s_.pointee_of(&step);
    MapVector<Value *, APInt> indices;
    APInt bytes(64, 0);
    if (!step.collectOffset(s_.layout, 64, indices, bytes))
      return s_.refuse("an address without a fixed stride");
    const auto size = static_cast<std::int64_t>(s_.layout.getTypeAllocSize(element));
    const bool is_whole = bytes.srem(size) == 0 && all_of(indices, [&](const auto &index) {
                            return index.second.srem(size) == 0;
                          });
    const std::int64_t unit = is_whole ? size : 1;
    std::string text = s_.pointer_to(base, is_whole ? s_.stored_type(element) : "uchar");
    for (const auto &[index, stride] : indices)
      text += " + " + s_.signed_value(index) +
              (stride == unit ? "" : " * " + std::to_string(stride.getSExtValue() / unit) + "l");
    if (!bytes.isZero())
      text += " + " + std::to_string(bytes.getSExtValue() / unit);
    const bool keeps_type = is_whole && s_.pointer_type(base, "") == s_.pointer_type(&step, "");
    return define(step, keeps_type ? text : parenthesized(s_.type_of(&step), "(" + text + ")"));
  }

  std::string visitLoadInst(LoadInst &load) {
    if (passes::lanes_of(load.getType()) != 3)
      return define(load, as_result(load, place_of(load, load.getType())));
    return define(load, parenthesized(s_.type(load.getType()), "(" + place_of_lane(load, 0) + ", " +
                                                                   place_of_lane(load, 1) + ", " +
                                                                   place_of_lane(load, 2) + ")"));
  }

  std::string visitStoreInst(StoreInst &store) {
    const Value *stored = store.getValueOperand();
    if (passes::lanes_of(stored->getType()) != 3)
      return place_of(store, stored->getType()) + " = " + as_stored(stored) + ";";
    SmallVector<std::string> lanes;
    for (unsigned i = 0; i < 3; ++i)
      lanes.push_back(place_of_lane(store, i) + " = " + s_.lane(stored, i) + ";");
    return join(lanes, " ");
  }

  /// The copy in between allows for an overlap.
  std::string visitMemTransferInst(MemTransferInst &transfer) {
    const auto *length = dyn_cast<ConstantInt>(transfer.getLength());
    if (!length)
      return s_.refuse("a copy of a length that varies");
    if (length->isZero())
      return "";
    const std::string block =
        s_.block_type(length->getZExtValue(), std::min(transfer.getDestAlign().valueOrOne(),
                                                       transfer.getSourceAlign().valueOrOne()));
    const std::string to = "*" + s_.pointer_to(transfer.getRawDest(), block);
    const std::string from = "*" + s_.pointer_to(transfer.getRawSource(), block);
    return isa<MemMoveInst>(transfer) ? "{ " + block + " copy = " + from + "; " + to + " = copy; }"
                                      : to + " = " + from + ";";
  }

  std::string visitCallInst(CallInst &call) {
    const std::string text = expression_for(call, s_);
    if (call.getType()->isVoidTy() || call.use_empty())
      return text + ";";
    return call.getType()->isIntOrIntVectorTy() ? define_from_signed(call, text)
                                                : define(call, text);
  }

private:
  std::string operand(const User &user, unsigned index) { return s_.value(user.getOperand(index)); }

  std::string define(const Instruction &instruction, const std::string &expression) {
    return s_.declaration(&instruction) + " = " + expression + ";";
  }

  /// Scalars convert by themselves.
  std::string define_from_signed(const Instruction &instruction, const std::string &expression) {
    Type *type = instruction.getType();
    return define(instruction,
                  type->isVectorTy() ? "as_" + s_.type(type) + "(" + expression + ")" : expression);
  }

  std::string define_truth(const Instruction &instruction, const std::string &test) {
    Type *type = instruction.getType();
    return define(instruction,
                  type->isVectorTy() ? "convert_" + s_.type(type) + "(" + test + ")" : test);
  }

  std::string as_result(const Instruction &instruction, const std::string &place) {
    return instruction.getType()->isPointerTy() ? parenthesized(s_.type_of(&instruction), place)
                                                : place;
  }

  std::string as_stored(const Value *value) {
    return value->getType()->isPointerTy()
               ? parenthesized(s_.type(value->getType()), s_.value(value))
               : s_.value(value);
  }

  std::string pointer_of(Instruction &access, Type *type, Align alignment) {
    if (access.isAtomic())
      return s_.refuse("an atomic access that is no built-in");
    return s_.pointer_to(getLoadStorePointerOperand(&access),
                         (access.isVolatile() ? "volatile " : "") +
                             s_.stored_type(type, alignment));
  }

  std::string place_of(Instruction &access, Type *type) {
    if (type->isAggregateType() && getLoadStoreAlignment(&access) < s_.layout.getABITypeAlign(type))
      return s_.refuse("a misaligned struct");
    return "*" + pointer_of(access, type, getLoadStoreAlignment(&access));
  }

  /// C reads and writes four lanes for a vector of three.
  std::string place_of_lane(Instruction &access, unsigned index) {
    Type *element = getLoadStoreType(&access)->getScalarType();
    const Align alignment =
        std::min(getLoadStoreAlignment(&access), s_.layout.getABITypeAlign(element));
    return "(" + pointer_of(access, element, alignment) + ")[" + std::to_string(index) + "]";
  }

  std::string field_of(const Value *aggregate, ArrayRef<unsigned> path, Type *type) {
    Type *index_type = Type::getInt32Ty(type->getContext());
    SmallVector<Value *> indices{ConstantInt::get(index_type, 0)};
    for (const unsigned index : path)
      indices.push_back(ConstantInt::get(index_type, index));
    const std::int64_t offset = s_.layout.getIndexedOffsetInType(aggregate->getType(), indices);
    const Align alignment =
        commonAlignment(s_.layout.getABITypeAlign(aggregate->getType()), offset);
    return "*(private " +
           s_.stored_type(type, std::min(alignment, s_.layout.getABITypeAlign(type))) + " *)(" +
           s_.value(aggregate) + ".bytes + " + std::to_string(offset) + ")";
  }

  Spelling &s_;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

} // namespace

std::string statement_for(const Instruction &instruction, Spelling &spelling) {
  return StatementWriter(spelling).visit(const_cast<Instruction &>(instruction));
}

} // namespace kweld::jit::opencl_c
