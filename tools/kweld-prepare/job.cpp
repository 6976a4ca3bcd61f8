#include "tools/kweld-prepare/job.h"

#include "runtime/backends/devices.h"
#include "runtime/compile/default_compiler.h"
#include "runtime/compile/preparer.h"
#include "runtime/config/stats.h"
#include "runtime/execute/code_cache.h"
#include "runtime/execute/executor.h"
#include "runtime/model/encoding.h"
#include "support/files.h"

#include <cstdlib>
#include <ctime>
#include <sched.h>
#include <thread>
#include <unistd.h>

namespace kweld::preparer {
namespace {

using protocol::MessageKind;

Result<std::shared_ptr<Context>> context_on(const Device &wanted) {
  for (const auto &[backend, devices] : list_devices(wanted.backend))
    for (std::size_t i = 0; devices && i < devices->size(); ++i)
      if (digest_of((*devices)[i]->description()) == digest_of(wanted))
        return (*devices)[i]->make_context();
  return fail(ErrorKind::no_device, "the program's device was not found");
}

/// PoCL compiles a kernel again for each shape of launch, when it first runs, and holds up every
/// other launch meanwhile. This variable has it do so for the binary instead.
void announce_launch(const NdRange &range) {
  constexpr std::uint64_t small_grid = 65535;
  std::string shape;
  for (const std::uint64_t size : range.local)
    shape += std::to_string(size) + "-";
  shape += std::ranges::max(range.global) < small_grid ? "goffs0-smallgrid" : "goffs0";
  setenv("POCL_BINARY_SPECIALIZE_WG", shape.c_str(), 1);
}

/// Even idle work slows a program that shares its core or its caches.
void throttle(std::chrono::steady_clock::time_point start) {
  constexpr std::chrono::milliseconds advance{500};
  constexpr int time_for_each_used = 20;
  const std::chrono::milliseconds used(std::clock() / (CLOCKS_PER_SEC / 1000));
  std::this_thread::sleep_until(start + time_for_each_used * (used - advance));
}

Result<> build_kernels(const FusionJob &job, const Plan &plan, bool throttled) {
  const auto start = std::chrono::steady_clock::now();
  const auto is_built = [&](const Step &step) {
    return !step.fused || default_compiler()->load_binary(job.device, step.fused->code);
  };
  if (std::ranges::all_of(plan.steps, is_built))
    return {};
  KWELD_ASSIGN(const auto context, context_on(job.device));
  CodeCache cache(context, default_compiler());
  std::vector<std::int64_t> numbers;
  evaluate(plan.formulas, job.sample, numbers);
  for (const Step &step : plan.steps) {
    if (is_built(step))
      continue;
    if (throttled)
      throttle(start);
    KWELD_ASSIGN(const auto code, cache.load(step.fused->code));
    KWELD_ASSIGN(const auto kernel, code->module()->make_kernel(step.fused->entry));
    if (const auto range = range_of(*step.fused, numbers, job.device, kernel->limits()))
      announce_launch(*range);
    code->save_binary(nullptr);
  }
  return {};
}

void become_idle() {
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
}

/// A plan that leaves most launches gains little, and has the most kernels to build.
bool is_promising(const Plan &plan, const Request &request) {
  return 2 * plan.steps.size() <= request.launches.size();
}

Result<std::string> answer_to(const protocol::Message &request, Priority priority) {
  if (priority == Priority::idle)
    become_idle();
  if (request.kind == MessageKind::inspect) {
    KWELD_ASSIGN(const auto job, decode<protocol::ProgramJob>(request.payload));
    if (chdir(job.directory.c_str()) != 0)
      return fail_with_errno("enter", job.directory);
    return default_compiler()->inspect(job.program, job.device).map(encode<Inspection>);
  }
  KWELD_ASSIGN(const auto job, decode<FusionJob>(request.payload));
  KWELD_ASSIGN(const Plan plan, default_compiler()->fuse(job));
  const bool throttled = priority != Priority::normal && !is_promising(plan, job.request);
  if (throttled)
    become_idle();
  // The program builds what is missing itself, and then reports any failure as its own.
  std::ignore = build_kernels(job, plan, throttled);
  return encode(plan);
}

} // namespace

protocol::Message do_job(const protocol::Message &request, Priority priority) {
  Result<std::string> payload = answer_to(request, priority);
  if (!payload)
    return {MessageKind::failure, encode(payload.error())};
  const Stats stats = current_stats();
  return {MessageKind::answer,
          encode(Answer{*std::move(payload), stats.compilations, stats.disk_hits, stats.shared_hits,
                        stats.driver_builds})};
}

} // namespace kweld::preparer
