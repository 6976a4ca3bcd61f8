#include "jit/targets/target.h"

#include "jit/targets/spirv/target.h"

#define KWELD_TARGET(name)                                                                         \
  namespace kweld::targets::name {                                                                 \
  std::unique_ptr<jit::Target> make(const Device &device);                                         \
  }
#include "targets.def"
#undef KWELD_TARGET

namespace kweld::jit {

std::unique_ptr<Target> target_for(const Device &device) {
  const std::string_view folder = profile_of(device).target;
#define KWELD_TARGET(name)                                                                         \
  if (folder == #name)                                                                             \
    return targets::name::make(device);
#include "targets.def"
#undef KWELD_TARGET
  return std::make_unique<SpirvTarget>(device);
}

} // namespace kweld::jit
