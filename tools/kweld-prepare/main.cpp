// Does one job for a program under the layer: see runtime/compile/preparer.h. A process cannot
// raise its own priority again, so this one only supervises, and a child does the work.
#include "runtime/compile/background.h"
#include "runtime/compile/preparer.h"
#include "runtime/compile/service_compiler.h"
#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "support/files.h"
#include "tools/kweld-prepare/job.h"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

namespace {

using namespace kweld;
using preparer::Order;
using preparer::Priority;

constexpr int client = STDIN_FILENO;
constexpr auto never = protocol::Deadline::max();

/// When `supervisor` closes, the work ends, with all the processes that it has started.
[[noreturn]] void work(const protocol::Message &request, int supervisor, Priority priority) {
  setpgid(0, 0);
  std::thread([supervisor] {
    for (pollfd closed{supervisor, POLLIN, 0}; poll(&closed, 1, -1) <= 0;) {
    }
    background::interrupt();
    kill(-getpid(), SIGKILL);
  }).detach();
  std::ignore = send_message(supervisor, preparer::do_job(request, priority), never);
  _exit(0);
}

FileDescriptor start_worker(const protocol::Message &request, Priority priority, int turn) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return FileDescriptor();
  if (fork() == 0) {
    for (const int not_its_own : {client, ends[0], turn})
      close(not_its_own);
    work(request, ends[1], priority);
  }
  close(ends[1]);
  return FileDescriptor(ends[0]);
}

/// One job runs at a time for each cache folder, so that runs which overlap do not repeat it.
bool take_turn(const FileDescriptor &folder) {
  return !folder || flock(folder.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void supervise(const protocol::Message &request) {
  constexpr int turn_interval_ms = 20;
  const std::string cache = cache_options(settings()).directory;
  std::ignore = make_private_directory(cache);
  const FileDescriptor folder(open(cache.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  FileDescriptor worker;
  Priority priority = Priority::idle;
  bool alone = false;
  while (true) {
    if (!worker && take_turn(folder))
      worker = start_worker(request, priority, folder.get());
    if (!worker && alone)
      return;
    pollfd both[] = {{worker.get(), POLLIN, 0}, {alone ? -1 : client, POLLIN, 0}};
    poll(both, std::size(both), worker ? -1 : turn_interval_ms);
    if (both[0].revents != 0) {
      std::ignore = protocol::receive_message(worker.get(), never).and_then([](const auto &reply) {
        return send_message(client, reply, never);
      });
      return;
    }
    if (both[1].revents == 0)
      continue;
    auto order = Order::hurry;
    if (read(client, &order, 1) != 1)
      return;
    if (order == Order::finish_alone) {
      alone = true;
      alarm(
          2 *
          std::chrono::ceil<std::chrono::seconds>(service_options(settings()).time_limit).count());
    }
    const Priority raised =
        order == Order::hurry_if_promising ? Priority::normal_if_promising : Priority::normal;
    if (std::exchange(priority, raised) != raised)
      worker = FileDescriptor();
  }
}

} // namespace

int main(int argc, char **argv) {
  if (argc < 2 || std::string_view(argv[1]) != "--serve") {
    std::fputs("kweld-prepare is started by kweld's layer, and is of no use by hand.\n", stderr);
    return 2;
  }
  close_inherited_descriptors();
  for (const char *of_the_program : {"OPENCL_LAYERS", "KWELD_STATS", "KWELD_REPORT_DIR"})
    unsetenv(of_the_program);
  if (const char *behind_proxy = std::getenv("KWELD_LEVEL_ZERO_DRIVER"))
    setenv("ZE_ENABLE_ALT_DRIVERS", behind_proxy, 1);
  const protocol::Message greeting{.payload = std::string(protocol::compiler_build_id().view())};
  const auto request = send_message(client, greeting, never).and_then([] {
    return protocol::receive_message(client, never);
  });
  if (request)
    supervise(*request);
  return request ? 0 : 1;
}
