#include "passes/images/texels.h"

#include "passes/builtins.h"
#include "passes/images/calls.h"

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr unsigned alpha_lane = 3;

SmallVector<unsigned, 4> kept_lanes(ChannelOrder order) {
  switch (order) {
  case ChannelOrder::r:
    return {0};
  case ChannelOrder::a:
    return {alpha_lane};
  case ChannelOrder::rg:
    return {0, 1};
  case ChannelOrder::rgba:
  case ChannelOrder::bgra:
  case ChannelOrder::argb:
    return {0, 1, 2, alpha_lane};
  default:
    return {};
  }
}

/// Zero for a packed type.
unsigned bits_in_channel(ChannelType type) {
  using enum ChannelType;
  if (is_contained({snorm8, unorm8, int8, uint8}, type))
    return 8;
  if (is_contained({snorm16, unorm16, int16, uint16, half}, type))
    return 16;
  return is_contained({int32, uint32, single}, type) ? 32 : 0;
}

/// The driver's functions for `half` take an address.
Value *room_for(IRBuilderBase &builder, Type *texel) {
  return IRBuilder<>(&*builder.GetInsertBlock()->getParent()->getEntryBlock().begin())
      .CreateAlloca(texel);
}

/// As it ends a function's name.
std::string width_of(const Type *type) {
  return type->isVectorTy() ? std::to_string(lanes_of(type)) : "";
}

} // namespace

TexelFormat::TexelFormat(const ImageFormat &format, const ImageRules &rules)
    : format_(format), rules_(rules), lanes_(kept_lanes(format.order)) {
  if (lanes_.size() * bits_in_channel(format.channel) == std::size_t{8} * format.texel_bytes)
    channel_bits_ = bits_in_channel(format.channel);
  else
    lanes_.clear();
}

bool TexelFormat::is_integer() const {
  return format_.channel >= ChannelType::int8 && format_.channel <= ChannelType::uint32;
}

bool TexelFormat::is_unsigned() const {
  using enum ChannelType;
  return is_contained({unorm8, unorm16, uint8, uint16, uint32}, format_.channel);
}

bool TexelFormat::is_known() const {
  if (lanes_.empty())
    return false;
  // Narrow integers count with the normalized ones: not every driver saturates them as it should.
  if (is_integer() || format_.channel <= ChannelType::unorm16)
    return channel_bits_ == 32 || rules_.scaling != ImageRules::Scaling::unknown;
  return format_.channel == ChannelType::half ? rules_.rounds_halves : rules_.keeps_floats;
}

double TexelFormat::scale() const {
  return static_cast<double>(maxUIntN(is_unsigned() ? channel_bits_ : channel_bits_ - 1));
}

Type *TexelFormat::texel_type(LLVMContext &context) const {
  Type *channel = Type::getIntNTy(context, channel_bits_);
  const unsigned channels = 8 * format_.texel_bytes / channel_bits_;
  return channels == 1 ? channel : FixedVectorType::get(channel, channels);
}

Type *TexelFormat::colour_type(LLVMContext &context) const {
  return FixedVectorType::get(is_integer() ? Type::getInt32Ty(context) : Type::getFloatTy(context),
                              4);
}

Constant *TexelFormat::blank(LLVMContext &context, bool is_clear) const {
  Type *lane = colour_type(context)->getScalarType();
  Constant *zero = Constant::getNullValue(lane);
  Constant *one = is_integer() ? ConstantInt::get(lane, 1) : ConstantFP::get(lane, 1);
  return ConstantVector::get({zero, zero, zero, is_clear ? zero : one});
}

Constant *TexelFormat::border(LLVMContext &context) const {
  return blank(context, rules_.has_clear_border || is_contained(lanes_, alpha_lane));
}

Value *TexelFormat::encode(IRBuilderBase &builder, Value *colour) const {
  SmallVector<Value *, 4> kept;
  for (const unsigned lane : lanes_)
    kept.push_back(builder.CreateExtractElement(colour, lane));
  return encode_channels(builder, pack_lanes(builder, kept));
}

Value *TexelFormat::decode(IRBuilderBase &builder, Value *texel) const {
  Value *channels = decode_channels(builder, texel);
  Value *colour = blank(builder.getContext(), is_integer() && rules_.has_clear_integers);
  for (const auto &[channel, lane] : enumerate(lanes_))
    colour = builder.CreateInsertElement(colour, lane_of(builder, channels, channel), lane);
  return colour;
}

/// The conversions are the driver's own functions, as in its image functions.
Value *TexelFormat::encode_channels(IRBuilderBase &builder, Value *values) const {
  Type *texel = texel_type(builder.getContext());
  const std::string given = mangled(values->getType(), is_unsigned());
  if (channel_bits_ == 32)
    return builder.CreateBitCast(values, texel);
  if (format_.channel == ChannelType::half) {
    Value *room = room_for(builder, texel);
    call_builtin(builder, mangle_builtin("vstore_half" + width_of(texel), given + "mPDh"),
                 builder.getVoidTy(), {values, builder.getInt64(0), room});
    return builder.CreateLoad(texel, room);
  }
  if (!is_integer())
    values = builder.CreateFMul(values, ConstantFP::get(values->getType(), scale()));
  const std::string name = std::string(is_unsigned() ? "convert_u" : "convert_") +
                           (channel_bits_ == 8 ? "char" : "short") + width_of(texel) +
                           (is_integer() ? "_sat" : "_sat_rte");
  return call_pure_builtin(builder, mangle_builtin(name, given), texel, values);
}

Value *TexelFormat::decode_channels(IRBuilderBase &builder, Value *texel) const {
  Type *real = texel->getType()->getWithNewType(builder.getFloatTy());
  if (format_.channel == ChannelType::single)
    return builder.CreateBitCast(texel, real);
  if (format_.channel == ChannelType::half) {
    Value *room = room_for(builder, texel->getType());
    builder.CreateStore(texel, room);
    return call_builtin(builder, mangle_builtin("vload_half" + width_of(real), "mPKDh"), real,
                        {builder.getInt64(0), room});
  }
  Value *whole =
      builder.CreateIntCast(texel, texel->getType()->getWithNewBitWidth(32), !is_unsigned());
  if (is_integer())
    return whole;
  Value *number = builder.CreateSIToFP(whole, real);
  number = rules_.scaling == ImageRules::Scaling::by_division
               ? builder.CreateFDiv(number, ConstantFP::get(real, scale()))
               : builder.CreateFMul(number, ConstantFP::get(real, 1 / static_cast<float>(scale())));
  Value *lowest = ConstantFP::get(real, -1);
  return is_unsigned()
             ? number
             : builder.CreateSelect(builder.CreateFCmpOLT(number, lowest), lowest, number);
}

} // namespace kweld::passes
