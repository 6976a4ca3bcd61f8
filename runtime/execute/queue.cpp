#include "runtime/execute/queue.h"

#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/execute/built_program.h"
#include "runtime/execute/dispatcher.h"
#include "runtime/execute/recording.h"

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

struct Queue::State {
  State(std::shared_ptr<Engine> owner, std::shared_ptr<DriverQueue> queue, DemandHandler handler)
      : engine(std::move(owner)), driver(std::move(queue)), on_demand(std::move(handler)),
        profiling(driver->properties().profiling), dispatcher(*engine, *driver) {}

  const std::shared_ptr<Engine> engine;
  const std::shared_ptr<DriverQueue> driver;
  const DemandHandler on_demand;
  const bool profiling;

  std::mutex mutex;
  Dispatcher dispatcher;
  std::unique_ptr<Recording> recording = std::make_unique<Recording>();
  std::unique_ptr<Recording> spare;
  std::optional<Error> unreported;
};

struct Queue::Issue {
  bool fuse = true;
  bool force = false;
  FusionOptions options;
  EventPtr *done = nullptr;
  /// If given, nothing is issued unless this event is still recorded.
  const Event *needed = nullptr;
};

std::shared_ptr<Queue> Queue::create(std::shared_ptr<Engine> engine,
                                     std::shared_ptr<DriverQueue> driver, DemandHandler on_demand) {
  return std::make_shared<Queue>(std::move(engine), std::move(driver), std::move(on_demand));
}

Queue::Queue(std::shared_ptr<Engine> engine, std::shared_ptr<DriverQueue> driver,
             DemandHandler on_demand)
    : state_(std::make_unique<State>(std::move(engine), std::move(driver), std::move(on_demand))) {}

Queue::~Queue() {
  if (recorded() != 0 && issue_unfused())
    std::ignore = state_->driver->flush();
}

Engine &Queue::engine() const { return *state_->engine; }

const std::shared_ptr<DriverQueue> &Queue::driver() const { return state_->driver; }

/// Issues and flushes the events that belong to other queues.
Result<> Queue::issue_foreign(std::span<const EventPtr> events) {
  for (const EventPtr &event : events) {
    if (event->is_recorded_by(weak_from_this()))
      continue;
    if (const auto known = event->state(); !known || !*known || (*known)->queue != state_->driver)
      KWELD_TRY(event->issue());
  }
  return {};
}

/// Leaves out the events that are recorded here, or that this queue's order implies.
Result<> Queue::add_driver_events(std::span<const EventPtr> events,
                                  std::vector<DriverEventPtr> &after) const {
  for (const EventPtr &event : events) {
    KWELD_ASSIGN(DriverEventPtr needed,
                 event->is_recorded() ? nullptr : event->dependence_for(*state_->driver));
    if (needed && std::ranges::find(after, needed) == after.end())
      after.push_back(std::move(needed));
  }
  return {};
}

Result<> Queue::record(Launch &launch, const Dependences &dependences) {
  KWELD_TRY(issue_foreign(dependences.after));
  if (launch.kernel)
    complete_arguments(launch, state_->engine->addresses());

  const std::lock_guard lock(state_->mutex);
  Recording &recording = *state_->recording;
  KWELD_TRY(add_driver_events(dependences.after, recording.after));
  if (launch.kernel)
    count(Counter::kernels_submitted);
  recording.add(launch);
  if (!dependences.done)
    return {};
  if (state_->profiling)
    recording.events.resize(recording.batch.launches.size());
  EventPtr &event = state_->profiling ? recording.events.back() : recording.whole;
  if (!event)
    event = std::make_shared<Event>(weak_from_this());
  *dependences.done = event;
  return {};
}

std::size_t Queue::recorded() const {
  const std::lock_guard lock(state_->mutex);
  return state_->recording->batch.launches.size();
}

bool Queue::uses(const Memory &memory) const {
  const std::lock_guard lock(state_->mutex);
  return state_->recording->uses(memory);
}

void Queue::mark_dead(const Memory &memory) {
  const std::lock_guard lock(state_->mutex);
  if (state_->recording->uses(memory))
    state_->recording->batch.dead.push_back(&memory);
}

void Queue::forget_promotions() {
  const std::lock_guard lock(state_->mutex);
  for (Launch &launch : state_->recording->batch.launches)
    for (Argument &argument : launch.arguments)
      argument.promotion = Promotion::none;
}

void Queue::replace(const Memory &buffer, const std::shared_ptr<Memory> &replacement) {
  const std::lock_guard lock(state_->mutex);
  for (Launch &launch : state_->recording->batch.launches)
    for (Argument &argument : launch.arguments)
      if (argument.memory.get() == &buffer)
        argument.memory = replacement;
}

Result<> Queue::fuse(const FusionOptions &options, EventPtr *done, bool force) {
  return issue({.force = force, .options = options, .done = done});
}

Result<> Queue::issue_unfused() { return issue({.fuse = false}); }

void Queue::demand(const Event &event) {
  std::unique_lock lock(state_->mutex);
  const bool held_back = event.is_recorded();
  lock.unlock();
  if (held_back && state_->on_demand)
    state_->on_demand();
  // An error reaches the event.
  std::ignore = issue({.needed = &event});
}

Result<> Queue::issue(const Issue &how) {
  State &state = *state_;
  std::unique_lock lock(state.mutex);
  if (state.recording->batch.launches.empty() || (how.needed && !how.needed->is_recorded())) {
    lock.unlock();
    return how.done ? marker({.done = how.done}) : Result<>();
  }
  Result<> issued = dispatch(how);

  // Callbacks and the release of memory may call back into the front end, and so into here.
  auto spent = std::exchange(state.recording,
                             state.spare ? std::move(state.spare) : std::make_unique<Recording>());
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
  state.spare = std::move(spent);
  return issued;
}

/// Hands the recording to the driver and resolves its events. The caller holds the lock.
Result<> Queue::dispatch(const Issue &how) {
  State &state = *state_;
  auto &[batch, after, events, whole, spare_arguments] = *state.recording;
  batch.options = how.options;
  batch.options.relaxed_math = how.options.relaxed_math || settings().relaxed_math;
  if (how.done && !whole)
    whole = std::make_shared<Event>(weak_from_this());
  const bool watched = how.done || (whole && (whole.use_count() > 1 || whole->has_callbacks()));

  std::vector<Share> shares;
  const Result<DriverEventPtr> last = state.dispatcher.dispatch(
      {batch, after, how.fuse, how.force, watched, state.profiling ? &shares : nullptr});
  const auto resolve = [&](Event &event, const Share &share) {
    event.resolve(last.map([&](const auto &) {
      return Event::Issued{state.driver, share.first, share.last, share.index, share.parts};
    }));
  };
  for (std::size_t i = 0; i < events.size(); ++i)
    if (events[i])
      resolve(*events[i], shares[i]);
  if (whole)
    resolve(*whole, {shares.empty() ? nullptr : shares.front().first, last.value_or(nullptr)});

  if (!last && !state.unreported)
    state.unreported = last.error();
  KWELD_TRY(last);
  return {};
}

template <class Command>
Result<> Queue::issue_now(const Dependences &dependences, Command command) {
  for (const EventPtr &event : dependences.after)
    if (event->is_recorded_by(weak_from_this()))
      demand(*event);
  KWELD_TRY(issue_foreign(dependences.after));
  std::vector<DriverEventPtr> after;
  KWELD_TRY(add_driver_events(dependences.after, after));
  DriverEventPtr done;
  KWELD_TRY(command(Ordering{after, dependences.done ? &done : nullptr}));
  if (dependences.done)
    *dependences.done = std::make_shared<Event>(std::move(done), state_->driver);
  return {};
}

Result<> Queue::submit(const Launch &launch, const Dependences &dependences) {
  KWELD_TRY(issue_now(dependences, [&](const Ordering &order) {
    return issue_launch(*state_->driver, launch, order);
  }));
  if (launch.kernel)
    count_direct_launch();
  return {};
}

Result<> Queue::read(void *host, Allocation &source, std::uint64_t offset, std::uint64_t size,
                     const Dependences &dependences) {
  return issue_now(dependences, [&](const Ordering &order) {
    return state_->driver->read(host, source, offset, size, order);
  });
}

Result<> Queue::write(Allocation &target, std::uint64_t offset, const void *host,
                      std::uint64_t size, const Dependences &dependences) {
  return issue_now(dependences, [&](const Ordering &order) {
    return state_->driver->write(target, offset, host, size, order);
  });
}

Result<> Queue::marker(const Dependences &dependences) {
  return issue_now(dependences,
                   [&](const Ordering &order) { return state_->driver->marker(order); });
}

Result<> Queue::finish() {
  Result<> finished = state_->driver->finish();
  const std::lock_guard lock(state_->mutex);
  if (auto earlier = std::exchange(state_->unreported, std::nullopt))
    return tl::unexpected(*std::move(earlier));
  return finished;
}

} // namespace kweld
