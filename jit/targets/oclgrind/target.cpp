#include "jit/targets/spirv/target.h"

namespace kweld::targets::oclgrind {

std::unique_ptr<jit::Target> make(const Device &device) {
  auto target = std::make_unique<jit::SpirvTarget>(device);
  // It drops what its precompiled header was not built with.
  target->dialect.ignored_options = "-cl-fast-relaxed-math -cl-finite-math-only "
                                    "-cl-single-precision-constant -cl-unsafe-math-optimizations";
  target->ordering = jit::DeviceOrdering::fences;
  return target;
}

} // namespace kweld::targets::oclgrind
