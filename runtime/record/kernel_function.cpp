#include "runtime/record/kernel_function.h"

#include "runtime/record/traces/ring.h"

namespace kweld::record {

bool KernelFunction::bind(BuiltProgram &program, std::uint64_t key) {
  auto kernel = program.kernel(name);
  const auto driver = kernel.and_then([](const auto &made) { return made->driver_kernel(); });
  if (!driver)
    return false;
  built = *std::move(kernel);
  limits = &(*driver)->limits();
  token = mix(key, std::hash<std::string>()(name));
  return true;
}

} // namespace kweld::record
