// What the layer does by default: it passes launches on until a loop is worth replaying.
#include "test/layer/host.h"

#include <filesystem>
#include <thread>

namespace kweld::test {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

constexpr const char *by_default = "KWELD_COMPILE=auto";
constexpr auto pause = 10ms;

/// Takes a step and waits for it. Says whether it reached the driver as one launch.
class Loop {
public:
  ~Loop() { CHECK(host.read(values_) == line(1, steps_)); }

  bool step(std::chrono::milliseconds between_launches = {}) {
    const int before = host.launches();
    cl_mem temporary = host.buffer();
    host.run(host.add, temporary, values_, 1);
    std::this_thread::sleep_for(between_launches);
    host.run(host.times, values_, temporary, 1);
    host.release(temporary);
    ok(clFinish(host.queue));
    ++steps_;
    return host.launches() == before + 1;
  }

  void run_until_fused() {
    const auto deadline = std::chrono::steady_clock::now() + 2min;
    while (!step())
      REQUIRE(std::chrono::steady_clock::now() < deadline);
  }

  Host host;

private:
  cl_mem values_ = host.input();
  float steps_ = 0;
};

/// A cache that has the loop's plan, and no verdict on its speed.
class WarmCache {
public:
  WarmCache() { run_scenario("take a few steps", {variable()}); }
  [[nodiscard]] std::string variable() const { return "LAYER_TEST_CACHE=" + folder_.path(); }

private:
  TempDir folder_;
};

/// Runs a scenario with a compiler that never answers. It makes the file LAYER_TEST_STARTED.
Scenario run_without_answers(const std::string &name) {
  const TempDir folder;
  write_text(folder / "jit",
             "#!/bin/sh\n: >\"$LAYER_TEST_STARTED\"\nwhile read -r _; do :; done\n");
  std::filesystem::permissions(folder / "jit", std::filesystem::perms::owner_all);
  return run_scenario(name,
                      {by_default, "LAYER_TEST_CACHE=" + folder / "cache", "KWELD_JIT_TIMEOUT=0",
                       "KWELD_JIT=" + folder / "jit", "LAYER_TEST_STARTED=" + folder / "started"});
}

} // namespace

TEST_CASE("take a few steps", "[.scenario]") {
  Loop loop;
  for (int step = 0; step < 4; ++step)
    loop.step();
}

TEST_CASE("see each launch reach the driver at once", "[.scenario]") {
  Host host;
  cl_mem values = host.input();
  for (int step = 1; step <= 100; ++step) {
    host.step(values);
    REQUIRE(host.launches() == 2 * step);
  }
  CHECK(host.read(values) == line(1, 100));
}

TEST_CASE("A loop that has cost little is neither held back nor compiled") {
  const TempDir folder;
  const Scenario run = run_scenario("see each launch reach the driver at once",
                                    {by_default, "LAYER_TEST_CACHE=" + folder.path()});
  CHECK(run["kernels_submitted"] == 200);
  CHECK(run["compilations"] == 0);
}

TEST_CASE("step until fused", "[.scenario]") {
  Loop loop;
  const int own_builds = spy().builds_on_main_thread;
  loop.run_until_fused();
  CHECK(spy().builds_on_main_thread == own_builds);
}

TEST_CASE("A hot loop is compiled, built and tried beside the program, and only once") {
  const TempDir folder;
  for (const int times : {1, 0}) {
    const Scenario run =
        run_scenario("step until fused", {by_default, "LAYER_TEST_CACHE=" + folder.path()});
    // The plan may be loaded before the preparer, at its low priority, has sent its count.
    CHECK(run["compilations"] <= times);
    CHECK(run["trials"] == times);
    CHECK(run["fused_launches"] == 1);
  }
}

TEST_CASE("step for a short while", "[.scenario]") {
  Loop loop;
  for (int step = 0; step < 500; ++step) {
    loop.step();
    std::this_thread::sleep_for(200us);
  }
}

TEST_CASE("Runs that are each too short to repay a compilation add up", "[unsanitized]") {
  const TempDir folder;
  const Words variables = {by_default, "LAYER_TEST_CACHE=" + folder.path()};
  int runs = 1;
  while (run_scenario("step for a short while", variables)["fused_launches"] == 0)
    REQUIRE(++runs < 300);
  CHECK(runs > 2);
}

TEST_CASE("pause in the middle of each step", "[.scenario]") {
  Loop loop;
  for (int fused = 0, steps = 0; fused < 10; fused += loop.step(pause) ? 1 : 0)
    REQUIRE(++steps < 3000);
}

TEST_CASE("A pause of the host does not cut a loop elsewhere") {
  const WarmCache cache;
  const Scenario run = run_scenario("pause in the middle of each step",
                                    {by_default, cache.variable(), "KWELD_HOLD_MS=5"});
  CHECK(run["fused_launches"] == 10);
  CHECK(run["compilations"] == 0);
}

TEST_CASE("step on a driver that is slow to take some kernels", "[.scenario]") {
  Loop loop;
  const bool fused_is_slow = std::getenv("LAYER_TEST_SLOW_FUSED") != nullptr;
  (fused_is_slow ? spy().fused_delay : spy().plain_delay) = 60;
  if (std::getenv("LAYER_TEST_UNTIL_FUSED"))
    loop.run_until_fused();
  for (int step = 0; step < 500; ++step)
    loop.step();
}

TEST_CASE("The layer stands aside where fusing slows the loop, and remembers that") {
  const WarmCache cache;
  const std::string name = "step on a driver that is slow to take some kernels";
  const std::string slow = "LAYER_TEST_SLOW_FUSED=1";
  const Scenario first =
      run_scenario(name, {by_default, cache.variable(), slow, "LAYER_TEST_UNTIL_FUSED=1"});
  CHECK(first["fused_launches"] < 20);
  CHECK(first["slower_than_parts"] > 50);

  const Scenario second = run_scenario(name, {by_default, cache.variable(), slow});
  CHECK(second["fused_launches"] == 0);
  CHECK(second["slower_than_parts"] > 50);

  const Scenario explained =
      run_scenario("take a few steps", {cache.variable(), "KWELD_EXPLAIN=sequences"});
  CHECK(explained["kernels_launched"] == 8);
  CHECK(explained["slower_than_parts"] == 4);
}

TEST_CASE("take a few steps with a fused kernel that is slow anywhere", "[.scenario]") {
  Loop loop;
  spy().fused_delay = 100;
  spy().delays_trials = true;
  for (int step = 0; step < 4; ++step)
    CHECK_FALSE(loop.step());
}

TEST_CASE("Under kweld explain, a plan that is measured to lose saves nothing") {
  const Scenario run = run_scenario("take a few steps with a fused kernel that is slow anywhere",
                                    {"KWELD_EXPLAIN=sequences"});
  CHECK(run["slower_than_parts"] == 4);
  CHECK(run["bytes_saved"] == 0);
}

TEST_CASE("A plan that speeds its loop up is kept") {
  const WarmCache cache;
  const Scenario run = run_scenario("step on a driver that is slow to take some kernels",
                                    {by_default, cache.variable(), "LAYER_TEST_UNTIL_FUSED=1"});
  CHECK(run["fused_launches"] > 450);
  CHECK(run["slower_than_parts"] == 0);
}

TEST_CASE("build with an included file and step until the compiler has started", "[.scenario]") {
  Loop loop;
  const TempDir folder;
  write_text(folder / "empty.h", "");
  loop.host.build("#include \"empty.h\"\nkernel void k() {}", "-I" + folder.path());
  while (!std::filesystem::exists(std::getenv("LAYER_TEST_STARTED")))
    loop.step();
}

TEST_CASE("Neither a build, a launch nor the exit waits for a compiler that never answers") {
  const Scenario run =
      run_without_answers("build with an included file and step until the compiler has started");
  CHECK(run["kernels_launched"] == run["kernels_submitted"]);
  CHECK(run.err.empty());
}

TEST_CASE("run far ahead with large buffers", "[.scenario]") {
  Host host;
  Floats start(2U << 20U);
  cl_mem values = host.buffer(CL_MEM_COPY_HOST_PTR, start.data(), start.size() * sizeof(float));
  int steps = 0;
  const auto held_after_step = [&] {
    host.step(values);
    return 2 * ++steps - host.launches();
  };
  while (held_after_step() < 500) {
    REQUIRE(steps < 20000);
    std::this_thread::sleep_for(1ms);
  }
  for (int step = 0; step < 1000; ++step)
    REQUIRE(held_after_step() <= 1024);
  CHECK(host.read(values) == line(0, steps));
}

TEST_CASE("A bounded number of heavy launches wait for their plan, until the program needs them") {
  const Scenario run = run_without_answers("run far ahead with large buffers");
  CHECK(run["kernels_launched"] == run["kernels_submitted"]);
}

} // namespace kweld::test
