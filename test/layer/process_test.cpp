#include "test/layer/host.h"

#include <CL/cl_icd.h>

#include <cerrno>
#include <csignal>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace kweld::test {
namespace {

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
  REQUIRE(background_threads() > 0);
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
  host.step(values);
  ok(clFinish(host.queue));
  host.step(values);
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

TEST_CASE("lose the driver before the exit handlers run", "[.scenario]") {
  static Host &host = *new Host;
  host.chain(host.buffer());
  ok(clFinish(host.queue));
  spy().torn_down = true;
}

// Oclgrind keeps its state in thread-local variables, which die before any exit handler runs.
TEST_CASE("The layer does not retain a context at exit", "[L8]") {
  CHECK(run_scenario("lose the driver before the exit handlers run")["kernels_launched"] == 1);
}

TEST_CASE("The layer's threads take their own faults, and none of the program's signals") {
  Host host;
  host.chain(host.buffer());
  ok(clFinish(host.queue));
  REQUIRE(background_threads() > 0);
  for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
    const std::string status = read_text(task.path() / "status");
    if (!status.starts_with("Name:\tkweld\n"))
      continue;
    const auto blocked = std::stoull(status.substr(status.find("SigBlk:") + 8), nullptr, 16);
    CHECK((blocked >> (SIGSEGV - 1) & 1U) == 0);
    CHECK((blocked >> (SIGTERM - 1) & 1U) == 1);
  }
}

TEST_CASE("start and end the layer as Khronos's loader does", "[.scenario]") {
  void *layer = dlopen((build_dir() + "/lib/libkweld-layer.so").c_str(), RTLD_NOW);
  using Start = cl_int (*)(cl_uint, const cl_icd_dispatch *, cl_uint *, const cl_icd_dispatch **,
                           const cl_properties *);
  const cl_icd_dispatch below{};
  const cl_icd_dispatch *table = nullptr;
  cl_uint entries = 0;
  ok(reinterpret_cast<Start>(dlsym(layer, "clInitLayerWithProperties"))(
      sizeof(below) / sizeof(void *), &below, &entries, &table, nullptr));
  CHECK(entries == sizeof(below) / sizeof(void *));
  CHECK(table->clEnqueueNDRangeKernel);
  ok(reinterpret_cast<cl_int (*)()>(dlsym(layer, "clDeinitLayer"))());
}

TEST_CASE("A loader may start the layer with properties", "[unsanitized]") {
  CHECK(run_scenario("start and end the layer as Khronos's loader does")
            .stats.find("kernels_submitted") != std::string::npos);
}

TEST_CASE("Memory stays flat over a million launches", "[unsanitized]") {
  Host host;
  cl_mem values = host.input();
  const auto heap_after = [&](int launches) {
    for (int i = 1; i <= launches / 2; ++i) {
      cl_event done = nullptr;
      host.step(values, &done);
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
