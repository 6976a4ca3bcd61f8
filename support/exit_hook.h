#pragma once

#include <atomic>
#include <cstdint>

namespace kweld {

/// Runs a function when the process exits, before the drivers are torn down. They register their
/// own exit handlers at any time, even while they compile, and later handlers run first.
class ExitHook {
public:
  /// `handler` may be called more than once.
  explicit constexpr ExitHook(void (*handler)()) : handler_(handler) {}

  /// Once the main thread has called this, its exit runs the handler before any other. For an exit
  /// that this misses, some calls register the handler again, ahead of all that came before.
  void arm();

private:
  void (*handler_)();
  std::atomic<bool> on_main_thread_{false};
  std::atomic<std::uint64_t> calls_{0};
};

} // namespace kweld
