#include "runtime/record/session.h"

#include "runtime/model/profile.h"
#include "runtime/record/mode.h"

namespace kweld::record {

void Session::start(std::shared_ptr<Context> context, std::uint64_t device_bytes) {
  global_memory_bytes = device_bytes;
  if (!profile_of(context->device()).is_thread_safe)
    met_thread_unsafe_driver = true;
  observer = std::make_shared<BatchObserver>(context);
  engine = Engine::create(std::move(context), {.compile_mode = CompileMode::background,
                                               .observer = observer,
                                               .keep_ir = settings().explain == "ir"});
  traces = std::make_unique<TraceLibrary>(engine, !holds_every_launch());
}

void Session::flush_all(std::string_view cause) {
  while (!holding.empty() && holding.back()->flush(cause)) {
  }
  await_finished();
}

void Session::await_finished() {
  // A failure has been, or will be, reported to whoever issued or waited for the batch.
  if (finished_batch)
    after_unlock.emplace_back([batch = finished_batch] { std::ignore = batch->wait(); });
}

Lock::Lock(Session &session) : session_(session) {
  session_.mutex_.lock();
  ++session_.lock_depth_;
}

Lock::~Lock() {
  if (--session_.lock_depth_ > 0 || (session_.after_unlock.empty() && session_.retired.empty())) {
    session_.mutex_.unlock();
    return;
  }
  const auto retired = std::exchange(session_.retired, {});
  const auto after_unlock = std::exchange(session_.after_unlock, {});
  session_.mutex_.unlock();
  for (const auto &action : after_unlock)
    action();
}

} // namespace kweld::record
