#include "runtime/execute/queue.h"

#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/execute/built_program.h"

#include <algorithm>

namespace kweld {
namespace {

/// Padding holds anything, and must not make a constant look new.
void clear_padding(std::string &bytes, std::span<const ByteRange> significant) {
  for (std::uint32_t at = 0; at < bytes.size(); ++at)
    if (std::ranges::none_of(significant,
                             [&](auto range) { return at - range.position < range.size; }))
      bytes[at] = 0;
}

void complete_arguments(Launch &launch, const AddressMap &addresses) {
  const auto &signature = built_kernel_of(launch).signature();
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    Argument &argument = launch.arguments[i];
    if (argument.kind != ArgumentKind::value)
      continue;
    if (!argument.constant.empty() && signature && i < signature->parameters.size() &&
        !signature->parameters[i].significant.empty())
      clear_padding(argument.bytes, signature->parameters[i].significant);
    addresses.find_embedded(argument);
  }
}

} // namespace

struct Queue::Issue {
  bool fuse = true;
  bool force = false;
  FusionOptions options;
  EventPtr *done = nullptr;
  /// If given, nothing is issued unless this event is still recorded.
  const Event *needed = nullptr;
};

std::shared_ptr<Queue> Queue::create(std::shared_ptr<Engine> engine,
                                     std::shared_ptr<DriverQueue> driver, IssueHandler on_request) {
  return std::make_shared<Queue>(std::move(engine), std::move(driver), std::move(on_request));
}

Queue::Queue(std::shared_ptr<Engine> engine, std::shared_ptr<DriverQueue> driver,
             IssueHandler on_request)
    : engine_(std::move(engine)), driver_(std::move(driver)), on_request_(std::move(on_request)),
      profiling_(driver_->properties().profiling), dispatcher_(*engine_, *driver_) {}

Queue::~Queue() {
  if (recorded() != 0 && issue_unfused())
    std::ignore = driver_->flush();
}

/// Issues and flushes the events that belong to other queues.
Result<> Queue::issue_foreign(std::span<const EventPtr> events) {
  for (const EventPtr &event : events) {
    if (event->is_recorded_by(weak_from_this()))
      continue;
    if (const auto known = event->state(); !known || !*known || (*known)->queue != driver_)
      KWELD_TRY(event->issue());
  }
  return {};
}

/// Leaves out the events that are recorded here, or that this queue's order implies.
Result<> Queue::add_driver_events(std::span<const EventPtr> events,
                                  std::vector<DriverEventPtr> &after) const {
  for (const EventPtr &event : events) {
    KWELD_ASSIGN(DriverEventPtr needed,
                 event->is_recorded() ? nullptr : event->dependence_for(*driver_));
    if (needed && std::ranges::find(after, needed) == after.end())
      after.push_back(std::move(needed));
  }
  return {};
}

Result<> Queue::record(Launch &launch, const Dependences &dependences) {
  KWELD_TRY(issue_foreign(dependences.after));
  if (launch.kernel)
    complete_arguments(launch, engine_->addresses());

  const std::lock_guard lock(mutex_);
  Recording &recording = *recording_;
  KWELD_TRY(add_driver_events(dependences.after, recording.after));
  if (launch.kernel)
    count(Counter::kernels_submitted);
  recording.add(launch);
  if (!dependences.done)
    return {};
  if (profiling_)
    recording.events.resize(recording.batch.launches.size());
  EventPtr &event = profiling_ ? recording.events.back() : recording.whole;
  if (!event)
    event = std::make_shared<Event>(weak_from_this());
  *dependences.done = event;
  return {};
}

std::size_t Queue::recorded() const {
  const std::lock_guard lock(mutex_);
  return recording_->batch.launches.size();
}

bool Queue::uses(const Memory &memory) const {
  const std::lock_guard lock(mutex_);
  return recording_->uses(memory);
}

void Queue::mark_dead(const Memory &memory) {
  const std::lock_guard lock(mutex_);
  if (recording_->uses(memory))
    recording_->batch.dead.push_back(&memory);
}

void Queue::forget_promotions() {
  const std::lock_guard lock(mutex_);
  for (Launch &launch : recording_->batch.launches)
    for (Argument &argument : launch.arguments)
      argument.promotion = Promotion::none;
}

void Queue::replace(const Memory &buffer, const std::shared_ptr<Memory> &replacement) {
  const std::lock_guard lock(mutex_);
  for (Launch &launch : recording_->batch.launches)
    for (Argument &argument : launch.arguments)
      if (argument.memory.get() == &buffer)
        argument.memory = replacement;
}

Result<> Queue::fuse(const FusionOptions &options, EventPtr *done, bool force) {
  return issue({.force = force, .options = options, .done = done});
}

Result<> Queue::issue_unfused() { return issue({.fuse = false}); }

void Queue::request_issue(const Event &event) {
  std::unique_lock lock(mutex_);
  const bool held_back = event.is_recorded();
  lock.unlock();
  if (held_back && on_request_)
    on_request_();
  // An error reaches the event.
  std::ignore = issue({.needed = &event});
}

Result<> Queue::issue(const Issue &how) {
  std::unique_lock lock(mutex_);
  if (recording_->batch.launches.empty() || (how.needed && !how.needed->is_recorded())) {
    lock.unlock();
    return how.done ? marker({.done = how.done}) : Result<>();
  }
  Result<> issued = dispatch(how);

  // Callbacks and the release of memory may call back into the front end, and so into here.
  auto spent =
      std::exchange(recording_, spare_ ? std::move(spare_) : std::make_unique<Recording>());
  lock.unlock();
  for (const EventPtr &event : spent->events)
    if (event)
      event->pass_on_callbacks();
  if (spent->whole)
    spent->whole->pass_on_callbacks();
  if (how.done)
    *how.done = spent->whole;
  spent->clear();
  lock.lock();
  spare_ = std::move(spent);
  return issued;
}

/// Hands the recording to the driver and resolves its events. The caller holds the lock.
Result<> Queue::dispatch(const Issue &how) {
  auto &[batch, after, events, whole, spare_arguments] = *recording_;
  batch.options = how.options;
  batch.options.relaxed_math =
      relaxed_math(how.options.relaxed_math == RelaxedMath::across_kernels);
  if (how.done && !whole)
    whole = std::make_shared<Event>(weak_from_this());
  const bool watched = how.done || (whole && (whole.use_count() > 1 || whole->has_callbacks()));

  std::vector<Share> shares;
  const Result<DriverEventPtr> last = dispatcher_.dispatch(
      {batch, after, how.fuse, how.force, watched, profiling_ ? &shares : nullptr});
  const auto resolve = [&](Event &event, const Share &share) {
    event.resolve(last.map([&](const auto &) { return Event::Issued{share, driver_}; }));
  };
  for (std::size_t i = 0; i < events.size(); ++i)
    if (events[i])
      resolve(*events[i], shares[i]);
  if (whole)
    resolve(*whole, {shares.empty() ? nullptr : shares.front().first, last.value_or(nullptr)});

  if (!last && !unreported_)
    unreported_ = last.error();
  KWELD_TRY(last);
  return {};
}

template <class Command>
Result<> Queue::issue_now(const Dependences &dependences, Command command) {
  for (const EventPtr &event : dependences.after)
    if (event->is_recorded_by(weak_from_this()))
      request_issue(*event);
  KWELD_TRY(issue_foreign(dependences.after));
  std::vector<DriverEventPtr> after;
  KWELD_TRY(add_driver_events(dependences.after, after));
  DriverEventPtr done;
  KWELD_TRY(command(Ordering{after, dependences.done ? &done : nullptr}));
  if (dependences.done)
    *dependences.done = std::make_shared<Event>(Share{.last = std::move(done)}, driver_);
  return {};
}

Result<> Queue::submit(const Launch &launch, const Dependences &dependences) {
  KWELD_TRY(issue_now(
      dependences, [&](const Ordering &order) { return issue_launch(*driver_, launch, order); }));
  if (launch.kernel)
    count_direct_launch();
  return {};
}

Result<> Queue::read(void *host, Allocation &source, std::uint64_t offset, std::uint64_t size,
                     const Dependences &dependences) {
  return issue_now(dependences, [&](const Ordering &order) {
    return driver_->read(host, source, offset, size, order);
  });
}

Result<> Queue::write(Allocation &target, std::uint64_t offset, const void *host,
                      std::uint64_t size, const Dependences &dependences) {
  return issue_now(dependences, [&](const Ordering &order) {
    return driver_->write(target, offset, host, size, order);
  });
}

Result<> Queue::marker(const Dependences &dependences) {
  return issue_now(dependences, [&](const Ordering &order) { return driver_->marker(order); });
}

Result<> Queue::finish() {
  Result<> finished = driver_->finish();
  const std::lock_guard lock(mutex_);
  if (auto earlier = std::exchange(unreported_, std::nullopt))
    return tl::unexpected(*std::move(earlier));
  return finished;
}

} // namespace kweld
