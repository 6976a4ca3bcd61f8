#pragma once

#include "runtime/execute/engine.h"

#include <map>
#include <mutex>

namespace kweld {

class BuiltKernel;

/// Says which variable, if any, makes a driver build programs otherwise than they ask.
std::string hidden_build_options();

/// A user's program on one engine. See `build_program`.
class BuiltProgram : public std::enable_shared_from_this<BuiltProgram> {
public:
  struct Parts {
    std::shared_ptr<const Program> program;
    /// Present when our compiler has inspected the program.
    std::optional<std::vector<KernelSignature>> signatures;
    /// When present, the driver loads this instead of building the program.
    std::optional<DeviceCode> translation;
    /// Null while the driver's build is put off.
    std::shared_ptr<Module> module;
    /// Why its kernels cannot be fused; empty if they can.
    std::string unreadable;
  };

  BuiltProgram(std::shared_ptr<Engine> engine, Parts parts);

  [[nodiscard]] const Engine &engine() const { return *engine_; }
  Result<std::vector<std::string>> kernel_names();
  /// An unknown name is `invalid_argument`, and lists the names there are. While a kernel lives,
  /// asking again gives the same object.
  Result<std::shared_ptr<const BuiltKernel>> kernel(const std::string &name);
  /// The driver's own build of the program, made now if it was put off.
  Result<std::shared_ptr<Module>> module();

private:
  friend BuiltKernel;

  std::shared_ptr<Engine> engine_;
  Parts parts_;
  Digest digest_;
  std::mutex module_mutex_;
  std::mutex kernels_mutex_;
  std::map<std::string, std::weak_ptr<const BuiltKernel>> kernels_;
};

/// Every `Launch::kernel` that reaches the engine is one of these, made by the same engine.
class BuiltKernel : public Kernel {
public:
  BuiltKernel(std::shared_ptr<BuiltProgram> owner, const std::string &name,
              std::optional<KernelSignature> signature, std::shared_ptr<DriverKernel> driver);

  [[nodiscard]] const Engine &engine() const { return owner_->engine(); }
  /// From our compiler, else from the driver, else absent.
  [[nodiscard]] const std::optional<KernelSignature> &signature() const { return signature_; }
  /// Why the program cannot be fused; empty if it can.
  [[nodiscard]] const std::string &unreadable() const { return owner_->parts_.unreadable; }
  /// Whether KWELD_EXCLUDE names it.
  [[nodiscard]] bool excluded() const { return excluded_; }
  /// What unfused launches run. The first call may build the program.
  Result<DriverKernel *> driver_kernel() const;

private:
  std::shared_ptr<BuiltProgram> owner_;
  std::optional<KernelSignature> signature_;
  bool excluded_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<DriverKernel> driver_;
};

inline const BuiltKernel &built_kernel_of(const Launch &launch) {
  return static_cast<const BuiltKernel &>(*launch.kernel);
}

} // namespace kweld
