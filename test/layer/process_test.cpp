#include "test/layer/host.h"

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace kweld::test {
namespace {

void step_through_temporary(Host &host, cl_mem values, cl_event *done = nullptr) {
  cl_mem temporary = host.buffer();
  host.run(host.add, temporary, values, 1);
  host.run(host.times, values, temporary, 1, {.done = done});
  host.release(temporary);
}

/// The processes whose environment has this entry, which a stray child would have inherited.
int processes_with(const std::string &entry) {
  int found = 0;
  for (const auto &process : std::filesystem::directory_iterator("/proc")) {
    std::FILE *file = std::fopen((process.path() / "environ").c_str(), "re");
    std::string environment(1U << 16U, '\0');
    if (!file)
      continue;
    environment.resize(std::fread(environment.data(), 1, environment.size(), file));
    std::fclose(file);
    found += environment.find(entry) != std::string::npos ? 1 : 0;
  }
  return found;
}

/// A thread that was joined is listed a moment longer, so one counts only if it lasts.
int background_threads() {
  int found = 1;
  for (int tries = 0; tries < 20 && found > 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
    found = 0;
    for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string name;
      std::ifstream(task.path() / "comm") >> name;
      found += name == "kweld" ? 1 : 0;
    }
  }
  return found;
}

} // namespace

TEST_CASE("exit with launches flushed and launches held", "[.scenario]") {
  Host host;
  cl_event *flushed = host.event();
  host.chain(host.buffer(), {.done = flushed});
  ok(clFlush(host.queue));
  REQUIRE(host.launches() == 1);
  ok(clWaitForEvents(1, flushed));
  host.chain(host.buffer());
  std::exit(0);
}

TEST_CASE("A program may exit with launches held, and what it flushed was issued", "[L8]") {
  CHECK(run_scenario("exit with launches flushed and launches held")["kernels_launched"] == 1);
}

TEST_CASE("wait from an exit handler", "[.scenario]") {
  static Host *host = nullptr;
  static cl_mem out = nullptr;
  host = new Host;
  out = host->buffer();
  host->chain(out);
  ok(clFinish(host->queue));
  host->run(host->add, out, out, 1);
  ok(clFinish(host->queue));
  host->run(host->add, out, out, 1);
  std::atexit([] { std::puts(host->read(out) == line(2, 4) ? "seen at exit" : "lost"); });
}

TEST_CASE("An exit handler sees the launches that were held", "[L8]") {
  CHECK(run_scenario("wait from an exit handler").out.find("seen at exit") != std::string::npos);
}

TEST_CASE("count background threads from the last exit handler", "[.scenario]") {
  Host host;
  host.chain(host.buffer());
  ok(clFinish(host.queue));
  REQUIRE(background_threads() == 1);
  std::atexit([] { std::printf("%d left at exit\n", background_threads()); });
}

// A driver's compiler is torn down by such handlers, so it must no longer be at work for us.
TEST_CASE("Background work ends before any exit handler runs", "[L8]") {
  CHECK(run_scenario("count background threads from the last exit handler")
            .out.find("0 left at exit") != std::string::npos);
}

TEST_CASE("fork and wait for every child", "[.scenario]") {
  Host host;
  cl_mem values = host.input();
  step_through_temporary(host, values);
  ok(clFinish(host.queue));
  step_through_temporary(host, values);
  std::fflush(nullptr);
  if (fork() == 0)
    execlp("true", "true", nullptr);
  int children = 0;
  while (wait(nullptr) > 0)
    ++children;
  CHECK(errno == ECHILD);
  CHECK(children == 1);
  CHECK(host.read(values) == line(1, 2));
  CHECK(host.launches() == 2);
}

TEST_CASE("A program that forks and waits for all its children meets only its own", "[L8]") {
  CHECK(run_scenario("fork and wait for every child")["compilations"] == 1);
}

TEST_CASE("be killed with launches held", "[.scenario]") {
  Host host;
  host.chain(host.buffer());
  ok(clFinish(host.queue));
  host.chain(host.buffer());
  std::raise(SIGKILL);
}

TEST_CASE("A program that is killed leaves no process behind", "[L8]") {
  const TempDir folder;
  const std::string mark = "LAYER_TEST_CACHE=" + folder.path();
  CHECK(run({std::filesystem::read_symlink("/proc/self/exe"), "be killed with launches held"},
            {mark, "TMPDIR=" + folder.path()})
            .status == 128 + SIGKILL);
  for (int tries = 0; tries < 200 && processes_with(mark) > 0; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  CHECK(processes_with(mark) == 0);
}

TEST_CASE("repeat a step until it is fused", "[.scenario]") {
  Host host;
  cl_mem values = host.input();
  int steps = 0;
  for (int last = 2; last > 1 && steps < 20000; ++steps) {
    const int before = host.launches();
    step_through_temporary(host, values);
    ok(clFinish(host.queue));
    last = host.launches() - before;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  CHECK(steps > 2);
  CHECK(host.read(values) == line(1, static_cast<float>(steps)));
}

TEST_CASE("By default a sequence runs unfused while it is compiled, and only if it repeats") {
  const Scenario once = run_scenario("release a temporary", {"KWELD_COMPILE=auto"});
  CHECK(once["kernels_launched"] == 2);
  CHECK(once["compilations"] == 0);
  const Scenario repeated = run_scenario("repeat a step until it is fused", {"KWELD_COMPILE=auto"});
  CHECK(repeated["compilations"] == 1);
  CHECK(repeated["fused_launches"] == 1);
}

TEST_CASE("Kernels that never fuse go straight to the driver for a while") {
  Host host;
  cl_kernel reverse = host.kernel(host.build(R"(
    kernel void reverse(global float *out, global const float *in, float k) {
      out[get_global_id(0)] = in[get_global_size(0) - 1 - get_global_id(0)] + k;
    })"),
                                  "reverse");
  cl_mem even = host.input();
  cl_mem odd = host.buffer();
  int direct = 0;
  constexpr int rounds = 1000;
  for (int round = 1; round <= rounds; ++round) {
    host.run(reverse, odd, even, 1);
    host.run(reverse, even, odd, 0);
    direct += host.launches() == 2 * round ? 1 : 0;
    ok(clFinish(host.queue));
  }
  CHECK(direct > rounds * 9 / 10);
  CHECK(direct < rounds);
  CHECK(host.read(even) == line(1, rounds));
}

TEST_CASE("Memory stays flat over a million launches", "[unsanitized]") {
  Host host;
  cl_mem values = host.input();
  const auto heap_after = [&](int launches) {
    for (int i = 1; i <= launches / 2; ++i) {
      cl_event done = nullptr;
      step_through_temporary(host, values, &done);
      ok(clReleaseEvent(done));
      if (i % 1000 == 0)
        ok(clFinish(host.queue));
    }
    return static_cast<unsigned>(mallinfo().uordblks);
  };
  const unsigned settled = heap_after(100'000);
  CHECK(heap_after(1'000'000) < settled + (1U << 20U));
  CHECK(host.read(values) == line(1, 550'000));
  CHECK(host.launches() < 1'100'000 / 20);
}

} // namespace kweld::test
