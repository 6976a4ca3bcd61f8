// Nothing runs until the host asks for it, and then only what was declared to come first. A
// dependency that the application forgot is therefore always broken, not once in a while.
#include "test/level_zero/driver/driver.h"

namespace kweld::test::level_zero {
namespace {

constexpr std::chrono::milliseconds delay_when_polled{20};

void retire_command(Command &command) {
  for (Object *object : command.uses)
    --object->users;
  command.done = true;
  command.after.clear();
  command.work = nullptr;
  command.list->pending.erase(command.position);
}

void execute(Command &command) {
  for (const auto &earlier : command.after)
    run(earlier);
  const Profile &profile = *command.list->context->profile;
  const std::uint64_t start = read_clock(profile, kernel_clock_bits);
  if (command.work)
    command.work();
  if (auto &clock = state().clock)
    clock->ticks += clock->step;
  if (command.signal)
    command.signal->timestamps = {start, read_clock(profile, kernel_clock_bits)};
  retire_command(command);
}

} // namespace

std::uint64_t read_clock(const Profile &profile, std::uint32_t bits) {
  const std::chrono::duration<long double> now =
      std::chrono::steady_clock::now().time_since_epoch();
  const auto running = static_cast<std::uint64_t>(now.count() * profile.ticks_per_second);
  return (state().clock ? state().clock->ticks : running) & ((std::uint64_t{1} << bits) - 1);
}

void run(const std::shared_ptr<Command> &command) {
  while (!command->done) {
    const auto next = command->list->in_order ? command->list->pending.front() : command;
    execute(*next);
  }
}

void poll(const std::shared_ptr<Command> &command) {
  if (!state().held && std::chrono::steady_clock::now() - command->appended > delay_when_polled)
    run(command);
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
