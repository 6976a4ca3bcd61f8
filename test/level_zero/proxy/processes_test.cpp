#include "test/level_zero/proxy/program.h"

namespace kweld::test::proxy {
namespace {

/// Runs a hidden case in a process of its own, and gives its statistics and warnings.
std::string run_scenario(const std::string &name, Words variables = {}) {
  const TempDir folder;
  variables.insert(variables.end(), {"PROXY_TEST_SCENARIO=1", "KWELD_STATS=" + folder / "stats"});
  const Finished finished = run({build_dir() + "/bin/level_zero_proxy_test", name}, variables);
  INFO(finished.out << finished.err);
  REQUIRE(finished.status == 0);
  return read_text(folder / "stats") + finished.err;
}

Finished run_chain(Words command, const std::string &list) {
  command.insert(command.end(), {"--", build_dir() + "/bin/level_zero_chain", "1024", "6", list});
  return run(command, {"ZE_ENABLE_ALT_DRIVERS=" + test_driver(), "KWELD_TRIAL=1"});
}

} // namespace

TEST_CASE("fetch functions", "[.scenario]") {
  Program program;
  const auto fetch = [&]<class Function>(const char *name, Function *) {
    void *function = nullptr;
    ok(zeDriverGetExtensionFunctionAddress(program.driver, name, &function));
    return reinterpret_cast<Function *>(function);
  };
  const auto launch = fetch("zeCommandListAppendLaunchKernel", zeCommandListAppendLaunchKernel);
  const auto unknown = fetch("zexTestAppendBarrier", zeCommandListAppendBarrier);
  auto *done = program.event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, true);
  auto *list = program.immediate_list(true);
  auto *other = program.immediate_list(true);
  program.chain(list);
  const ze_group_count_t groups{program.items / group_size, 1, 1};
  ok(launch(list, program.times, &groups, done, 0, nullptr));
  CHECK(Program::appended() == 0);
  ok(unknown(other, nullptr, 1, &done));
  Program::finish(other);
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(Program::kernels_run() == 1);
  program.chain(list);
  CHECK(Program::appended() == 3);
  Program::finish(list);
}

TEST_CASE("Functions that are fetched by address are seen, or the proxy stands aside", "[L7]") {
  CHECK_THAT(run_scenario("fetch functions"), ContainsSubstring("\"unknown_extension\": 1"));
}

TEST_CASE("keep the driver's bits", "[.scenario]") {
  const auto [name, options, kernels] =
      GENERATE(std::tuple("strict", "-ze-opt-level=2", 1U), std::tuple("contractible", "", 2U),
               std::tuple("strict", "-ze-mad-enable", 2U), std::tuple("strict", "-ze-new", 2U));
  Program program;
  auto *kernel = program.kernel(program.build("kernels", options), name);
  auto *list = program.immediate_list(true);
  program.run(list, kernel, program.temporary, program.in, 2);
  program.run(list, kernel, program.out, program.temporary, 3);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(6, 4));
  CHECK(Program::kernels_run() == kernels);
}

TEST_CASE("SPIR-V that the driver may contract has fast math, and an unknown option is refused",
          "[F10]") {
  CHECK_THAT(run_scenario("keep the driver's bits", {"KWELD_RELAXED_MATH=0"}),
             ContainsSubstring("\"relaxed_math\": 4") &&
                 ContainsSubstring("\"unreadable_program\": 2"));
}

TEST_CASE("launch and do nothing", "[.scenario]") {
  Program program;
  auto *list = program.immediate_list(true);
  program.chain(list);
  for (int i = 0; i < 6000 && Program::appended() == 0; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  CHECK(Program::appended() == 1);
  Program::finish(list);
}

TEST_CASE("Held launches reach an idle device, also under a loader that wraps handles", "[L11]") {
  run_scenario("launch and do nothing", {"KWELD_HOLD_MS=1", "ZE_ENABLE_LOADER_INTERCEPT=1"});
}

TEST_CASE("kweld run --verify and kweld explain serve a Level Zero program") {
  const std::string list = GENERATE("immediate", "closed");
  const Finished verified = run_chain({"kweld", "run", "--verify"}, list);
  CHECK(verified.status == 0);
  CHECK_THAT(verified.err, ContainsSubstring("1 equal, 0 different"));
  const Finished explained = run_chain({"kweld", "explain"}, list);
  CHECK(explained.status == 0);
  CHECK_THAT(explained.out, ContainsSubstring("times") && ContainsSubstring("48 launches"));
}

} // namespace kweld::test::proxy
