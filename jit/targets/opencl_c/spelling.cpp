#include "jit/targets/opencl_c/spelling.h"

#include "passes/builtins.h"
#include "passes/images/images.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>

#include <charconv>

namespace kweld::jit::opencl_c {

using namespace llvm;

namespace {

std::string integer_name(unsigned bits, bool is_signed) {
  const char *name = bits <= 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  return (is_signed || bits == 1 ? "" : "u") + std::string(name);
}

bool is_event(const Type *type) {
  return type->isTargetExtTy() && type->getTargetExtName() == "spirv.Event";
}

std::string integer_literal(const APInt &number, bool is_signed) {
  const unsigned bits = number.getBitWidth();
  if (bits < 32)
    return parenthesized(integer_name(bits, is_signed), toString(number, 10, is_signed));
  const std::string suffix = std::string(is_signed ? "" : "u") + (bits == 64 ? "l" : "");
  if (number.isMinSignedValue() && is_signed)
    return bits == 64 ? "LONG_MIN" : "INT_MIN";
  if (number.isNegative() && (is_signed || number.getSignificantBits() < 24))
    return "(" + toString(number, 10, true) + suffix + ")";
  return toString(number, 10, false) + suffix;
}

/// The shortest decimal that reads back as the same number.
template <class Number> std::string decimal(Number number, const char *suffix) {
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  text += text.find_first_of(".e") == std::string::npos ? ".0" : "";
  return text.starts_with('-') ? "(" + text + suffix + ")" : text + suffix;
}

bool is_constant_argument(const Value *pointer) {
  const auto *argument = dyn_cast<llvm::Argument>(getUnderlyingObject(pointer));
  return argument && argument->onlyReadsMemory() && !argument->hasByValAttr() &&
         pointer->getType()->getPointerAddressSpace() == passes::global_space;
}

/// From the fields of SPIR-V's type.
std::string image_type(ArrayRef<unsigned> fields, Spelling &spelling) {
  enum Field : std::uint8_t { dimension, depth, arrayed, multisampled, access = 6 };
  constexpr std::array qualifiers{"read_only", "write_only", "read_write"};
  if (fields.size() <= access || fields[dimension] > 2 || fields[depth] || fields[multisampled])
    return spelling.refuse("an image of that type");
  spelling.needs_version_2 |= fields[access] == 2;
  if (fields[dimension] == 2 && fields[access] != 0)
    spelling.extensions.insert("cl_khr_3d_image_writes");
  return std::string(qualifiers.at(fields[access])) + " image" +
         std::to_string(fields[dimension] + 1) + (fields[arrayed] ? "d_array_t" : "d_t");
}

/// Defines it at program scope. The numbers behind the names are each driver's own.
std::string sampler_name(const Value *state, Spelling &spelling) {
  constexpr std::array modes{"NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"};
  const auto *literal = dyn_cast<ConstantInt>(state);
  const std::uint64_t bits = literal ? literal->getZExtValue() : 0;
  if (!literal || (bits & sampling::addressing) > sampling::mirrored_repeat)
    return spelling.refuse("that sampler");
  const std::string name = "kweld_sampler" + std::to_string(bits);
  spelling.definitions.insert({name, "constant sampler_t " + name + " = CLK_NORMALIZED_COORDS_" +
                                         (bits & sampling::normalized ? "TRUE" : "FALSE") +
                                         " | CLK_ADDRESS_" +
                                         modes[(bits & sampling::addressing) / 2] +
                                         (bits & sampling::linear    ? " | CLK_FILTER_LINEAR;"
                                          : bits & sampling::nearest ? " | CLK_FILTER_NEAREST;"
                                                                     : ";")});
  return name;
}

/// A table holds bit patterns, since not every float can be written in an initializer.
Type *element_of_variable(const Value *pointer) {
  const auto *variable = dyn_cast<AllocaInst>(pointer);
  const auto *global = dyn_cast<GlobalVariable>(pointer);
  if (!variable && !global)
    return nullptr;
  Type *element = variable ? variable->getAllocatedType() : global->getValueType();
  while (element->isArrayTy())
    element = element->getArrayElementType();
  if (global && global->getAddressSpace() != passes::local_space)
    return Type::getIntNTy(pointer->getContext(),
                           is_indexable(element) ? element->getScalarSizeInBits() : 8);
  return is_indexable(element) || is_event(element) ? element : nullptr;
}

} // namespace

bool is_indexable(const Type *type) {
  const Type *scalar = type->getScalarType();
  return isPowerOf2_32(passes::lanes_of(type)) && passes::lanes_of(type) <= 16 &&
         (!type->isVectorTy() || passes::lanes_of(type) > 1) &&
         (scalar->isFloatTy() || scalar->isDoubleTy() ||
          (scalar->isIntegerTy() &&
           is_contained({8U, 16U, 32U, 64U}, scalar->getIntegerBitWidth())));
}

std::string as_identifier(StringRef name) {
  constexpr std::size_t longest = 40;
  std::string text = name.drop_until(isAlpha).take_front(longest).str();
  std::ranges::replace_if(text, [](char letter) { return !isAlnum(letter); }, '_');
  return text;
}

std::string parenthesized(const std::string &type, const std::string &operand) {
  return "(" + type + ")" + operand;
}

std::string Spelling::refuse(const Twine &what) {
  if (refusal.empty())
    refusal = what.str();
  return "";
}

std::string Spelling::space_name(unsigned space) {
  constexpr std::array names{"private ", "global ", "constant ", "local ", ""};
  needs_version_2 |= space == passes::generic_space;
  return space < names.size() ? names[space] : refuse("a vendor's address space");
}

std::string Spelling::type(Type *type, bool is_signed) {
  const Type *scalar = type->getScalarType();
  const std::string lanes = type->isVectorTy() ? std::to_string(passes::lanes_of(type)) : "";
  if (type->isIntegerTy(1))
    return "bool";
  if (scalar->isIntegerTy())
    return integer_name(scalar->getIntegerBitWidth(), is_signed) + lanes;
  if (scalar->isFloatTy())
    return "float" + lanes;
  if (scalar->isDoubleTy() || scalar->isHalfTy()) {
    extensions.insert(scalar->isHalfTy() ? "cl_khr_fp16" : "cl_khr_fp64");
    return (scalar->isHalfTy() ? "half" : "double") + lanes;
  }
  if (type->isPointerTy())
    return space_name(type->getPointerAddressSpace()) + "uchar *";
  if (type->isAggregateType())
    return block_type(layout.getTypeAllocSize(type), layout.getABITypeAlign(type));
  if (type->isTargetExtTy() && type->getTargetExtName() == "spirv.Image")
    return image_type(cast<TargetExtType>(type)->int_params(), *this);
  return is_event(type) ? "event_t" : refuse("a pipe, a queue or another opaque value");
}

std::string Spelling::stored_type(Type *stored, MaybeAlign alignment) {
  if (stored->isAggregateType()) {
    const Align natural = layout.getABITypeAlign(stored);
    return block_type(layout.getTypeAllocSize(stored),
                      std::min(natural, alignment.value_or(natural)));
  }
  std::string plain = stored->isIntegerTy(1) ? "uchar" : type(stored);
  // A pointer's size on the device may not be the module's.
  const bool is_natural = !alignment || stored->isPointerTy() || is_event(stored) ||
                          *alignment == layout.getABITypeAlign(stored);
  if (is_natural && (plain == "uchar" || is_event(stored)))
    return plain;
  const std::string bytes = is_natural ? "" : std::to_string(alignment->value());
  const std::string name = "any_" + as_identifier(plain) + (is_natural ? "" : "_align" + bytes);
  definitions.insert({name, "typedef " + plain + " __attribute__((may_alias" +
                                (is_natural ? "" : ", aligned(" + bytes + ")") + ")) " + name +
                                ";"});
  return name;
}

std::string Spelling::block_type(std::uint64_t bytes, Align alignment) {
  const std::string step = std::to_string(commonAlignment(alignment, bytes).value());
  const std::string name = "bytes" + std::to_string(bytes) + "_align" + step;
  definitions.insert(
      {name, "typedef struct __attribute__((may_alias, aligned(" + step + "))) { uchar bytes[" +
                 std::to_string(std::max<std::uint64_t>(bytes, 1)) + "]; } " + name + ";"});
  return name;
}

Type *Spelling::pointee_of(const Value *pointer) {
  const auto element_of = [](const Value *value) -> Type * {
    const auto *step = dyn_cast<GetElementPtrInst>(value);
    return step && step->getNumIndices() == 1 ? step->getSourceElementType() : nullptr;
  };
  if (Type *element = element_of_variable(pointer))
    return element;
  SmallVector<Type *> candidates{element_of(pointer)};
  if (!isa<ConstantData>(pointer))
    for (const User *user : pointer->users())
      candidates.push_back(getLoadStorePointerOperand(user) == pointer
                               ? getLoadStoreType(const_cast<User *>(user))
                               : element_of(user));
  for (Type *candidate : candidates)
    if (candidate && is_indexable(candidate) && !candidate->isIntegerTy(8))
      // A driver takes a parameter to be aligned for its type.
      return isa<llvm::Argument>(pointer) ? candidate->getScalarType() : candidate;
  return Type::getInt8Ty(pointer->getContext());
}

std::string Spelling::pointer_type(const Value *pointer, const std::string &pointee) {
  return space_name(pointer->getType()->getPointerAddressSpace()) +
         (is_constant_argument(pointer) ? "const " : "") + pointee + " *";
}

std::string Spelling::type_of(const Value *value) {
  return value->getType()->isPointerTy() ? pointer_type(value, stored_type(pointee_of(value)))
                                         : type(value->getType());
}

std::string Spelling::declaration(const Value *variable, const std::string &suffix) {
  return type_of(variable) + (variable->getType()->isPointerTy() ? "" : " ") + value(variable) +
         suffix;
}

std::string Spelling::literal(const Constant *constant) {
  Type *kind = constant->getType();
  if (isa<UndefValue>(constant))
    constant = Constant::getNullValue(kind);
  if (kind->isPointerTy() || is_event(kind))
    return !constant->isNullValue() ? refuse("a constant address")
           : is_event(kind)         ? "0"
                                    : "(" + parenthesized(type_of(constant), "0") + ")";
  if (kind->isAggregateType())
    return "((" + type(kind) + "){" +
           initializer(constant, Type::getInt8Ty(kind->getContext()),
                       layout.getTypeAllocSize(kind)) +
           "})";
  if (kind->isVectorTy()) {
    SmallVector<std::string> lanes;
    for (unsigned i = 0; i < (constant->getSplatValue() ? 1 : passes::lanes_of(kind)); ++i)
      lanes.push_back(lane(constant, i));
    return "((" + type(kind) + ")(" + join(lanes, ", ") + "))";
  }
  if (const auto *integer = dyn_cast<ConstantInt>(constant))
    return kind->isIntegerTy(1) ? toStringRef(integer->isOne()).str()
                                : integer_literal(integer->getValue(), false);
  const auto *real = dyn_cast<ConstantFP>(constant);
  if (!real)
    return refuse("a constant expression");
  const APFloat &number = real->getValueAPF();
  if (kind->isHalfTy() || !(number.isNormal() || number.isZero()))
    return "as_" + type(kind) + "(" + integer_literal(number.bitcastToAPInt(), false) + ")";
  return type(kind) == "float" ? decimal(number.convertToFloat(), "f")
                               : decimal(number.convertToDouble(), "");
}

std::string Spelling::value(const Value *value) {
  if (isa<Constant>(value) && !isa<GlobalVariable>(value))
    return literal(cast<Constant>(value));
  if (passes::makes_sampler(*value))
    return sampler_name(cast<CallInst>(value)->getArgOperand(0), *this);
  const auto [named, is_new] = names_.try_emplace(value);
  if (is_new) {
    // No macro or built-in of a driver's ends like this.
    const std::string stem = as_identifier(value->getName().split('.').first);
    named->second = (stem.empty() ? "v" : stem + "_v") + std::to_string(names_.size());
  }
  return named->second;
}

std::string Spelling::signed_value(const Value *number) {
  if (const auto *constant = dyn_cast<ConstantInt>(number))
    return integer_literal(constant->getValue(), true);
  const std::string name = type(number->getType(), true);
  return number->getType()->isVectorTy() ? "as_" + name + "(" + value(number) + ")"
                                         : parenthesized(name, value(number));
}

std::string Spelling::value_like(const Value *wanted, const Value *other) {
  const std::string target = type_of(other);
  return type_of(wanted) == target ? value(wanted) : parenthesized(target, value(wanted));
}

std::string Spelling::lane(const Value *vector, unsigned index) {
  const auto *constant = dyn_cast<Constant>(vector);
  if (!constant)
    return value(vector) + ".s" + utohexstr(index, true);
  const Constant *element = constant->getAggregateElement(index);
  if (element && element->getType()->isIntegerTy(1))
    return element->isOneValue() ? "-1" : "0";
  return element ? literal(element) : refuse("a constant expression");
}

std::string Spelling::pointer_to(const Value *pointer, const std::string &pointee) {
  const std::string target = pointer_type(pointer, pointee);
  return type_of(pointer) == target ? value(pointer) : parenthesized(target, value(pointer));
}

std::string Spelling::initializer(const Constant *constant, Type *element, std::uint64_t count) {
  constexpr std::uint64_t in_a_row = 8;
  std::string text = "{";
  for (std::uint64_t i = 0; i < count; ++i) {
    const Constant *part =
        ConstantFoldLoadFromConst(const_cast<Constant *>(constant), element,
                                  APInt(64, i * layout.getTypeAllocSize(element)), layout);
    if (!part)
      return refuse("a constant that holds an address");
    text += (i == 0 ? "" : i % in_a_row == 0 ? ",\n    " : ", ") + literal(part);
  }
  return text + "}";
}

} // namespace kweld::jit::opencl_c
