// Nothing runs until the host asks for it, and then only what was declared to come first. A
// dependency that the application forgot is therefore always broken, not once in a while.
#include "test/level_zero/driver/driver.h"

namespace kweld::test::level_zero {
namespace {

constexpr std::chrono::milliseconds delay_when_polled{20};
constexpr std::chrono::seconds longest_wait{20};

void retire_command(Command &command) {
  for (Object *object : command.uses)
    --object->users;
  command.done = true;
  command.after.clear();
  command.work = nullptr;
  command.list->pending.erase(command.position);
}

bool run(const CommandPtr &command);

/// False if it waits for an event that nothing is to signal yet.
bool execute(Command &command) {
  const auto is_signalled = [](auto *event) { return event->signaller && run(event->signaller); };
  if (!std::ranges::all_of(command.after, run) || !std::ranges::all_of(command.waits, is_signalled))
    return false;
  const Profile &profile = *command.list->context->profile;
  const std::uint64_t start = read_clock(profile, kernel_clock_bits);
  if (command.work)
    command.work();
  if (auto &clock = state().clock)
    clock->ticks += clock->step;
  if (command.signal)
    command.signal->timestamps = {start, read_clock(profile, kernel_clock_bits)};
  retire_command(command);
  return true;
}

bool run(const CommandPtr &command) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): running may reset what holds it.
  for (const CommandPtr kept = command; !kept->done;)
    if (!execute(*CommandPtr(kept->list->in_order ? kept->list->pending.front() : kept)))
      return false;
  return true;
}

} // namespace

std::uint64_t read_clock(const Profile &profile, std::uint32_t bits) {
  const std::chrono::duration<long double> now =
      std::chrono::steady_clock::now().time_since_epoch();
  const auto running = static_cast<std::uint64_t>(now.count() * profile.ticks_per_second);
  return (state().clock ? state().clock->ticks : running) & ((std::uint64_t{1} << bits) - 1);
}

CommandPtr submit(ze_command_list_handle_t list, Command described) {
  auto command = std::make_shared<Command>(std::move(described));
  command->list = list;
  if (command->follows_all && !list->in_order)
    command->after.insert(command->after.end(), list->pending.rbegin(), list->pending.rend());
  if (list->last_barrier)
    command->after.push_back(list->last_barrier);
  if (command->precedes_all)
    list->last_barrier = command;
  std::erase_if(command->waits, [&](auto *event) {
    if (event->signaller)
      command->after.push_back(event->signaller);
    return event->signaller != nullptr;
  });
  if (command->signal)
    command->signal->signaller = command;
  if (command->reset)
    command->reset->signaller = nullptr;
  command->uses.push_back(list);
  for (Object *object : command->uses)
    ++object->users;
  command->appended = std::chrono::steady_clock::now();
  command->position = list->pending.insert(list->pending.end(), command);
  state().signalled.notify_all();
  return command;
}

ze_result_t synchronize(const CommandPtr &command, std::uint64_t timeout) {
  while (!state().lost && timeout == UINT64_MAX && !(command && run(command)))
    require(state().signalled.wait_for(state().mutex, longest_wait) == std::cv_status::no_timeout,
            "the host waits for an event that nothing signals");
  if (state().lost)
    return ZE_RESULT_ERROR_DEVICE_LOST;
  if (command && !state().held &&
      std::chrono::steady_clock::now() - command->appended > delay_when_polled)
    run(command);
  return command && command->done ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

ze_result_t synchronize_list(ze_command_list_handle_t list, std::uint64_t timeout) {
  for (const CommandPtr &command : std::vector(list->pending.rbegin(), list->pending.rend()))
    if (const ze_result_t result = synchronize(command, timeout))
      return result;
  return state().lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

void drop_pending_work() {
  for (auto *list : state().lists) {
    while (!list->pending.empty()) {
      const auto dropped = list->pending.front();
      retire_command(*dropped);
    }
  }
}

} // namespace kweld::test::level_zero
