#include "jit/targets/spirv/target.h"

namespace kweld::targets::oclgrind {

/// It differs from any other driver that takes only source in its profile alone.
std::unique_ptr<jit::Target> make(const Device &device) {
  return std::make_unique<jit::SpirvTarget>(device);
}

} // namespace kweld::targets::oclgrind
