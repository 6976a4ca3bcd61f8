// Every call that appends a command, but for a plain launch.
#include "runtime/frontends/level_zero_proxy/append.h"
#include "runtime/record/process.h"

namespace kweld::proxy {
namespace {

using Forward = std::function<ze_result_t(std::span<ze_event_handle_t>)>;

/// What a `Command` calls these.
constexpr std::uint32_t fill_type = 1;
constexpr std::uint32_t copy_type = 2;

void add_to_script(ListState &list, const Append &append, const Content &content) {
  Script &script = *list.script;
  ContextState &context = *list.context;
  const Lock lock(context);
  script.begin_command(append);
  if (content.function)
    script.count_kernel();
  Command command;
  if (script.is_modelled() && content.describe && !record::recording_disabled &&
      context.serves(list.device) && list.engine.ordinal == context.capabilities.compute.ordinal &&
      content.describe(list, command))
    script.add(command);
  else if (content.copy)
    script.add(content.copy());
  else if (!content.is_marker)
    script.give_up();
  script.end_command(append);
}

enum class Fate : std::uint8_t { held, seen, unseen };

Fate offer_to_lane(ListState &list, const Append &append, const Content &content) {
  if (content.is_marker && !append.reset)
    return record_marker(list, append) ? Fate::held : Fate::seen;
  Lane *lane = content.describe ? lane_for(list, append) : nullptr;
  if (!lane)
    return Fate::unseen;
  record::Recorder &recorder = lane->recorder;
  if (content.function ? recorder.skips(**content.function) : recorder.is_skipping())
    return Fate::seen;
  if (!recorder.stop_skipping() || (content.function && recorder.bypasses(*content.function)) ||
      !content.describe(list, recorder.blank_command()))
    return Fate::unseen;
  return record_command(*lane, list, append) ? Fate::held : Fate::seen;
}

ze_result_t append_unmodelled(auto callee, auto... arguments) {
  return append_as({}, callee, arguments...);
}

/// Serves a function that nothing else does, if it takes a list, a signal and waits.
template <class... Parameters>
void serve_if_append(ze_result_t (*&ours)(Parameters...), std::string_view name, auto handler) {
  using Padded = std::tuple<void *, void *, Parameters...>;
  constexpr std::size_t end = std::tuple_size_v<Padded>;
  if constexpr (std::is_same_v<std::tuple_element_t<2, Padded>, ze_command_list_handle_t> &&
                std::is_same_v<std::tuple_element_t<end - 3, Padded>, ze_event_handle_t> &&
                std::is_same_v<std::tuple_element_t<end - 1, Padded>, ze_event_handle_t *>)
    if (!ours && name.starts_with("zeCommandListAppend") &&
        !name.ends_with("WaitExternalSemaphoreExt"))
      ours = handler;
}

/// For a command without events that changes no result.
ze_result_t append_hint(auto callee, ze_command_list_handle_t list, auto... rest) {
  const auto copy = [&] { return [=](auto *other) { return callee(other, rest...); }; };
  return append_command(list, {callee.name}, {.copy = copy},
                        [&](auto) { return callee(list, rest...); });
}

ze_result_t append_copy(auto callee, ze_command_list_handle_t handle, void *target,
                        const void *source, std::size_t size, auto... events) {
  const auto describe = [&](ListState &list, Command &command) {
    return describe_copy(command, copy_type, list.context->region_at(target, size),
                         list.context->region_at(source, size)) &&
           !awaits_host_polling(*list.context, command);
  };
  const auto copy = [&] {
    return [=](auto *other) { return callee(other, target, source, size, nullptr, 0, nullptr); };
  };
  return append_as({std::ref(describe), std::ref(copy)}, callee, handle, target, source, size,
                   events...);
}

ze_result_t append_fill(auto callee, ze_command_list_handle_t handle, void *target,
                        const void *pattern, std::size_t pattern_size, std::size_t size,
                        auto... events) {
  const auto describe = [&](ListState &list, Command &command) {
    return pattern_size <= list.context->capabilities.max_fill_pattern &&
           describe_fill(command, fill_type, list.context->region_at(target, size), pattern,
                         pattern_size) &&
           !awaits_host_polling(*list.context, command);
  };
  return append_as({std::ref(describe)}, callee, handle, target, pattern, pattern_size, size,
                   events...);
}

ze_result_t append_barrier(auto callee, auto... arguments) {
  return append_as({.is_marker = true}, callee, arguments...);
}

ze_result_t append_wait(ze_command_list_handle_t list, std::uint32_t count,
                        ze_event_handle_t *events) {
  const auto wait = next.zeCommandListAppendWaitOnEvents;
  if (count == 0 || !events)
    return wait(list, count, events);
  return append_command(list, {"zeCommandListAppendWaitOnEvents", nullptr, {events, count}},
                        {.is_marker = true}, [&](std::span<ze_event_handle_t> left) {
                          return left.empty() ? ZE_RESULT_SUCCESS
                                              : wait(list, left.size(), left.data());
                        });
}

template <ze_event_handle_t Append::*role>
ze_result_t append_event(auto callee, ze_command_list_handle_t list, ze_event_handle_t event) {
  Append append{callee.name};
  append.*role = event;
  return append_command(list, append, {.is_marker = true},
                        [&](auto) { return callee(list, event); });
}

} // namespace

ze_result_t append_command(ze_command_list_handle_t handle, const Append &append,
                           const Content &content, const Forward &forward) {
  ListState *list = objects->lists.peek(handle);
  if (!list || std::ranges::count(append.waits, nullptr) > 0)
    return forward(append.waits);
  if (list->script) {
    const ze_result_t result = forward(append.waits);
    if (result == ZE_RESULT_SUCCESS)
      add_to_script(*list, append, content);
    return result;
  }

  Result<std::vector<ze_event_handle_t>> waits;
  {
    const Lock lock(*list->context);
    const Fate fate = offer_to_lane(*list, append, content);
    if (fate == Fate::held)
      return ZE_RESULT_SUCCESS;
    waits = prepare_to_pass(*list, append, fate == Fate::unseen);
    if (!waits)
      return result_of(waits.error());
    list->in_call = true;
  }
  // With no lock held, since the driver may block.
  const ze_result_t result = forward(*waits);
  list->in_call = false;
  return result;
}

void add_append_calls(Functions &ours) {
  KWELD_SERVE(ours, zeCommandListAppendMemoryCopy, append_copy);
  KWELD_SERVE(ours, zeCommandListAppendMemoryFill, append_fill);
  KWELD_SERVE(ours, zeCommandListAppendBarrier, append_barrier);
  KWELD_SERVE(ours, zeCommandListAppendMemoryRangesBarrier, append_barrier);
  ours.zeCommandListAppendWaitOnEvents = append_wait;
  KWELD_SERVE(ours, zeCommandListAppendSignalEvent, append_event<&Append::signal>);
  KWELD_SERVE(ours, zeCommandListAppendEventReset, append_event<&Append::reset>);
  KWELD_SERVE(ours, zeCommandListAppendMemoryPrefetch, append_hint);
  KWELD_SERVE(ours, zeCommandListAppendMemAdvise, append_hint);

  // What waits for a semaphore may wait for the program, so the proxy stands aside for that.
#define KWELD_ZE_TABLE(api, table)
#define KWELD_ZE_FUNCTION(table, name)                                                             \
  serve_if_append(ours.name, #name, [](auto... arguments) {                                        \
    return append_unmodelled(Callee{#name, next.name}, arguments...);                              \
  });
#include "tables.def"
}

} // namespace kweld::proxy
