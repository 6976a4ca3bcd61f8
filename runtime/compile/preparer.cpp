#include "runtime/compile/preparer.h"

#include "runtime/compile/background.h"
#include "runtime/compile/compiler_process.h"
#include "runtime/compile/default_compiler.h"
#include "runtime/compile/service_compiler.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/model/encoding.h"

#include <unistd.h>

namespace kweld::preparer {
namespace {

/// How often the wait looks at the demand, and at whether the program is ending.
constexpr std::chrono::milliseconds poll_interval{50};
/// The nanoseconds that launches must have cost before their job may take time from the program:
/// if their plan promises much, and whatever it promises.
constexpr std::uint64_t promising_hotness = 2'000'000'000;
constexpr std::uint64_t urgent_hotness = 60'000'000'000;

const std::string &executable() {
  static const auto &path = *new std::string(find_own_executable("kweld-prepare"));
  return path;
}

bool is_installed() { return access(executable().c_str(), X_OK) == 0; }

/// Lets the program's exit end the wait for this process's answer. Null stands for none.
void set_awaited(const CompilerProcess *process) {
  static std::mutex mutex;
  static const CompilerProcess *awaited = nullptr;
  static std::atomic_flag registered;
  if (!registered.test_and_set())
    background::add_interrupter([] {
      const std::lock_guard lock(mutex);
      if (awaited)
        awaited->cancel_wait();
    });
  const std::lock_guard lock(mutex);
  awaited = process;
}

/// Returns once there is an answer to read, or never will be.
Result<> await_answer(CompilerProcess &process, const Demand &demand) {
  std::optional<protocol::Deadline> deadline;
  bool prompted = false;
  for (bool answered = false; !background::is_stopping();) {
    if (answered)
      return {};
    const auto now = std::chrono::steady_clock::now();
    const std::uint64_t hotness =
        std::max(demand.hotness.load(), background::highest_priority(background::Worker::compiler));
    if (hotness >= promising_hotness && !std::exchange(prompted, true))
      process.send_order(static_cast<char>(Order::hurry_if_promising));
    if (!deadline && hotness >= urgent_hotness) {
      process.send_order(static_cast<char>(Order::hurry));
      deadline = now + 2 * service_options(settings()).time_limit;
    }
    if (deadline && now > *deadline)
      return fail(ErrorKind::compiler_unavailable,
                  "compiling and building took too long; KWELD_JIT_TIMEOUT is the limit");
    answered = process.has_reply(poll_interval);
  }
  if (demand.outlives_program)
    process.send_order(static_cast<char>(Order::finish_alone));
  return fail(ErrorKind::compiler_unavailable, "the program is ending");
}

template <class T> Result<T> ask(const protocol::Message &request, const Demand &demand) {
  if (background::is_stopping())
    return fail(ErrorKind::compiler_unavailable, "the program is ending");
  const auto deadline = std::chrono::steady_clock::now() + service_options(settings()).time_limit;
  KWELD_ASSIGN(const auto process, CompilerProcess::start(executable(), 0));
  process->detach();
  KWELD_TRY(process->send(request, deadline));
  set_awaited(process.get());
  const Result<> answered = await_answer(*process, demand);
  set_awaited(nullptr);
  KWELD_TRY(answered);

  KWELD_ASSIGN(const Answer answer, process->receive(protocol::Deadline::max())
                                        .and_then(protocol::outcome_of)
                                        .and_then(decode<Answer>));
  count(Counter::compilations, answer.compilations);
  count(Counter::disk_hits, answer.disk_hits);
  count(Counter::shared_hits, answer.shared_hits);
  count(Counter::driver_builds, answer.driver_builds);
  return decode<T>(answer.payload);
}

} // namespace

Result<Plan> fuse(const FusionJob &job, Demand &demand) {
  demand.compiled = true;
  if (!is_installed())
    return default_compiler()->fuse(job);
  KWELD_ASSIGN(Plan plan, ask<Plan>({protocol::MessageKind::fuse, encode(job)}, demand));
  KWELD_TRY(check_plan(plan, job.request));
  return plan;
}

Result<Inspection> inspect(const Program &program, const Device &device,
                           const std::string &directory, const Demand &demand) {
  if (!is_installed())
    return default_compiler()->inspect(program, device);
  return ask<Inspection>(
      {protocol::MessageKind::inspect, encode(protocol::ProgramJob{program, device, directory})},
      demand);
}

} // namespace kweld::preparer
