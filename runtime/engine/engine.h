#pragma once

#include "cache/entry.h"
#include "runtime/engine/address_map.h"
#include "runtime/engine/backend.h"
#include "runtime/engine/built_program.h"

namespace kweld {

class Compiler;
class Observer;
class PlanCache;
class StoredCompiler;

/// The process's compiler service, behind the stores that the settings name.
std::shared_ptr<StoredCompiler> default_compiler();

/// Writes to its disk store without waiting for the store's lock, unless the process is exiting.
void save_in_background(cache::Entry entry);

enum class CompileMode : std::uint8_t { blocking, background };

struct EngineOptions {
  /// What KWELD_COMPILE=auto means.
  CompileMode compile_mode = CompileMode::blocking;
  /// Null: `default_compiler()`.
  std::shared_ptr<Compiler> compiler;
  std::shared_ptr<Observer> observer;
  /// Asks for the IR before and after, in each plan.
  bool keep_ir = false;
};

/// Fusion for one device in one context: its programs, its plans in memory, and its unified shared
/// memory. Queues (queue.h) do the recording. Every call may come from any thread.
class Engine : public std::enable_shared_from_this<Engine> {
public:
  static std::shared_ptr<Engine> create(std::shared_ptr<Context> context,
                                        EngineOptions options = {});
  /// Use `create`.
  Engine(std::shared_ptr<Context> context, EngineOptions options);
  ~Engine();

  [[nodiscard]] Context &context() const { return *context_; }
  [[nodiscard]] const Device &device() const { return context_->device(); }
  [[nodiscard]] const EngineOptions &options() const { return options_; }
  /// The front end adds each allocation that has an address, and removes it when it is freed.
  [[nodiscard]] AddressMap &addresses() { return addresses_; }
  [[nodiscard]] PlanCache &plans() const { return *plans_; }

  /// Checks a program with our compiler, whose message a `build_failed` error carries. The driver
  /// builds it when a kernel first runs unfused, or at once if it includes files. If our compiler
  /// is unavailable, or rejects source that the driver takes, the driver's build decides.
  Result<std::shared_ptr<BuiltProgram>> build(Program program);

  /// Waits until nothing is being compiled in the background.
  void wait_for_compiler();

private:
  std::shared_ptr<Context> context_;
  EngineOptions options_;
  AddressMap addresses_;
  std::shared_ptr<PlanCache> plans_;
};

} // namespace kweld
