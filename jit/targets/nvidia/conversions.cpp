#include "jit/targets/nvidia/builtins.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>

namespace kweld::jit {
namespace {

/// PTX's name for the rounding that a built-in's suffix asks for, or `usual`.
llvm::StringRef rounding_of(llvm::StringRef name, llvm::StringRef usual) {
  return llvm::StringSwitch<llvm::StringRef>(name.take_back(4))
      .Case("_rte", "rn")
      .Case("_rtz", "rz")
      .Case("_rtp", "rp")
      .Case("_rtn", "rm")
      .Default(usual);
}

char register_class(const llvm::Type *type) {
  const unsigned bits = type->getScalarSizeInBits();
  if (bits <= 16)
    return 'h';
  if (type->isIntegerTy())
    return bits == 32 ? 'r' : 'l';
  return bits == 32 ? 'f' : 'd';
}

/// LLVM rounds to nearest only, so the other modes use the instruction itself.
llvm::Value *round_directed(llvm::IRBuilder<> &builder, llvm::Value *value, bool is_signed,
                            llvm::Type *to, llvm::StringRef rounding) {
  const bool integer = value->getType()->isIntegerTy();
  if (integer && value->getType()->getIntegerBitWidth() < 32)
    value = builder.CreateIntCast(value, builder.getInt32Ty(), is_signed);
  llvm::Type *from = value->getType();
  const std::string text = "cvt." + rounding.str() + ".f" +
                           std::to_string(to->getScalarSizeInBits()) +
                           (integer ? is_signed ? ".s" : ".u" : ".f") +
                           std::to_string(from->getScalarSizeInBits()) + " $0, $1;";
  llvm::Type *result = to->isHalfTy() ? builder.getInt16Ty() : to;
  llvm::CallInst *call = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(result, from, false), text,
                           std::string{'=', register_class(to), ',', register_class(from)}, false),
      value);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  return builder.CreateBitCast(call, to);
}

llvm::Value *to_floating(const BuiltinCall &site, llvm::Value *value, llvm::Type *to) {
  const llvm::StringRef rounding = rounding_of(site.builtin.name, "rn");
  const bool is_signed = site.builtin.is_signed();
  const llvm::Type *from = value->getType();
  const bool widens =
      from->isFloatingPointTy() && from->getScalarSizeInBits() <= to->getScalarSizeInBits();
  if (rounding != "rn" && !widens)
    return round_directed(site.builder, value, is_signed, to, rounding);
  return site.builder.CreateCast(llvm::CastInst::getCastOpcode(value, is_signed, to, true), value,
                                 to);
}

llvm::Value *floating_to_integer(const BuiltinCall &site, llvm::Value *value, llvm::Type *to,
                                 bool to_signed) {
  llvm::IRBuilder<> &builder = site.builder;
  if (const llvm::StringRef rounding = rounding_of(site.builtin.name, "rz"); rounding != "rz")
    value = builder.CreateUnaryIntrinsic(rounding == "rn"   ? llvm::Intrinsic::rint
                                         : rounding == "rp" ? llvm::Intrinsic::ceil
                                                            : llvm::Intrinsic::floor,
                                         value);
  if (!site.builtin.name.contains("_sat"))
    return to_signed ? builder.CreateFPToSI(value, to) : builder.CreateFPToUI(value, to);
  return builder.CreateIntrinsic(to_signed ? llvm::Intrinsic::fptosi_sat
                                           : llvm::Intrinsic::fptoui_sat,
                                 {to, value->getType()}, value);
}

llvm::Value *integer_to_integer(const BuiltinCall &site, llvm::Value *value, llvm::Type *to,
                                bool to_signed) {
  llvm::IRBuilder<> &builder = site.builder;
  const bool from_signed = site.builtin.is_signed();
  if (!site.builtin.name.contains("_sat"))
    return builder.CreateIntCast(value, to, from_signed);
  const std::uint64_t highest = llvm::maxUIntN(to->getIntegerBitWidth() - (to_signed ? 1 : 0));
  const auto limit = [&](llvm::Intrinsic::ID choose, std::uint64_t bound) {
    value = builder.CreateBinaryIntrinsic(choose, value, builder.getInt64(bound));
  };
  value = builder.CreateIntCast(value, builder.getInt64Ty(), from_signed);
  if (from_signed)
    limit(llvm::Intrinsic::smax, to_signed ? ~highest : 0);
  limit(from_signed && to_signed ? llvm::Intrinsic::smin : llvm::Intrinsic::umin, highest);
  return builder.CreateTrunc(value, to);
}

llvm::Value *lower_convert(const BuiltinCall &site) {
  llvm::Type *to = site.result_type()->getScalarType();
  const bool to_signed = !site.builtin.name.starts_with("convert_u");
  return from_lanes(site.builder, site.result_type(), [&](unsigned lane) {
    llvm::Value *value = lane_of(site.builder, site.argument(0), lane);
    if (to->isFloatingPointTy())
      return to_floating(site, value, to);
    return value->getType()->isFloatingPointTy() ? floating_to_integer(site, value, to, to_signed)
                                                 : integer_to_integer(site, value, to, to_signed);
  });
}

/// Where vloadn, vstoren and their variants for half find one element of their vector.
class VectorAccess {
public:
  VectorAccess(const BuiltinCall &site, llvm::Type *value_type) : builder_(site.builder) {
    const llvm::StringRef name = site.builtin.name;
    const bool aligned = name.contains("a_half");
    const unsigned lanes = aligned ? llvm::bit_ceil(lanes_of(value_type)) : lanes_of(value_type);
    const unsigned count = site.call.arg_size();
    element = name.contains("_half") ? builder_.getHalfTy() : value_type->getScalarType();
    start_ = builder_.CreateGEP(llvm::ArrayType::get(element, lanes), site.argument(count - 1),
                                site.argument(count - 2));
    start_alignment_ = llvm::Align(element->getScalarSizeInBits() / 8 * (aligned ? lanes : 1));
  }

  [[nodiscard]] llvm::Value *address(unsigned lane) const {
    return builder_.CreateConstGEP1_32(element, start_, lane);
  }
  [[nodiscard]] llvm::Align alignment(unsigned lane) const {
    return llvm::commonAlignment(start_alignment_, lane * element->getScalarSizeInBits() / 8);
  }

  llvm::Type *element;

private:
  llvm::IRBuilder<> &builder_;
  llvm::Value *start_;
  llvm::Align start_alignment_;
};

llvm::Value *lower_vector_load(const BuiltinCall &site) {
  const VectorAccess access(site, site.result_type());
  return from_lanes(site.builder, site.result_type(), [&](unsigned lane) {
    return site.builder.CreateFPExt(site.builder.CreateAlignedLoad(access.element,
                                                                   access.address(lane),
                                                                   access.alignment(lane)),
                                    site.result_type()->getScalarType());
  });
}

llvm::Value *lower_vector_store(const BuiltinCall &site) {
  const VectorAccess access(site, site.argument(0)->getType());
  for (unsigned lane = 0; lane < lanes_of(site.argument(0)->getType()); ++lane) {
    llvm::Value *value = lane_of(site.builder, site.argument(0), lane);
    if (value->getType() != access.element)
      value = to_floating(site, value, access.element);
    site.builder.CreateAlignedStore(value, access.address(lane), access.alignment(lane));
  }
  return nullptr;
}

} // namespace

Lowering conversion_lowering(const BuiltinName &builtin) {
  return llvm::StringSwitch<Lowering>(builtin.name)
      .StartsWith("convert_", lower_convert)
      .StartsWith("vload", lower_vector_load)
      .StartsWith("vstore", lower_vector_store)
      .Default(nullptr);
}

} // namespace kweld::jit
