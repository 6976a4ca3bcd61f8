#pragma once

#include "passes/images/images.h"

#include <llvm/IR/IRBuilder.h>

// The calls that stand for an image's functions between binding and restoring.

namespace kweld::passes {

/// The sampler of a read that has none.
inline constexpr std::uint32_t no_sampler = 0;

/// One of four calls. A `read` or a `write` touches the image's memory. The two others touch
/// nothing: they convert a texel, and remember the read or the write that they came from.
struct ImageCall {
  enum class Kind : std::uint8_t { read, write, decode, encode };

  Kind kind = Kind::read;
  ImageUse image{};
  std::uint32_t sampler = no_sampler;
  llvm::Value *place = nullptr;
  /// The colour or the texel that it is given. A read has none.
  llvm::Value *data = nullptr;

  static std::optional<ImageCall> of(const llvm::Value *value);
  llvm::CallInst *emit(llvm::IRBuilderBase &builder, llvm::Type *result) const;
};

/// Such as "image2d_array".
llvm::StringRef name_of(ImageType type);
/// An array's layer counts as one.
unsigned dimensions_of(ImageType type);
bool is_layer(ImageType type, unsigned dimension);
/// Whether the sampler takes integer coordinates, and so yields one texel or the border.
bool picks_texels(std::uint32_t sampler);

/// A 32-bit size.
llvm::Value *emit_extent(llvm::IRBuilderBase &builder, const ImageShape &image, unsigned dimension);
/// A scalar, or two or four lanes, as image functions take coordinates.
llvm::Value *pack_lanes(llvm::IRBuilderBase &builder, llvm::ArrayRef<llvm::Value *> lanes);

/// Of a scalar or a vector, as in a function's name.
std::string mangled(const llvm::Type *type, bool is_unsigned = false);

} // namespace kweld::passes
