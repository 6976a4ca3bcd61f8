#include "runtime/record/recorder.h"

#include "runtime/record/mode.h"
#include "runtime/record/process.h"
#include "runtime/record/watchdog.h"

namespace kweld::record {
namespace {

constexpr std::chrono::milliseconds longest_skipping{100};

/// Launches that keep coming hold up a callback for no longer than this.
constexpr std::uint32_t min_overdue_ticks = 80;

/// After one command. Releasing a marker's event searches them.
constexpr std::size_t max_markers = 64;

bool host_can_see(const Command &command) {
  return (command.function && !command.function->is_confined) ||
         std::ranges::any_of(command.storages, [](Usage *usage) {
           return static_cast<Storage *>(usage)->whole().host_can_see();
         });
}

} // namespace

/// A queue that was released by a callback from inside its own issuing could not be flushed then.
Recorder::~Recorder() {
  const Lock lock(session_);
  if (holding_)
    flush("clReleaseCommandQueue");
  session_.recorders.erase(this);
}

void Recorder::start(std::shared_ptr<DriverQueue> driver) {
  session_.recorders.insert(this);
  driver_ = std::move(driver);
  properties_ = driver_->properties();
  batcher_ =
      (holds_every_launch() ? make_loop_batcher : make_trace_batcher)(*session_.traces, *this);
}

bool Recorder::stop_skipping() {
  skipping_.store(false, std::memory_order_relaxed);
  return !in_batcher_ && !recording_disabled.load(std::memory_order_relaxed);
}

/// A driver may call the program back from inside any call, and the program may then call us.
template <class Action> bool Recorder::with_batcher(Action action) {
  if (!batcher_ || in_batcher_)
    return false;
  in_batcher_ = true;
  action(*batcher_);
  in_batcher_ = false;
  return true;
}

bool Recorder::record(std::string_view call, const Attach &attach) {
  Command &command = held_.next();
  KernelFunction *function = command.function;
  const Extent &items = command.launch.range.global;
  for (Usage *storage : command.storages)
    static_cast<Storage *>(storage)->recorder = this;
  if (defers_finish_) [[unlikely]]
    host_sees_effects_ = host_sees_effects_ || host_can_see(command);

  bool held = false;
  with_batcher([&](Batcher &batcher) {
    const bool wanted = batcher.admit({function ? function->token : command.type, command.program,
                                       items[0] * items[1] * items[2], command.storages});
    if (function)
      function->of_interest.store(wanted || function->launches < 2, std::memory_order_relaxed);
    if (!wanted) {
      for (Usage *storage : command.storages)
        static_cast<Storage *>(storage)->filled = false;
      return skip(batcher.launches_to_skip());
    }
    held = hold(command, attach);
    host_sees_effects_ = host_sees_effects_ || !command.after.empty();
    if (!held)
      return batcher.cut(call);
    batcher.advance();
    if (held_bytes_ > session_.global_memory_bytes / 4)
      batcher.free_memory();
  });
  return held;
}

void Recorder::skip(std::uint32_t launches) {
  if (launches == 0 || failure_)
    return;
  skips_left_ = static_cast<std::int32_t>(launches);
  skips_end_ = Clock::now() + longest_skipping;
  served_before_ = demands_served.load();
  skipping_ = true;
}

bool Recorder::hold(Command &command, const Attach &attach) {
  command.withdrawn = !attach(command, held_.end());
  held_.push();
  quiet_ticks_ = 0;
  set_holding(true);
  if (command.withdrawn) {
    command.after.clear();
    return false;
  }
  if (command.function)
    command.launch.kernel = command.function->built;
  for (Usage *usage : command.storages) {
    auto &storage = static_cast<Storage &>(*usage);
    if (!storage.allocation)
      session_.adopt(storage);
    ++storage.held_uses;
    ++storage.whole().all_held_uses;
  }
  return true;
}

void Recorder::set_holding(bool holding) {
  if (holding == holding_.has_value())
    return;
  std::vector<Holder *> &all = session_.holding;
  if (holding) {
    holding_ = all.size();
    all.push_back(this);
    watch_for_exit();
    watch(session_);
    return;
  }
  static_cast<Recorder *>(all[*holding_] = all.back())->holding_ = holding_;
  all.pop_back();
  holding_.reset();
  held_bytes_ = 0;
  has_callbacks_ = false;
}

void Recorder::forget_event(Position position, HeldEvent *event) {
  Command &command = held_[position];
  if (command.event == event)
    command.event = nullptr;
  else
    std::erase(command.markers, event);
}

bool Recorder::admit_marker() {
  one_offs_.note_batch_issued();
  return properties_.in_order && !in_batcher_ && !failure_ &&
         (!holding_ || held_[held_.end() - 1].markers.size() < max_markers);
}

void Recorder::hold_marker(HeldEvent *marker, std::span<const DriverEventPtr> after) {
  Command &newest = held_[held_.end() - 1];
  newest.after.insert(newest.after.end(), after.begin(), after.end());
  host_sees_effects_ = host_sees_effects_ || !after.empty();
  if (marker)
    newest.markers.push_back(marker);
}

bool Recorder::defer_finish() {
  if (!defers_finish_ || !batcher_ || !properties_.in_order || in_batcher_ || failure_ ||
      host_sees_effects_ || has_callbacks_ || recording_disabled)
    return false;
  one_offs_.note_batch_issued();
  finished_end_ = held_.end();
  return true;
}

void Recorder::note_release(const Storage &storage) {
  held_bytes_ += holding_ && storage.all_held_uses > 0 ? storage.size : 0;
  with_batcher([&](Batcher &batcher) { batcher.note_release(storage); });
}

void Recorder::note_callback() {
  has_callbacks_ = true;
  if (session_.issues_only_in_calls())
    flush("clSetEventCallback");
}

bool Recorder::defer_implied_flush() {
  owes_flush_ = holding_.has_value();
  if (has_callbacks_)
    flush("clReleaseCommandQueue");
  return holding_.has_value();
}

bool Recorder::flush(std::string_view cause) {
  one_offs_.note_batch_issued();
  return with_batcher([&](Batcher &batcher) {
    batcher.cut(cause);
    host_sees_effects_ = false;
  });
}

bool Recorder::drain_one_batch(std::string_view cause) {
  return with_batcher([&](Batcher &batcher) { batcher.drain_one_batch(cause); });
}

void Recorder::tick() {
  const std::uint32_t hold_limit = 2 * batcher_->hold_limit(has_callbacks_);
  const bool quiet = ++quiet_ticks_ > hold_limit;
  const bool overdue =
      ++held_ticks_ > std::max(4 * hold_limit, min_overdue_ticks) && has_callbacks_;
  if ((!quiet && !overdue) || session_.issues_only_in_calls())
    return;
  if (last_batch_ && last_batch_->status().value_or(EventStatus::complete) != EventStatus::complete)
    return;
  with_batcher([&](Batcher &batcher) { batcher.time_out(has_callbacks_); });
  std::ignore = driver_->flush();
}

} // namespace kweld::record
