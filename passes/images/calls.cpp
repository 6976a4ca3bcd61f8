#include "passes/images/calls.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/IR/Module.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// By `ImageCall::Kind`. Their operands are: data, memory, access, sampler, place.
constexpr StringLiteral image_call_names[] = {"__kweld_read_image", "__kweld_write_image",
                                              "__kweld_decode_texel", "__kweld_encode_texel"};

std::uint32_t number_at(const CallInst &call, unsigned operand) {
  return cast<ConstantInt>(call.getArgOperand(operand))->getZExtValue();
}

} // namespace

std::optional<ImageCall> ImageCall::of(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  const auto *name = find(image_call_names, call ? builtin_name(*call) : "");
  if (name == std::end(image_call_names))
    return std::nullopt;
  const auto kind = static_cast<Kind>(name - image_call_names);
  const auto memory = kind <= Kind::write ? memory_of(call->getArgOperand(1)) : number_at(*call, 1);
  if (!memory)
    return std::nullopt;
  return ImageCall{kind,
                   {*memory, static_cast<ImageAccess>(number_at(*call, 2))},
                   number_at(*call, 3),
                   call->getArgOperand(4),
                   kind == Kind::read ? nullptr : call->getArgOperand(0)};
}

CallInst *ImageCall::emit(IRBuilderBase &builder, Type *result) const {
  Value *given = data ? data : builder.getInt32(0);
  Value *memory = builder.getInt32(image.memory);
  if (kind <= Kind::write)
    memory = memory_variable(*builder.GetInsertBlock()->getModule(), image.memory);
  CallInst *call = call_pure_builtin(
      builder,
      mangle_builtin(image_call_names[static_cast<int>(kind)],
                     mangled(given->getType()) + mangled(place->getType()) + mangled(result)),
      result,
      {given, memory, builder.getInt32(static_cast<int>(image.access)), builder.getInt32(sampler),
       place});
  if (kind <= Kind::write)
    call->getCalledFunction()->setMemoryEffects(
        MemoryEffects::argMemOnly(kind == Kind::read ? ModRefInfo::Ref : ModRefInfo::Mod));
  return call;
}

bool makes_sampler(const Value &value) {
  return isa<CallInst>(value) && builtin_name(cast<CallInst>(value)) == sampler_initializer;
}

StringRef name_of(ImageType type) {
  constexpr std::array names{"image1d", "image1d_array", "image2d", "image2d_array", "image3d"};
  return names[static_cast<int>(type)];
}

unsigned dimensions_of(ImageType type) {
  return type == ImageType::line ? 1 : type <= ImageType::plane ? 2 : 3;
}

bool is_layer(ImageType type, unsigned dimension) {
  return (type == ImageType::line_array || type == ImageType::plane_array) &&
         dimension + 1 == dimensions_of(type);
}

bool picks_texels(std::uint32_t sampler) {
  return sampler == no_sampler || ((sampler & ~sampling::addressing) == sampling::nearest &&
                                   (sampler & sampling::addressing) <= sampling::clamp_to_border);
}

Value *emit_extent(IRBuilderBase &builder, const ImageShape &image, unsigned dimension) {
  return emit_value(builder, image.extent_at + 4 * dimension, 4);
}

Value *pack_lanes(IRBuilderBase &builder, ArrayRef<Value *> lanes) {
  if (lanes.size() == 1)
    return lanes[0];
  Value *packed =
      Constant::getNullValue(FixedVectorType::get(lanes[0]->getType(), PowerOf2Ceil(lanes.size())));
  for (const auto &[lane, scalar] : enumerate(lanes))
    packed = builder.CreateInsertElement(packed, scalar, lane);
  return packed;
}

std::string mangled(const Type *type, bool is_unsigned) {
  const Type *scalar = type->getScalarType();
  const std::string lanes = type->isVectorTy() ? "Dv" + std::to_string(lanes_of(type)) + "_" : "";
  if (!scalar->isIntegerTy())
    return lanes + (scalar->isVoidTy() ? "v" : scalar->isHalfTy() ? "Dh" : "f");
  return lanes + (is_unsigned ? "htj" : "csi")[Log2_32(scalar->getIntegerBitWidth() / 8)];
}

} // namespace kweld::passes
