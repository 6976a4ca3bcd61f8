#pragma once

#include "runtime/execute/backend.h"
#include "test/unit/jit/calculations.h"

namespace kweld::test::jit {

/// Runs programs as the driver builds them and as kweld's compiler translates them.
class Comparison {
public:
  explicit Comparison(DriverDevice &device);

  /// What the compiler is told of the device.
  Device described;

  void check_family(const Family &family, const Program &program);
  void check_family(const Family &family, const std::string &options = "");

  /// The kernel `k` takes a zeroed buffer, a buffer of integers, and then `more`.
  /// `drivers_options` are for the driver's build alone.
  void check_kernel(const std::string &source, const NdRange &range,
                    const std::vector<DriverArgument> &more = {},
                    const std::string &drivers_options = "");

private:
  std::shared_ptr<Module> translated(const Program &program);
  std::string output_of(Module &module, const std::string &input, std::size_t size,
                        const NdRange &range, const std::vector<DriverArgument> &more);

  std::shared_ptr<Context> context_;
  std::shared_ptr<DriverQueue> queue_;
};

} // namespace kweld::test::jit
