#include "passes/analysis/index_analysis.h"
#include "passes/images/calls.h"
#include "passes/images/texels.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// An image function that reaches one texel.
struct TexelAccess {
  CallInst *call;
  const ImageShape *image;
  /// For each dimension of a write, whether it is proven to stay inside the image.
  std::array<bool, 3> is_inside{};
};

/// A kernel that may read its own writes orders them by fences for images, which would not order
/// the memory that took the image's place.
bool reaches_one_texel(const CallInst &call, const ImageCall &access, const TexelFormat &format) {
  const bool writes = access.kind == ImageCall::Kind::write;
  return access.image.access != ImageAccess::read_write && picks_texels(access.sampler) &&
         access.place->getType()->isIntOrIntVectorTy() && (writes || format.is_known()) &&
         (writes ? access.data : &call)->getType() == format.colour_type(call.getContext());
}

void prove_inside(TexelAccess &write, Value *place, IndexAnalysis &indices, FormulaTable &table,
                  Proof &proof) {
  FormReader reader = indices.reader_in(indices.scope_of(*write.call->getParent()));
  for (unsigned dimension = 0; dimension < dimensions_of(write.image->format.type); ++dimension) {
    Value *coordinate =
        place->getType()->isVectorTy() ? findScalarElement(place, dimension) : place;
    if (!coordinate)
      continue;
    const Interval range = reader.exact(indices.evolution.getSCEV(coordinate), true).interval();
    write.is_inside[dimension] = proof.assume(
        0 <= range.low && range.high + 1 <= table.load(write.image->extent_at + 4 * dimension, 4));
  }
}

Value *texel_address(IRBuilderBase &builder, const ImageShape &image,
                     ArrayRef<Value *> coordinates) {
  Value *offset = builder.getInt64(0);
  Value *stride = builder.getInt64(image.format.texel_bytes);
  for (const auto &[dimension, coordinate] : enumerate(coordinates)) {
    offset = builder.CreateAdd(
        builder.CreateMul(builder.CreateSExt(coordinate, builder.getInt64Ty()), stride), offset);
    stride = builder.CreateMul(
        stride, builder.CreateSExt(emit_extent(builder, image, dimension), builder.getInt64Ty()));
  }
  return builder.CreatePtrAdd(memory_variable(*builder.GetInsertBlock()->getModule(), image.memory),
                              offset);
}

/// It loads the nearest texel even for the border, whose colour the conversion puts in its place.
void expose_read(const TexelAccess &read, ImageCall access, Type *texel) {
  IRBuilder<> builder(read.call);
  SmallVector<Value *, 3> coordinates;
  for (unsigned dimension = 0; dimension < dimensions_of(read.image->format.type); ++dimension) {
    Value *last =
        builder.CreateSub(emit_extent(builder, *read.image, dimension), builder.getInt32(1));
    Value *coordinate = builder.CreateBinaryIntrinsic(
        Intrinsic::smax, lane_of(builder, access.place, dimension), builder.getInt32(0));
    coordinates.push_back(builder.CreateBinaryIntrinsic(Intrinsic::smin, coordinate, last));
  }
  access.kind = ImageCall::Kind::decode;
  access.data = builder.CreateAlignedLoad(texel, texel_address(builder, *read.image, coordinates),
                                          Align(read.image->format.texel_bytes));
  replace_and_erase(read.call, access.emit(builder, read.call->getType()));
}

/// OpenCL leaves a write outside the image undefined, but drivers drop it, and programs rely on
/// that.
void expose_write(const TexelAccess &write, ImageCall access, Type *texel) {
  IRBuilder<> builder(write.call);
  SmallVector<Value *, 3> coordinates;
  for (unsigned dimension = 0; dimension < dimensions_of(write.image->format.type); ++dimension) {
    coordinates.push_back(lane_of(builder, access.place, dimension));
    if (!write.is_inside[dimension])
      enter_if(builder, builder.CreateICmpULT(coordinates.back(),
                                              emit_extent(builder, *write.image, dimension)));
  }
  access.kind = ImageCall::Kind::encode;
  Value *encoded = access.emit(builder, texel);
  builder.CreateAlignedStore(encoded, texel_address(builder, *write.image, coordinates),
                             Align(write.image->format.texel_bytes));
  write.call->eraseFromParent();
}

} // namespace

bool expose_texels(Stage &stage, const Request &request, const ImageRules &rules,
                   StageContext &context, Proof &proof) {
  if (request.images.empty())
    return false;
  IndexAnalysis indices(*stage.function, context.analyses, context.table, stage.geometry, proof);
  std::vector<TexelAccess> found;
  for (Instruction &instruction : instructions(*stage.function)) {
    const auto access = ImageCall::of(&instruction);
    const ImageShape *image = access ? request.image(access->image.memory) : nullptr;
    if (!image || !reaches_one_texel(cast<CallInst>(instruction), *access, {image->format, rules}))
      continue;
    found.push_back({cast<CallInst>(&instruction), image});
    if (access->kind == ImageCall::Kind::write)
      prove_inside(found.back(), access->place, indices, context.table, proof);
  }
  for (const TexelAccess &each : found) {
    const ImageCall access = *ImageCall::of(each.call);
    (access.kind == ImageCall::Kind::write ? expose_write : expose_read)(
        each, access, TexelFormat(each.image->format, rules).texel_type(each.call->getContext()));
  }
  return !found.empty();
}

} // namespace kweld::passes
