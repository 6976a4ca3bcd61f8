#pragma once

#include "passes/analysis/summary.h"

#include <llvm/IR/Function.h>

/// The analysis sees an image as a memory of texels. A kernel's image functions first become
/// kweld's own, which name that memory. Where the texel is known, those become a load or a store
/// and a conversion, so that every pass treats them as it treats a buffer's. What is left of the
/// loads and stores in the fused kernel becomes image functions again.
namespace kweld::passes {

/// Replaces each use of the kernel's images and samplers by what the launch gives it, and works out
/// coordinates lane by lane. Returns the first parameter that has a use which it cannot replace.
const llvm::Argument *bind_images(llvm::Function &kernel, const LaunchShape &launch,
                                  const Request &request, FormulaTable &table);

/// Makes a store of each write, and a load of each read of a single texel whose conversion can be
/// repeated. Any other stays, and may touch the whole image. Returns whether it changed the code.
bool expose_texels(Stage &stage, const Request &request, const ImageRules &rules,
                   StageContext &context, Proof &proof);

/// Turns the loads and stores that remain back into image functions, and spells out the conversions
/// of texels that pass from one stage to another. Returns an image that is reached in another way.
std::optional<std::uint32_t> restore_images(llvm::Function &stage, const Request &request,
                                            const ImageRules &rules);

/// In SPIR-V's numbers.
enum class ImageAccess : std::uint8_t { read_only, write_only, read_write };

/// What a restored stage has in place of one parameter.
struct ImageUse {
  std::uint32_t memory;
  ImageAccess access;
  auto operator<=>(const ImageUse &) const = default;
};

std::optional<ImageUse> image_use_of(const llvm::Value *value);

/// Makes a sampler of its state.
inline constexpr llvm::StringLiteral sampler_initializer = "__translate_sampler_initializer";
bool makes_sampler(const llvm::Value &value);

} // namespace kweld::passes
