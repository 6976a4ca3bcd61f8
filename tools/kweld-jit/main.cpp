#include "jit/server.h"
#include "runtime/model/capture.h"
#include "support/files.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/Signals.h>

#include <csignal>
#include <cstdio>
#include <poll.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace {

/// An idle compiler gives its memory back. The next request starts another.
constexpr std::chrono::seconds idle_time(10);

void limit_resources([[maybe_unused]] rlim_t bytes) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  const rlimit memory{bytes, bytes};
  if (bytes != 0)
    setrlimit(RLIMIT_DATA, &memory);
#endif
}

/// However the client ends, its socket closes. Work for it stops then, the translator's too.
void end_with_client() {
  std::thread([] {
    for (pollfd client{STDIN_FILENO, POLLRDHUP, 0}; poll(&client, 1, -1) <= 0;) {
    }
    kill(-getpid(), SIGKILL);
    _exit(0);
  }).detach();
}

/// The client shows the first line of what a dying compiler printed.
void report_crashes() {
  llvm::install_out_of_memory_new_handler();
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    std::fputs("it ran out of memory; KWELD_JIT_MEMORY is the limit\n", stderr);
    _exit(1);
  });
  llvm::sys::AddSignalHandler([](void *) { std::fputs("it crashed\n", stderr); }, nullptr);
}

int serve_client(const char *memory_limit) {
  kweld::close_inherited_descriptors();
  if (chdir("/") != 0)
    return 1;
  report_crashes();
  end_with_client();
  limit_resources(std::strtoull(memory_limit, nullptr, 10));
  kweld::jit::serve(STDIN_FILENO, idle_time);
  _exit(0);
}

/// In this process, so that a debugger sees the crash.
int replay(const char *executable, const char *path) {
  llvm::sys::PrintStackTraceOnErrorSignal(executable);
  llvm::EnablePrettyStackTrace();
  const auto outcome = kweld::read_file(path)
                           .and_then(kweld::decode_capture)
                           .and_then([](const kweld::Capture &capture) {
                             return outcome_of(kweld::jit::respond_to(capture.request));
                           });
  std::fprintf(stderr, "%s: %s\n", path, outcome ? "answered" : outcome.error().message.c_str());
  return outcome ? 0 : 1;
}

} // namespace

int main(int argc, char **argv) {
  if (argc == 2 && std::string_view(argv[1]) == "--version") {
    std::printf("kweld-jit, build %s\n", kweld::protocol::compiler_build_id().hex().c_str());
    return 0;
  }
  const std::string_view mode = argc == 3 ? argv[1] : "";
  if (mode == "--serve")
    return serve_client(argv[2]);
  if (mode == "--replay")
    return replay(argv[0], argv[2]);
  std::fputs("kweld-jit is kweld's compiler. The runtime starts it when it is needed.\n"
             "To run a capture under a debugger: kweld-jit --replay FILE\n",
             stderr);
  return 2;
}
