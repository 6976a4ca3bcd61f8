// How a recorder hands held commands to the engine.
#include "runtime/config/diagnostics.h"
#include "runtime/config/stats.h"
#include "runtime/record/mode.h"
#include "runtime/record/process.h"
#include "runtime/record/recorder.h"

namespace kweld::record {
namespace {

/// A batch over less memory is done so soon that the watchdog need not know whether it is.
constexpr std::uint64_t bytes_worth_watching = 1U << 20U;

} // namespace

Outcome Recorder::issue(std::size_t count, Trace *trace, std::string_view cause) {
  const Position first = held_.begin();
  const std::size_t launches = count - (held_[first + count - 1].withdrawn ? 1 : 0);
  held_.drop_before(first + count);
  set_holding(!held_.empty());
  quiet_ticks_ = held_ticks_ = 0;
  if (launches == 0)
    return {};

  const bool disjoint = assemble_batch(first, launches);
  const bool may_block = session_.may_wait_for_program();
  find_dead_buffers(may_block);
  if (!disjoint && trace)
    report_refusal({.reason = Reason::untracked_memory});
  session_.observer->expect(
      cause, {trace, !may_block && (waits_for_trials() || session_.issues_only_in_calls()),
              session_.free_bytes(), filled_});

  // Waits on this queue's own events were left out, since batches run in order.
  if (!properties_.in_order && last_batch_)
    after_.push_back(last_batch_);
  const bool is_large = !uses_.empty() && uses_.front().storage->size >= bytes_worth_watching;
  const bool profiles = has_events_ && properties_.profiling;
  const bool is_finished = counts_as_finished(first);
  const bool flushes = has_events_ || is_large || std::exchange(owes_flush_, false);
  Result<DriverEventPtr> issued =
      dispatcher_->dispatch({.batch = batch_,
                             .after = after_,
                             .fuse = disjoint && trace,
                             .wants_event = has_events_ || is_large || is_finished,
                             .shares = profiles ? &shares_ : nullptr,
                             .replay = trace && trace->listed ? &trace->replay : nullptr});
  if (issued && flushes)
    issued = driver_->flush().map([&] { return *issued; });
  last_batch_ = issued.value_or(nullptr);
  if (is_finished && last_batch_)
    session_.finished_batch = last_batch_;
  if (!issued) {
    warn_once("layer-issue", "launches that were held back failed: " + issued.error().message);
    failure_ = failure_.value_or(issued.error());
  }
  if (has_events_)
    resolve_events(first, issued);
  recycle_batch(first);
  one_offs_.note_batch_issued();
  return session_.observer->outcome();
}

bool Recorder::assemble_batch(Position first, std::size_t count) {
  Engine &engine = *session_.engine;
  if (!dispatcher_)
    dispatcher_ = std::make_unique<Dispatcher>(engine, *driver_);
  batch_.options.relaxed_math = relaxed_math();
  batch_.launches.resize(count);
  has_events_ = false;
  bool has_parts = false;
  std::uint64_t kernels = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Command &command = held_[first + i];
    Launch &launch = batch_.launches[i] = std::move(command.launch);
    kernels += launch.kernel ? 1 : 0;
    has_events_ = has_events_ || command.event || !command.markers.empty();
    after_.insert(after_.end(), command.after.begin(), command.after.end());
    auto next_storage = command.storages.begin();
    for (Argument &argument : launch.arguments) {
      if (argument.kind == ArgumentKind::value && launch.kernel && !engine.addresses().is_empty())
        engine.addresses().find_embedded(argument);
      if (argument.kind != ArgumentKind::pointer)
        continue;
      auto *storage = static_cast<Storage *>(*next_storage++);
      argument.memory = borrowed(*storage);
      uses_.push_back({&argument, storage});
      has_parts = has_parts || storage->parent;
    }
  }
  kweld::count(Counter::kernels_submitted, kernels);
  return !has_parts || nest_sub_buffers(uses_);
}

void Recorder::find_dead_buffers(bool may_block) {
  for (const auto &[argument, storage] : uses_) {
    --storage->whole().all_held_uses;
    if (std::exchange(storage->filled, false))
      filled_.push_back(argument->memory.get());
  }
  for (const auto &[argument, storage] : uses_) {
    const Storage &whole = storage->whole();
    if (--storage->held_uses > 0)
      continue;
    if (storage->self)
      session_.retired.push_back(std::move(storage->self));
    if (whole.all_held_uses > 0 || !whole.unreachable())
      continue;
    held_bytes_ -= std::min(held_bytes_, storage->size);
    // A command already issued may wait for the program, and read the storage after that. And a
    // launch still held may reach shared memory through an address that is no argument.
    if (!may_block && (storage->buffer || session_.holding.empty()))
      batch_.dead.push_back(argument->memory.get());
  }
}

void Recorder::resolve_events(Position first, const Result<DriverEventPtr> &issued) {
  for (std::size_t i = 0; i < batch_.launches.size(); ++i) {
    const auto timing = [&] {
      return issued && !shares_.empty() ? std::make_shared<Event>(shares_[i]) : nullptr;
    };
    if (HeldEvent *event = std::exchange(held_[first + i].event, nullptr))
      event->resolve(issued, timing());
    // A marker stands for all before it, so it fails with an earlier batch too.
    for (auto &markers = held_[first + i].markers; !markers.empty();) {
      HeldEvent *marker = markers.back();
      markers.pop_back();
      marker->resolve(failure_ ? tl::unexpected(*failure_) : issued, timing());
    }
  }
}

void Recorder::recycle_batch(Position first) {
  for (std::size_t i = 0; i < batch_.launches.size(); ++i) {
    Command &command = held_[first + i];
    Launch &launch = command.launch = std::move(batch_.launches[i]);
    // The last owner releases the driver's program, which may call the program back.
    if (launch.kernel.use_count() == 1)
      session_.retired.push_back(std::move(launch.kernel));
    launch.kernel.reset();
    for (Argument &argument : launch.arguments)
      argument.embedded.clear();
    command.after.clear();
    command.event = nullptr;
  }
  batch_.dead.clear();
  uses_.clear();
  filled_.clear();
  after_.clear();
  shares_.clear();
}

} // namespace kweld::record
