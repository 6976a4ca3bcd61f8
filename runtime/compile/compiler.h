#pragma once

#include "runtime/model/plan.h"
#include "support/result.h"

namespace kweld {

/// The compiler service, as the engine sees it. Every call may come from any thread, and blocks.
/// A fault in the user's program is `build_failed`; a crash or a missed deadline is
/// `compiler_unavailable`.
class Compiler {
public:
  virtual ~Compiler() = default;

  /// Names the compiler's build, without starting it.
  [[nodiscard]] virtual Digest build_id() const = 0;

  /// Checks a program, and lists its kernels and the files that it includes.
  virtual Result<Inspection> inspect(const Program &program, const Device &device) = 0;

  /// Compiles a whole program, unfused, for a driver that does not take it as it is.
  virtual Result<DeviceCode> translate(const Program &program, const Device &device) = 0;

  /// The plan passes `check_plan`. A stored one may have been made for another sample.
  virtual Result<Plan> fuse(const FusionJob &job) = 0;
};

} // namespace kweld
