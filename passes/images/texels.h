#pragma once

#include "runtime/model/image.h"

#include <llvm/IR/IRBuilder.h>

namespace kweld::passes {

/// How a driver converts between the colours of image functions and the texels of one format.
class TexelFormat {
public:
  TexelFormat(const ImageFormat &format, const ImageRules &rules);

  /// Whether kweld can repeat the conversions bit for bit. The last three need that.
  [[nodiscard]] bool is_known() const;
  [[nodiscard]] bool is_unsigned() const;
  /// One integer for each channel.
  llvm::Type *texel_type(llvm::LLVMContext &context) const;
  /// That of the functions which suit the format.
  llvm::Type *colour_type(llvm::LLVMContext &context) const;

  llvm::Value *encode(llvm::IRBuilderBase &builder, llvm::Value *colour) const;
  llvm::Value *decode(llvm::IRBuilderBase &builder, llvm::Value *texel) const;
  /// What a read outside the image yields, unless it is clamped to the edge.
  llvm::Constant *border(llvm::LLVMContext &context) const;

private:
  [[nodiscard]] bool is_integer() const;
  /// The integer that stands for 1.0 in a normalized channel.
  [[nodiscard]] double scale() const;
  llvm::Constant *blank(llvm::LLVMContext &context, bool is_clear) const;
  llvm::Value *encode_channels(llvm::IRBuilderBase &builder, llvm::Value *values) const;
  llvm::Value *decode_channels(llvm::IRBuilderBase &builder, llvm::Value *texel) const;

  ImageFormat format_;
  ImageRules rules_;
  /// The colour's lanes that a texel keeps. Nobody sees their order. Empty if they are not known.
  llvm::SmallVector<unsigned, 4> lanes_;
  unsigned channel_bits_ = 8;
};

} // namespace kweld::passes
