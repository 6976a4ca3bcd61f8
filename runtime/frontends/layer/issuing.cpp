// How a recorder hands held commands to the engine.
#include "runtime/config/diagnostics.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/execute/executor.h"
#include "runtime/frontends/layer/batch_observer.h"
#include "runtime/frontends/layer/host_code.h"
#include "runtime/frontends/layer/recorder.h"

namespace kweld::layer {
namespace {

/// A batch over less memory is done so soon that the watchdog need not know whether it is.
constexpr std::uint64_t bytes_worth_watching = 1U << 20U;

cl_int status_of(const Error &error) {
  return error.driver_code < 0 ? error.driver_code : CL_OUT_OF_RESOURCES;
}

} // namespace

record::Outcome Recorder::issue(std::size_t count, record::Trace *trace, std::string_view cause) {
  const record::Position first = held_.begin();
  const std::size_t launches = count - (held_[first + count - 1].withdrawn ? 1 : 0);
  held_.drop_before(first + count);
  set_holding(held_.size() > 0);
  quiet_ticks_ = held_ticks_ = 0;
  if (launches == 0)
    return {};

  Session &session = *context_->session;
  const bool apart = assemble_batch(first, launches);
  const bool gated = may_wait_for_program(layer_);
  find_dead_buffers(gated);
  if (!apart && trace)
    report_refusal({.reason = Reason::untracked_memory});
  const std::uint64_t used = std::min(layer_.allocated_bytes, session.global_memory_bytes);
  session.observer->expect(
      cause, {trace, !gated && (waits_for_trials() || context_->issuing_migrates_memory()),
              session.global_memory_bytes - used, filled_});

  const bool in_order = (properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  // Waits on this queue's own events were left out, since batches run in order.
  if (!in_order && last_batch_)
    after_.push_back(last_batch_);
  const bool is_large = !uses_.empty() && uses_.front().storage->size >= bytes_worth_watching;
  const bool profiles = has_proxies_ && (properties_ & CL_QUEUE_PROFILING_ENABLE) != 0;
  const bool flushes = has_proxies_ || is_large || std::exchange(owes_flush_, false);
  Result<DriverEventPtr> issued =
      dispatcher_->dispatch({.batch = batch_,
                             .after = after_,
                             .fuse = apart && trace,
                             .wants_event = has_proxies_ || is_large,
                             .shares = profiles ? &shares_ : nullptr,
                             .replay = trace && trace->listed ? &trace->replay : nullptr});
  if (issued && flushes)
    issued = driver_->flush().map([&] { return *issued; });
  last_batch_ = issued.value_or(nullptr);
  if (!issued) {
    warn_once("layer-issue", "launches that were held back failed: " + issued.error().message);
    failure_ = failure_ == CL_SUCCESS ? status_of(issued.error()) : failure_;
  }
  if (has_proxies_)
    resolve_proxies(first, issued);
  take_batch_apart(first);
  newcomers_.note_batch_issued();
  return session.observer->outcome();
}

bool Recorder::assemble_batch(record::Position first, std::size_t count) {
  Engine &engine = *context_->session->engine;
  if (!dispatcher_)
    dispatcher_ = std::make_unique<Dispatcher>(engine, *driver_);
  batch_.options.relaxed_math = settings().relaxed_math;
  batch_.launches.resize(count);
  has_proxies_ = false;
  bool has_parts = false;
  std::uint64_t kernels = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Command &command = held_[first + i];
    Launch &launch = batch_.launches[i] = std::move(command.launch);
    kernels += launch.kernel ? 1 : 0;
    has_proxies_ = has_proxies_ || !command.proxy.expired();
    after_.insert(after_.end(), command.after.begin(), command.after.end());
    auto next_storage = command.storages.begin();
    for (Argument &argument : launch.arguments) {
      if (argument.kind == ArgumentKind::value && launch.kernel && !context_->pointers.empty())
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

void Recorder::find_dead_buffers(bool gated) {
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
      layer_.retired.push_back(std::move(storage->self));
    if (whole.all_held_uses > 0 || !whole.unreachable())
      continue;
    held_bytes_ -= std::min(held_bytes_, storage->size);
    // A command already issued may wait for the program, and read the storage after that. And a
    // launch still held may reach shared memory through an address that is no argument.
    if (!gated && (storage->buffer || layer_.holding.empty()))
      batch_.dead.push_back(argument->memory.get());
  }
}

void Recorder::resolve_proxies(record::Position first, const Result<DriverEventPtr> &issued) {
  for (std::size_t i = 0; i < batch_.launches.size(); ++i) {
    const auto proxy = held_[first + i].proxy.lock();
    if (!proxy || proxy->references() == 0)
      continue;
    if (!issued) {
      proxy->set_failed(layer_, status_of(issued.error()));
      continue;
    }
    const Share *share = shares_.empty() ? nullptr : &shares_[i];
    proxy->set_issued(
        layer_, *issued,
        share ? std::make_shared<Event>(share->first, share->last, share->index, share->parts)
              : nullptr);
  }
}

void Recorder::take_batch_apart(record::Position first) {
  for (std::size_t i = 0; i < batch_.launches.size(); ++i) {
    Command &command = held_[first + i];
    Launch &launch = command.launch = std::move(batch_.launches[i]);
    // The last owner releases the driver's program, which may call the program back.
    if (launch.kernel.use_count() == 1)
      layer_.retired.push_back(std::move(launch.kernel));
    launch.kernel.reset();
    for (Argument &argument : launch.arguments)
      argument.embedded.clear();
    command.after.clear();
    command.proxy.reset();
  }
  batch_.dead.clear();
  uses_.clear();
  filled_.clear();
  after_.clear();
  shares_.clear();
}

} // namespace kweld::layer
