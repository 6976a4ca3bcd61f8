#include "runtime/frontends/level_zero_proxy/lanes.h"

#include "runtime/frontends/level_zero_proxy/events.h"

namespace kweld::proxy {
namespace {

constexpr std::string_view another_list = "a wait on another list";

/// A batch starts after all that any of its commands waits for, and behind all that its list has.
/// That is harmless unless one of those waits for the program, which may be waiting for the batch.
bool can_hold(ListState &list, const Append &append) {
  ContextState &context = *list.context;
  const auto is_sure = [&](ze_event_handle_t handle) {
    const EventState *event = objects->events.peek(handle);
    return event && event->context.get() == &context && event->is_expected &&
           handle != append.signal;
  };
  const EventState *signal = objects->events.peek(append.signal);
  return !context.may_wait_for_program() && std::ranges::all_of(append.waits, is_sure) &&
         (!append.signal || (signal && signal->context.get() == &context && can_stand_in(*signal) &&
                             (list.in_order || !signal->is_counter_based)));
}

std::shared_ptr<Lane> heir_of(std::shared_ptr<Lane> lane) {
  while (lane && !lane->heir.expired())
    lane = lane->heir.lock();
  return lane;
}

bool shares_engine(const ListState &one, const ListState &other) {
  return one.engine.ordinal == other.engine.ordinal && one.engine.index == other.engine.index &&
         one.engine.priority == other.engine.priority;
}

/// The list's lane and those that it waits for become one. Their other lists follow when they next
/// have a command.
void join_awaited_lanes(ListState &list, const Append &append) {
  const auto own = list.lane.lock();
  auto wanted = heir_of(own);
  for (auto *handle : append.waits) {
    const auto awaited = heir_of(objects->events.peek(handle)->lane.lock());
    if (!awaited || awaited == wanted || !shares_engine(awaited->home, list))
      continue;
    if (wanted)
      wanted->heir = awaited;
    wanted = awaited;
  }
  if (wanted != own && !(own && own->home.in_call) && prepare_to_pass(list, {another_list}, true))
    list.lane = wanted;
}

/// The program's own events are waited for at once: a counter-based one may soon mean another
/// command. Gives what the lane's batch must wait for.
Result<std::vector<DriverEventPtr>> order_before(Lane &lane, ListState &list,
                                                 const Append &append) {
  std::vector<DriverEventPtr> after;
  std::vector<ze_event_handle_t> own;
  for (auto *handle : append.waits) {
    Completion &stand_in = objects->events.peek(handle)->stand_in;
    if (!stand_in.is_set()) {
      own.push_back(handle);
    } else if (stand_in.holder() != &lane && !stand_in.precedes(lane.home)) {
      KWELD_ASSIGN(after.emplace_back(), Result<DriverEventPtr>(stand_in.batch(another_list)));
    }
  }
  if (!own.empty()) {
    list.is_ahead = true;
    KWELD_TRY(level_zero::check(
        next.zeCommandListAppendWaitOnEvents(list.handle, own.size(), own.data()), "wait"));
  }
  if (&list != &lane.home && std::exchange(list.is_ahead, false))
    KWELD_TRY(list.queue()->marker({.done = &after.emplace_back()}));
  return after;
}

void note_lane(Lane &lane, const Append &append) {
  if (EventState *event = objects->events.peek(append.signal)) {
    event->lane = lane.home.own_lane;
    event->launch = lane.recorder.launches_seen();
  }
}

/// Null without an event.
Completion *stand_in_for(Lane &lane, const Append &append, record::Position position) {
  EventState *event = objects->events.peek(append.signal);
  if (!event)
    return nullptr;
  note_signal(*event);
  note_lane(lane, append);
  event->stand_in.hold(lane, position);
  return &event->stand_in;
}

/// Null for the lane's home, whose later commands follow the batch anyway.
Completion *move_tail(Lane &lane, ListState &list, record::Position position) {
  if (&list == &lane.home)
    return nullptr;
  list.tail.hold(lane, position);
  return &list.tail;
}

/// Leaves out of `append.waits` the events that have stand-ins, and adds those to `after`.
Result<std::vector<ze_event_handle_t>> sort_waits(ListState &list, const Append &append,
                                                  std::vector<DriverEventPtr> &after) {
  std::vector<ze_event_handle_t> own;
  for (auto *handle : append.waits) {
    EventState &event = event_of(*list.context, handle);
    const Lock lock(*event.context);
    if (event.stand_in.is_set() && (event.context != list.context || !list.queue()))
      publish(event, another_list);
    KWELD_ASSIGN(const DriverEventPtr batch,
                 Result<DriverEventPtr>(event.stand_in.batch(another_list)));
    if (batch && !event.stand_in.precedes(list))
      after.push_back(batch);
    if (!batch) {
      note_wait(event);
      own.push_back(handle);
    }
  }
  return own;
}

} // namespace

bool awaits_host_polling(ContextState &context, const Command &command) {
  if (!context.issues_only_in_calls())
    return false;
  const auto names_host_memory = [&](Argument argument) {
    if (argument.kind == ArgumentKind::value)
      context.engine->addresses().find_embedded(argument);
    return std::ranges::any_of(argument.embedded, [](const EmbeddedPointer &pointer) {
      return allocation_of(*pointer.memory).kind() == MemoryKind::host;
    });
  };
  return std::ranges::any_of(command.launch.arguments, names_host_memory) ||
         std::ranges::any_of(command.storages, [](record::Usage *usage) {
           return static_cast<Storage *>(usage)->kind == MemoryKind::host;
         });
}

Lane *lane_for(ListState &list, const Append &append) {
  if (list.passes_through || !list.queue() ||
      list.engine.ordinal != list.context->capabilities.compute.ordinal || !can_hold(list, append))
    return nullptr;
  join_awaited_lanes(list, append);
  if (list.lane.expired()) {
    if (!list.own_lane)
      list.own_lane = std::make_shared<Lane>(list);
    list.lane = list.own_lane;
  }
  Lane &lane = *list.lane.lock();
  return lane.home.in_call ? nullptr : &lane;
}

bool record_command(Lane &lane, ListState &list, const Append &append) {
  return lane.recorder.record(append.call, [&](Command &command, record::Position position) {
    auto after = order_before(lane, list, append);
    if (!after)
      return false;
    command.after = *std::move(after);
    command.event = stand_in_for(lane, append, position);
    if (Completion *tail = move_tail(lane, list, position))
      command.markers.push_back(tail);
    return true;
  });
}

bool record_marker(ListState &list, const Append &append) {
  const auto lane = list.lane.lock();
  if (!lane || !lane->recorder.is_holding() || !can_hold(list, append) ||
      !lane->recorder.admit_marker())
    return false;
  const auto after = order_before(*lane, list, append);
  if (!after)
    return false;
  const record::Position newest = lane->recorder.next_position() - 1;
  lane->recorder.hold_marker(stand_in_for(*lane, append, newest), *after);
  lane->recorder.hold_marker(move_tail(*lane, list, newest), {});
  return true;
}

Result<std::vector<ze_event_handle_t>> prepare_to_pass(ListState &list, const Append &append,
                                                       bool ends_batch) {
  // Lists that have joined its lane may still use it, if it has since joined another.
  const auto lane = list.lane.lock();
  for (Lane *each : {lane.get(), list.own_lane.get()}) {
    if (!each || each->home.in_call)
      continue;
    if (each->recorder.is_holding() || (ends_batch && each == lane.get()))
      each->recorder.flush(append.call);
    if (auto failure = each->recorder.take_failure())
      return tl::unexpected(*std::move(failure));
  }
  std::vector<DriverEventPtr> after;
  KWELD_ASSIGN(auto waits, sort_waits(list, append, after));
  KWELD_ASSIGN(const DriverEventPtr tail, list.tail.take());
  if (tail)
    after.push_back(tail);
  if (!after.empty())
    KWELD_TRY(list.queue()->marker({after}));
  list.is_ahead = true;

  if (append.reset) {
    EventState &event = event_of(*list.context, append.reset);
    const Lock lock(*event.context);
    publish(event, append.call);
    note_reset(event);
  }
  if (append.signal) {
    EventState &event = event_of(*list.context, append.signal);
    const Lock lock(*event.context);
    note_signal(event);
    if (lane && event.context == list.context)
      note_lane(*lane, append);
  }
  return waits;
}

} // namespace kweld::proxy
