#include "support/exit_hook.h"

#include <bit>
#include <cstdlib>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kweld {
namespace {

bool is_main_thread() {
  static thread_local const bool answer = syscall(SYS_gettid) == getpid();
  return answer;
}

/// A thread_local's destructor will not do: a libstdc++ that was built for an old glibc, as the
/// layer's own copy is, makes it an ordinary exit handler.
void call_when_thread_ends(void (*function)(void *), void *argument) {
  using Register = int (*)(void (*)(void *), void *, void *);
  static char inside_this_library = 0;
  if (const auto add = reinterpret_cast<Register>(dlsym(RTLD_DEFAULT, "__cxa_thread_atexit_impl")))
    add(function, argument, &inside_this_library);
}

} // namespace

void ExitHook::arm() {
  if (!on_main_thread_ && is_main_thread()) {
    on_main_thread_ = true;
    call_when_thread_ends([](void *hook) { static_cast<ExitHook *>(hook)->handler_(); }, this);
  }
  if (std::has_single_bit(++calls_))
    std::atexit(handler_);
}

} // namespace kweld
