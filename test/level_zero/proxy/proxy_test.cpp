// A plain Level Zero program under the proxy, on the test driver. It waits for the compiler, holds
// no trials and has the watchdog all but off, so that only its own calls cut batches and launch
// kernels.
#include "test/level_zero/driver/control.h"
#include "test/level_zero/proxy/host.h"
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <dlfcn.h>
#include <thread>

namespace kweld::test::proxy {
namespace {

using Catch::Matchers::ContainsSubstring;
using level_zero::Model;
using Words = std::vector<std::string>;

std::string library(const std::string &name) { return build_dir() + "/lib/" + name + ".so"; }
std::string test_driver() { return library("libkweld_level_zero_driver"); }

std::uint32_t load_proxy(Model model) {
  const std::pair<const char *, std::string> variables[] = {
      {"ZE_ENABLE_ALT_DRIVERS", library("libkweld-level-zero")},
      {"KWELD_LEVEL_ZERO_DRIVER", test_driver()},
      {"ZE_ENABLE_VALIDATION_LAYER", "1"},
      {"ZE_ENABLE_PARAMETER_VALIDATION", "1"},
      {"POCL_WORK_GROUP_SPECIALIZATION", "0"},
      {"KWELD_STRICT", "1"},
      {"KWELD_COMPILE", "blocking"},
      {"KWELD_TRIAL", "0"},
      {"KWELD_HOLD_MS", "600000"}};
  for (const auto &[name, value] : variables)
    setenv(name, value.c_str(), std::getenv("PROXY_TEST_SCENARIO") ? 0 : 1);
  return static_cast<std::uint32_t>(model);
}

struct Program : Host {
  explicit Program(Model model = Model::offload) : Host(load_proxy(model)) { control().reset(); }

  static level_zero::Control &control() {
    return *reinterpret_cast<level_zero::Control *(*)()>(dlsym(
        dlopen(test_driver().c_str(), RTLD_NOW | RTLD_NOLOAD), "kweld_test_driver_control"))();
  }
  static unsigned appended() { return control().calls("zeCommandListAppendLaunchKernel"); }
  static unsigned kernels_run() { return control().records().kernels_run; }
  static void finish(ze_command_list_handle_t list) {
    ok(zeCommandListHostSynchronize(list, UINT64_MAX));
  }

  /// `out = (in + 1) * 2`, which is `line(2, 2)`.
  void chain(ze_command_list_handle_t list, ze_event_handle_t done = nullptr, Events waits = {}) {
    run(list, add, temporary, in, 1, nullptr, std::move(waits));
    ok(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    run(list, times, out, temporary, 2, done);
  }

  int *in = array();
  int *temporary = array();
  int *out = array();
};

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

TEST_CASE("Launches on an immediate list fuse, and keep the arguments that they were given",
          "[L1]") {
  const auto [model, in_order] =
      GENERATE(std::pair(Model::offload, true), std::pair(Model::offload, false),
               std::pair(Model::minimal, false));
  Program program(model);
  auto *list = program.immediate_list(in_order);
  program.chain(list);
  const int other = 9;
  ok(zeKernelSetArgumentValue(program.times, 2, sizeof other, &other));
  CHECK(Program::appended() == 0);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(Program::kernels_run() == 1);
}

TEST_CASE("The event of a held launch can be awaited, polled, and used again", "[L2]") {
  const bool counter_based = GENERATE(false, true);
  Program program;
  auto *list = program.immediate_list(true);
  auto *done = program.event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, counter_based);
  program.chain(list, done);
  ok(zeEventHostSynchronize(done, UINT64_MAX));
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(zeEventQueryStatus(done) == ZE_RESULT_SUCCESS);

  if (!counter_based) {
    ok(zeEventHostReset(done));
    CHECK(zeEventQueryStatus(done) == ZE_RESULT_NOT_READY);
  }
  std::swap(program.in, program.out);
  program.chain(list, done);
  CHECK(zeEventQueryStatus(done) == ZE_RESULT_NOT_READY);
  CHECK(Program::appended() == 1);
  while (zeEventQueryStatus(done) == ZE_RESULT_NOT_READY)
    std::this_thread::yield();
  CHECK(program.read(program.out) == program.line(4, 6));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("A copy on another list waits for the held launches that it names", "[L3]") {
  Program program;
  auto *done = program.event();
  auto *list = program.immediate_list(false);
  auto *other = program.immediate_list(false);
  Ints copied(program.items);
  program.chain(list, done);
  ok(zeCommandListAppendMemoryCopy(other, copied.data(), program.out, copied.size() * sizeof(int),
                                   nullptr, 1, &done));
  Program::finish(other);
  CHECK(copied == program.line(2, 2));
  CHECK(Program::kernels_run() == 1);
}

TEST_CASE("A sequence that is dealt out to several lists fuses, and each keeps its order", "[L6]") {
  Program program;
  auto *first_done = program.event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, true);
  auto *first = program.immediate_list(true);
  auto *second = program.immediate_list(true);
  const Ints zeros = program.line(0, 0);
  Ints copied(program.items);
  const std::size_t bytes = zeros.size() * sizeof(int);
  ok(zeCommandListAppendMemoryCopy(second, program.out, zeros.data(), bytes, nullptr, 0, nullptr));
  program.run(first, program.add, program.temporary, program.in, 1, first_done);
  program.run(second, program.times, program.out, program.temporary, 2, nullptr, {first_done});
  ok(zeCommandListAppendMemoryCopy(second, copied.data(), program.out, bytes, nullptr, 0, nullptr));
  Program::finish(second);
  CHECK(copied == program.line(2, 2));
  CHECK(Program::kernels_run() == 1);

  program.destroy(first);
  program.chain(second, nullptr, {first_done});
  Program::finish(second);
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("Nothing is held behind a wait for the host", "[L2]") {
  Program program;
  auto *done = program.event();
  auto *gate = program.event();
  auto *list = program.immediate_list(true);
  program.chain(list, done);
  program.run(list, program.add, program.in, program.out, 1, nullptr, {gate});
  program.run(list, program.add, program.in, program.in, 1);
  ok(zeEventHostSynchronize(done, UINT64_MAX));
  CHECK(Program::kernels_run() == 1);
  ok(zeEventHostSignal(gate));
  program.chain(list);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(4, 10));
  CHECK(Program::kernels_run() == 4);
}

TEST_CASE("A launch whose event takes timestamps runs as it is", "[L6]") {
  Program program;
  auto *timed =
      program.event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
  program.chain(program.immediate_list(true), timed);
  ok(zeEventHostSynchronize(timed, UINT64_MAX));
  ze_kernel_timestamp_result_t times{};
  CHECK(zeEventQueryKernelTimestamp(timed, &times) == ZE_RESULT_SUCCESS);
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("Fills, local memory, pointers in values and specialization constants fuse") {
  Program program;
  const std::uint32_t id = 7;
  const int factor = 5;
  const void *value = &factor;
  const ze_module_constants_t constants{1, &id, &value};
  auto *module =
      program.build("kernels", "-ze-opt-level=2 -ze-opt-large-register-file", &constants);
  auto *add_constant = program.kernel(module, "add_constant");
  auto *wrapped = program.kernel(module, "add_wrapped");
  auto *list = program.immediate_list(true);
  ok(zeCommandListAppendMemoryFill(list, program.in, &factor, sizeof factor,
                                   program.items * sizeof(int), nullptr, 0, nullptr));
  program.run(list, add_constant, program.temporary, program.in, 2);
  const std::int64_t k = 100;
  ok(zeKernelSetArgumentValue(wrapped, 0, sizeof(int *), static_cast<void *>(&program.out)));
  ok(zeKernelSetArgumentValue(wrapped, 1, sizeof(int *), static_cast<void *>(&program.temporary)));
  ok(zeKernelSetArgumentValue(wrapped, 2, sizeof k, &k));
  ok(zeKernelSetArgumentValue(wrapped, 3, group_size * sizeof(int), nullptr));
  program.launch(list, wrapped);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(0, 115));
  CHECK(Program::kernels_run() == 1);
  CHECK(Program::control().calls("zeCommandListAppendMemoryFill") == 0);
}

TEST_CASE("A fused kernel has the sub-groups of its parts, required or chosen by the driver",
          "[F9]") {
  const auto [name, size] = GENERATE(std::pair("required", "8"), std::pair("by_default", "16"));
  Program program;
  auto *kernel = program.kernel(program.build("sub_groups"), name);
  auto *list = program.immediate_list(true);
  program.run(list, kernel, program.temporary, program.in, 1);
  program.run(list, kernel, program.out, program.temporary, -1);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(1, 0));
  CHECK(Program::kernels_run() == 1);
  const TempDir folder;
  write_text(folder / "fused.spv", Program::control().records().last_spirv);
  CHECK_THAT(run({"spirv-dis", folder / "fused.spv"}).out,
             ContainsSubstring(std::string("SubgroupSize ") + size));
}

TEST_CASE("A binary fuses if it was seen to be handed out", "[L9]") {
  Program program;
  std::size_t size = 0;
  ok(zeModuleGetNativeBinary(program.module, &size, nullptr));
  std::string binary(size, '\0');
  ok(zeModuleGetNativeBinary(program.module, &size,
                             reinterpret_cast<std::uint8_t *>(binary.data())));
  const bool is_known = GENERATE(true, false);
  program.add = program.kernel(
      program.load(ZE_MODULE_FORMAT_NATIVE, is_known ? binary : binary + " "), "add");
  auto *list = program.immediate_list(true);
  program.chain(list);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(Program::kernels_run() == (is_known ? 1 : 2));
}

TEST_CASE("A bad launch fails in its own call, and a failure to issue reaches the wait", "[L4]") {
  Program program;
  auto *list = program.immediate_list(true);
  auto *wrapped = program.kernel(program.module, "add_wrapped");
  const std::int64_t zero = 0;
  for (const std::uint32_t index : {0, 1, 2})
    ok(zeKernelSetArgumentValue(wrapped, index, sizeof zero, &zero));
  ok(zeKernelSetArgumentValue(wrapped, 3, 1 << 20, nullptr));
  const ze_group_count_t one{1, 1, 1};
  CHECK(zeCommandListAppendLaunchKernel(list, wrapped, &one, nullptr, 0, nullptr) ==
        ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);

  auto *done = program.event();
  program.chain(list, done);
  Program::control().fail("zeCommandListAppendLaunchKernel", ZE_RESULT_ERROR_DEVICE_LOST);
  CHECK(zeEventHostSynchronize(done, UINT64_MAX) == ZE_RESULT_ERROR_DEVICE_LOST);
  CHECK(zeCommandListHostSynchronize(list, UINT64_MAX) == ZE_RESULT_ERROR_DEVICE_LOST);
}

TEST_CASE("A closed list is fused when it is closed, and replays with nothing appended") {
  const bool in_order = GENERATE(true, false);
  Program program;
  auto *done = program.event();
  auto *list = program.ordinary_list(in_order);
  Ints values = program.line(1, 0);
  const std::size_t bytes = values.size() * sizeof(int);
  ok(zeCommandListAppendMemoryCopy(list, program.in, values.data(), bytes, nullptr, 0, nullptr));
  ok(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
  program.chain(list, done);
  ok(zeCommandListAppendMemoryCopy(list, values.data(), program.out, bytes, nullptr, 1, &done));
  ok(zeCommandListClose(list));
  CHECK(Program::appended() == 3);
  for (int i = 0; i < 3; ++i) {
    program.submit(list);
    program.await_fence();
    CHECK(zeEventQueryStatus(done) == ZE_RESULT_SUCCESS);
    ok(zeEventHostReset(done));
  }
  CHECK(values == program.line(8, 14));
  CHECK(Program::appended() == 3);
  CHECK(Program::kernels_run() == 3);

  ok(zeCommandListReset(list));
  program.run(list, program.add, program.out, program.out, 1);
  ok(zeCommandListClose(list));
  program.submit(list);
  program.await_fence();
  CHECK(program.read(program.out) == program.line(8, 15));
}

TEST_CASE("A closed list still signals before it waits for the host", "[L2]") {
  Program program;
  auto *done = program.event();
  auto *gate = program.event();
  auto *list = program.ordinary_list(true);
  program.chain(list, done);
  program.chain(list, nullptr, {gate});
  ok(zeCommandListClose(list));
  program.submit(list);
  ok(zeEventHostSynchronize(done, UINT64_MAX));
  std::ranges::copy(program.line(2, 2), program.in);
  ok(zeEventHostSignal(gate));
  program.await_fence();
  CHECK(program.read(program.out) == program.line(4, 6));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("A closed list can wait for the event of a held launch", "[L2]") {
  Program program;
  auto *done = program.event();
  program.chain(program.immediate_list(true), done);
  auto *list = program.ordinary_list(false);
  program.run(list, program.add, program.in, program.out, 1, nullptr, {done});
  ok(zeCommandListClose(list));
  program.submit(list);
  program.await_fence();
  CHECK(program.read(program.in) == program.line(2, 3));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("The proxy leaves nothing of its own in the driver") {
  const unsigned before = (Program(), Program::control().live_objects());
  {
    Program program;
    auto *done = program.event();
    program.chain(program.immediate_list(false), done);
    ok(zeEventHostSynchronize(done, UINT64_MAX));
    CHECK(Program::kernels_run() == 1);
  }
  // A background thread may be the last to let go.
  for (int i = 0; i < 1000 && Program::control().live_objects() > before; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  CHECK(Program::control().live_objects() <= before);
}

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
