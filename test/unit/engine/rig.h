#pragma once

#include "runtime/compile/compiler.h"
#include "runtime/config/stats.h"
#include "runtime/execute/built_program.h"
#include "runtime/execute/queue.h"
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>

#include <list>

namespace kweld::test {

template <class T> T must(Result<T> result) {
  if (!result)
    FAIL(result.error().message);
  if constexpr (!std::is_void_v<T>)
    return *std::move(result);
}

/// Changes a setting until the end of the scope.
class ScopedSetting {
public:
  ScopedSetting(const std::string &variable, const std::string &value);
  ~ScopedSetting();

private:
  std::optional<ScopedEnv> variable_;
};

/// Stands in for the service, so that a test decides what the plan is and when it arrives. By
/// default it welds any number of `add(x, k)` on one buffer into `add_below(x, sum of k, n)`.
class ScriptedCompiler final : public Compiler {
public:
  [[nodiscard]] Digest build_id() const override { return {}; }
  Result<Inspection> inspect(const Program &program, const Device &device) override;
  Result<DeviceCode> translate(const Program &program, const Device &device) override;
  Result<Plan> fuse(const FusionJob &job) override;

  [[nodiscard]] std::vector<FusionJob> jobs() const;

  /// Changes the default plan, or fails.
  std::function<Result<>(const FusionJob &, Plan &)> amend;
  std::optional<Error> inspection_failure;
  std::vector<IncludedFile> includes;

private:
  mutable std::mutex mutex_;
  std::vector<FusionJob> jobs_;
};

/// Appends a node to a plan's formulas.
Formula add_formula(Plan &plan, FormulaNode node);

/// A guard that the first launch has as many work-items as it has in the job's sample.
void guard_size(const FusionJob &job, Plan &plan, bool required);

class SourceContext;

/// An engine on the real OpenCL CPU driver, whose fused code is OpenCL C instead of SPIR-V.
struct Rig {
  explicit Rig(EngineOptions options = {}, QueueProperties properties = {});
  ~Rig();

  static constexpr std::uint64_t items = 64;

  /// Of zeroed ints.
  std::shared_ptr<Allocation> zeros(std::uint64_t count = items,
                                    MemoryKind kind = MemoryKind::buffer);
  /// `x[i] += k` for each of the memory's ints.
  [[nodiscard]] Launch add(const std::shared_ptr<Allocation> &x, int k) const;
  EventPtr record(Launch launch, std::vector<EventPtr> after = {}) const;
  /// Records `launches` additions of `k`, and fuses them.
  Result<> fuse_additions(const std::shared_ptr<Allocation> &x, int launches, int k = 1) const;
  /// Waits, and checks that all the memory's ints are equal.
  [[nodiscard]] int value_of(const std::shared_ptr<Allocation> &x) const;
  [[nodiscard]] std::shared_ptr<Queue> make_queue(QueueProperties properties = {},
                                                  Queue::IssueHandler on_request = nullptr) const;

  /// What has been counted since the rig was made.
  [[nodiscard]] Stats stats() const { return current_stats() - start; }
  /// What the engine is told of the device.
  [[nodiscard]] Device &device() const;
  /// How many of the fused modules that the driver built are still alive.
  [[nodiscard]] std::size_t live_modules() const;

  Stats start = current_stats();
  std::shared_ptr<ScriptedCompiler> compiler = std::make_shared<ScriptedCompiler>();
  std::shared_ptr<SourceContext> context;
  std::shared_ptr<Engine> engine;
  std::shared_ptr<Queue> queue;
  std::shared_ptr<BuiltProgram> program;
  std::shared_ptr<const BuiltKernel> add_kernel;
};

/// The program that every rig builds.
Program rig_program();

} // namespace kweld::test
