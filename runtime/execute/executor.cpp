#include "runtime/execute/executor.h"

#include "runtime/config/diagnostics.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/execute/built_program.h"
#include "runtime/execute/group_size.h"

#include <algorithm>

namespace kweld {
namespace {

Result<> issue_kernel(DriverQueue &queue, const Launch &launch, const Ordering &ordering) {
  KWELD_ASSIGN(DriverKernel * kernel, built_kernel_of(launch).driver_kernel());
  const std::size_t count = launch.arguments.size();
  std::array<DriverArgument, 12> few;
  std::vector<DriverArgument> many(count > few.size() ? count : 0);
  const std::span<DriverArgument> views(many.empty() ? few.data() : many.data(), count);
  std::ranges::transform(launch.arguments, views.begin(), [](const Argument &argument) {
    if (argument.part)
      return DriverArgument{argument.kind, &allocation_of(*argument.part)};
    return DriverArgument{argument.kind, static_cast<Allocation *>(argument.memory.get()),
                          argument.amount, argument.bytes};
  });
  Result<> issued = queue.launch(*kernel, views, launch.range, ordering);
  if (!issued)
    issued.error().message.insert(0, "kernel " + launch.kernel->name() + ": ");
  return issued;
}

DriverArgument argument_from(const ArgumentSource &source, const Executor::Run &run) {
  switch (source.kind) {
  case SourceKind::memory:
    return {.kind = ArgumentKind::pointer,
            .memory = &allocation_of(*run.bound.memories[source.index])};
  case SourceKind::bytes:
    return {.bytes = {run.bound.values.data() + source.index, source.size}};
  case SourceKind::formula:
    return {.bytes = {reinterpret_cast<const char *>(&run.numbers[source.index]), source.size}};
  case SourceKind::workspace:
    return {.kind = ArgumentKind::pointer};
  default:
    // Drivers reject empty local memory.
    return {.kind = ArgumentKind::local,
            .amount =
                static_cast<std::uint64_t>(std::max<std::int64_t>(run.numbers[source.index], 1))};
  }
}

Refusal refusal_of_step(Reason reason, const Batch &batch, const Step &step) {
  Refusal refusal{.reason = reason, .launches = step.launches};
  for (const std::uint32_t index : step.launches)
    if (const auto &kernel = batch.launches[index].kernel)
      refusal.kernels.push_back(kernel->name());
  return refusal;
}

} // namespace

void count_fused_launch(const FusedKernel &fused, std::span<const std::int64_t> numbers) {
  count(Counter::kernels_launched);
  count(Counter::fused_launches);
  count(Counter::buffers_internalized, fused.internalized.size());
  count(Counter::bytes_saved, std::max<std::int64_t>(numbers[fused.bytes_saved], 0));
}

Result<> issue_launch(DriverQueue &queue, const Launch &launch, const Ordering &ordering) {
  if (launch.operation == Operation::kernel)
    return issue_kernel(queue, launch, ordering);
  const Argument &target = launch.arguments[0];
  const Argument &source = launch.arguments[1];
  const std::uint64_t items = launch.range.global[0];
  if (launch.operation == Operation::fill)
    return queue.fill(allocation_of(*target.memory), target.amount, items * source.bytes.size(),
                      source.bytes, ordering);
  return queue.copy(allocation_of(*target.memory), target.amount, allocation_of(*source.memory),
                    source.amount, items, ordering);
}

std::optional<NdRange> range_of(const FusedKernel &fused, std::span<const std::int64_t> numbers,
                                const Device &device, const KernelLimits &limits) {
  NdRange range{.dimensions = fused.dimensions, .local = {1, 1, 1}};
  for (std::size_t d = 0; d < fused.dimensions; ++d) {
    if (numbers[fused.global[d]] < 0)
      return std::nullopt;
    range.global[d] = numbers[fused.global[d]];
    if (fused.local)
      range.local[d] = numbers[(*fused.local)[d]];
  }
  if (!fused.local) {
    range.local = choose_group(device, limits, range);
    for (std::size_t d = 0; d < fused.dimensions; ++d)
      range.global[d] = (range.global[d] + range.local[d] - 1) / range.local[d] * range.local[d];
  }
  return range;
}

Executor::Executor(Context &context, DriverQueue &queue)
    : device_(context.device()), queue_(queue), in_order_(queue.properties().in_order),
      workspace_(context) {}

void Executor::start(std::span<const DriverEventPtr> after) {
  after_ = after;
  last_.reset();
}

void Executor::follow(DriverEventPtr event) {
  last_ = std::move(event);
  after_ = {&last_, 1};
}

DriverEventPtr Executor::take_last_event() {
  after_ = {};
  reports_.clear();
  return std::move(last_);
}

template <class Command>
Result<> Executor::issue(bool wants_event, StepReport &report, Command command) {
  DriverEventPtr done;
  KWELD_TRY(command(Ordering{after_, wants_event || !in_order_ ? &done : nullptr}));
  last_ = std::move(done);
  after_ = {&last_, in_order_ ? 0U : 1U};
  if (!report.first)
    report.first = last_;
  report.last = last_;
  return {};
}

Result<> Executor::run(const Run &run) {
  const std::size_t steps = run.plan.steps.size();
  reports_.assign(steps, {});
  for (std::size_t i = 0; i < steps; ++i)
    KWELD_TRY(run_step(run, i, run.wants_step_events || (run.wants_last_event && i + 1 == steps)));
  return {};
}

Result<> Executor::run_step(const Run &run, std::size_t index, bool wants_event) {
  const Step &step = run.plan.steps[index];
  StepReport &report = reports_[index];
  if (step.fused && !run.kernels.empty() &&
      (run.force || !step.fused->worthwhile || holds(run.numbers[*step.fused->worthwhile]))) {
    if (Result<> issued = run_fused(run, index, wants_event); !issued)
      KWELD_TRY(run.is_trial ? issued : tolerate(Reason::driver_failure, issued.error()));
    if (report.fused)
      return {};
  }

  for (const std::uint32_t number : step.launches) {
    const Launch &launch = run.batch.launches[number];
    const bool marks_step = (wants_event && number == step.launches.back()) ||
                            (run.wants_step_events && number == step.launches.front());
    KWELD_TRY(issue(marks_step, report,
                    [&](const Ordering &order) { return issue_launch(queue_, launch, order); }));
    if (launch.kernel && !run.is_trial)
      count(Counter::kernels_launched);
  }
  return {};
}

/// Gives no error, and issues nothing, if the kernel does not suit these sizes.
Result<> Executor::run_fused(const Run &run, std::size_t index, bool wants_event) {
  const Step &step = run.plan.steps[index];
  const ReadyStep &ready = run.kernels[index];
  if (!ready.kernel)
    return tl::unexpected(ready.failure);

  NdRange range;
  if (const auto obstacle = lay_out(run, *step.fused, ready.kernel->limits(), range)) {
    if (!run.is_trial)
      report_refusal(refusal_of_step(*obstacle, run.batch, step));
    return {};
  }
  KWELD_ASSIGN(const bool uses_workspace, bind_workspace(run, index));
  const bool unsaved = ready.code->is_unsaved();
  KWELD_TRY(issue(wants_event || unsaved, reports_[index], [&](const Ordering &order) {
    return queue_.launch(*ready.kernel, arguments_, range, order);
  }));
  reports_[index].fused = true;
  if (uses_workspace && !in_order_)
    workspace_.lend_until(last_);
  if (unsaved)
    ready.code->save_binary(last_.get());
  if (!run.is_trial)
    count_fused_launch(*step.fused, run.numbers);
  return {};
}

/// Works out the range and the arguments, or why the built kernel cannot take them.
std::optional<Reason> Executor::lay_out(const Run &run, const FusedKernel &fused,
                                        const KernelLimits &limits, NdRange &range) {
  const auto chosen = range_of(fused, run.numbers, device_, limits);
  if (!chosen || !is_aligned_for(fused, run.bound.memories))
    return Reason::guard_failed;
  range = *chosen;
  if (!fused.requires_group && !group_fits(device_, limits, range.local))
    return Reason::work_group_limit;

  arguments_.clear();
  std::uint64_t local_bytes = limits.local_memory_bytes;
  for (const ArgumentSource &source : fused.arguments) {
    if (source.kind == SourceKind::local && run.numbers[source.index] < 0)
      return Reason::guard_failed;
    local_bytes += arguments_.emplace_back(argument_from(source, run)).amount;
    if (local_bytes > device_.local_memory_bytes)
      return Reason::resource_limit;
  }
  return std::nullopt;
}

/// False if the kernel takes none.
Result<bool> Executor::bind_workspace(const Run &run, std::size_t index) {
  const std::vector<ArgumentSource> &sources = run.plan.steps[index].fused->arguments;
  const auto source = std::ranges::find(sources, SourceKind::workspace, &ArgumentSource::kind);
  if (source == sources.end())
    return false;
  const auto clear = [&](Allocation &fresh) {
    return issue(false, reports_[index], [&](const Ordering &order) {
      static constexpr std::array<char, counter_bytes> zeros{};
      return queue_.write(fresh, 0, zeros.data(), zeros.size(), order);
    });
  };
  KWELD_ASSIGN(arguments_[source - sources.begin()].memory,
               workspace_.take(std::max<std::int64_t>(run.numbers[source->index], 0), clear));
  return true;
}

} // namespace kweld
