#pragma once

#include "runtime/execute/address_map.h"
#include "runtime/execute/backend.h"
#include "runtime/execute/engine_options.h"

namespace kweld {

class PlanCache;

/// Fusion for one device in one context: its programs, its plans in memory, and its unified shared
/// memory. Queues (queue.h) do the recording. Every call may come from any thread.
class Engine {
public:
  static std::shared_ptr<Engine> create(std::shared_ptr<Context> context,
                                        EngineOptions options = {});
  /// Use `create`.
  Engine(std::shared_ptr<Context> context, EngineOptions options);

  [[nodiscard]] Context &context() const { return *context_; }
  [[nodiscard]] const Device &device() const { return context_->device(); }
  [[nodiscard]] const EngineOptions &options() const { return options_; }
  /// The front end adds each allocation that has an address, and removes it when it is freed.
  [[nodiscard]] AddressMap &addresses() { return addresses_; }
  [[nodiscard]] PlanCache &plans() const { return *plans_; }

private:
  std::shared_ptr<Context> context_;
  EngineOptions options_;
  AddressMap addresses_;
  std::shared_ptr<PlanCache> plans_;
};

} // namespace kweld
