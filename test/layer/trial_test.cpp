#include "test/layer/host.h"

#include <catch2/matchers/catch_matchers_string.hpp>

#include <filesystem>

namespace kweld::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char *lenient = "KWELD_STRICT=0";
constexpr const char *differing = "repeat a step that differs when it is fused";

/// The driver and kweld's compiler give the source different file names, which no proof notices.
cl_kernel make_nudge(Host &host) {
  return host.kernel(host.build(R"(
    kernel void nudge(global float *nudged, global const float *in, float k) {
      size_t i = get_global_id(0);
      nudged[i] = in[i] + (i == 5 ? sizeof(__FILE__) : k);
    })"),
                     "nudge");
}

bool has_stored_difference() {
  const auto *folder = std::getenv("KWELD_CACHE_DIR");
  std::error_code changing;
  for (std::filesystem::recursive_directory_iterator at(folder, changing), end; at != end;
       at.increment(changing))
    if (at->path().extension() == ".entry" &&
        read_text(at->path()).find("a fused plan differs") != std::string::npos)
      return true;
  return false;
}

} // namespace

TEST_CASE("repeat a step that differs when it is fused", "[.scenario]") {
  Host host;
  cl_kernel nudge = make_nudge(host);
  cl_mem in = host.input();
  cl_mem nudged = host.buffer();
  cl_mem out = host.buffer();
  host.run(nudge, out, in, 0);
  const Floats plain = host.read(out);
  const auto steps = [&](int count) {
    for (int step = 0; step < count; ++step) {
      host.run(nudge, nudged, in, 0);
      host.run(host.times, out, nudged, 1);
      REQUIRE(host.read(out) == plain);
    }
  };
  steps(3);
  while (std::getenv("LAYER_TEST_UNTIL_TRIED") && !has_stored_difference())
    steps(200);
  steps(3);
}

TEST_CASE("A plan that differs in its trial is never used, and is warned of once") {
  const TempDir folder;
  const std::vector<std::string> variables = {lenient, "LAYER_TEST_CACHE=" + folder.path()};
  const Scenario first = run_scenario(differing, variables);
  CHECK_THAT(first.err, ContainsSubstring("kernel nudge (launch 1 of 2), buffer nudged, index 5") &&
                            ContainsSubstring("Please report this"));
  CHECK(first.err.find("differs") == first.err.rfind("differs"));
  CHECK(first["trials"] == 1);
  CHECK(first["trial_failed"] == 6);
  CHECK(first["fused_launches"] == 0);

  const Scenario second = run_scenario(differing, variables);
  CHECK(second.err.empty());
  CHECK(second["trials"] == 0);
  CHECK(second["trial_failed"] == 6);
  CHECK(second["fused_launches"] == 0);
}

TEST_CASE("A trial in the background finds the difference too", "[unsanitized]") {
  const TempDir folder;
  const Scenario run =
      run_scenario(differing, {lenient, "KWELD_COMPILE=auto", "LAYER_TEST_UNTIL_TRIED=1",
                               "LAYER_TEST_CACHE=" + folder.path()});
  CHECK_THAT(run.err, ContainsSubstring("a fused plan differs"));
  CHECK(run["trials"] == 1);
  CHECK(run["fused_launches"] == 0);
}

TEST_CASE("wait for a step that differs when it is fused", "[.scenario]") {
  Host host;
  cl_mem nudged = host.buffer();
  host.run(make_nudge(host), nudged, host.input(), 0);
  host.run(host.times, host.buffer(), nudged, 1);
  CHECK(clFinish(host.queue) != CL_SUCCESS);
}

TEST_CASE("In strict mode a plan that differs is an error, also if an earlier run found that") {
  const TempDir folder;
  for (const int trials : {1, 0}) {
    const Scenario run = run_scenario("wait for a step that differs when it is fused",
                                      {"LAYER_TEST_CACHE=" + folder.path()});
    CHECK_THAT(run.err, ContainsSubstring("a fused plan differs"));
    CHECK(run["trials"] == trials);
  }
}

TEST_CASE("A trial does not compare a queue whose order is the atomics' choice") {
  Host host;
  // The file's name stands in for an order that differs from run to run.
  cl_kernel append = host.kernel(host.build(R"(
    kernel void append(global int *queue, global int *count, float k) {
      queue[(atomic_inc(count) + sizeof(__FILE__)) % 1024] = get_global_id(0) + 1;
    })"),
                                 "append");
  cl_mem count = host.input();
  host.run(append, host.input(), count, 0);
  host.run(host.times, host.buffer(), host.input(), 1);
  ok(clFinish(host.queue));
  CHECK(host.launches() == 1);
}

TEST_CASE("A plan that has passed its trial is not tried again") {
  const TempDir folder;
  for (const int trials : {1, 0}) {
    const Scenario run = run_scenario("release a temporary", {"LAYER_TEST_CACHE=" + folder.path()});
    CHECK(run["trials"] == trials);
    CHECK(run["kernels_launched"] == 1);
  }
}

TEST_CASE("A plan whose copies would pass the bound is used only if trials are turned off") {
  const TempDir folder;
  const std::string cache = "LAYER_TEST_CACHE=" + folder.path();
  const Scenario bounded = run_scenario("release a temporary", {cache, "KWELD_TRIAL_MEMORY=8K"});
  CHECK(bounded["too_large_to_try"] == 1);
  CHECK(bounded["kernels_launched"] == 2);

  const Scenario untried =
      run_scenario("release a temporary", {cache, "KWELD_TRIAL_MEMORY=8K", "KWELD_TRIAL=0"});
  CHECK(untried["trials"] == 0);
  CHECK(untried["kernels_launched"] == 1);
}

} // namespace kweld::test
