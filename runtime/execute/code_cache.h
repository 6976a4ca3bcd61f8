#pragma once

#include "runtime/execute/backend.h"
#include "runtime/model/plan.h"

#include <mutex>
#include <unordered_map>

namespace kweld {

class StoredCompiler;

/// Device code that a driver has built.
class LoadedCode {
public:
  [[nodiscard]] const std::shared_ptr<Module> &module() const { return module_; }

  /// Whether the store still lacks the driver's binary.
  [[nodiscard]] bool is_unsaved() const { return unsaved_; }
  /// Stores the binary: at once, or in the background after a launch, since PoCL finishes
  /// compiling a kernel only when it first runs.
  void save_binary(DriverEvent *first_launch);

private:
  friend class CodeCache;

  std::mutex building_;
  std::shared_ptr<Module> module_;
  std::atomic<bool> unsaved_{false};
  std::function<void()> save_;
};

/// Builds each distinct piece of code once, from a stored binary if there is one. It owns nothing:
/// code lives as long as a plan uses it.
class CodeCache {
public:
  /// `store` may be null.
  CodeCache(std::shared_ptr<Context> context, std::shared_ptr<StoredCompiler> store)
      : context_(std::move(context)), store_(std::move(store)) {}

  Result<std::shared_ptr<LoadedCode>> load(const DeviceCode &code);
  /// Whether loading the plan's code would take a build that a stored binary could spare.
  [[nodiscard]] bool lacks_binaries_for(const Plan &plan) const;

private:
  [[nodiscard]] bool keeps_binaries() const;
  std::shared_ptr<LoadedCode> entry_for(const DeviceCode &code);

  std::shared_ptr<Context> context_;
  std::shared_ptr<StoredCompiler> store_;
  std::mutex mutex_;
  std::unordered_map<Digest, std::weak_ptr<LoadedCode>> entries_;
};

} // namespace kweld
