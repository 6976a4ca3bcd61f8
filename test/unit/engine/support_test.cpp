#include "runtime/backends/devices.h"
#include "runtime/compile/background.h"
#include "runtime/config/settings.h"
#include "runtime/execute/group_size.h"
#include "support/files.h"
#include "support/search_path.h"
#include "test/unit/engine/rig.h"

#include <catch2/generators/catch_generators.hpp>

#include <sys/wait.h>
#include <unistd.h>

using namespace kweld;
using namespace kweld::test;

namespace {

Device device_of_kind(DeviceKind kind) {
  return {.kind = kind, .max_group_size = 1024, .max_group_extent = {1024, 1024, 64}};
}

NdRange range_of(std::uint8_t dimensions, Extent global) { return {dimensions, global}; }

} // namespace

TEST_CASE("a flag reads the same in any spelling") {
  const auto [text, on] = GENERATE(table<std::string, bool>(
      {{"1", true}, {"ON", true}, {"true", true}, {"0", false}, {"Off", false}, {"FALSE", false}}));
  const ScopedEnv strict("KWELD_STRICT", text);
  const ScopedEnv caching("SYCL_ENABLE_FUSION_CACHING", text);
  const ScopedEnv level("SYCL_RT_WARNING_LEVEL", text);
  std::vector<std::string> problems;
  const Settings read = read_settings(problems);
  CHECK(read.strict == on);
  CHECK(read.fusion_caching == on);
  CHECK(read.warning_level == (on ? 1 : 0));
  CHECK(problems.empty());
}

TEST_CASE("a size takes a unit") {
  const ScopedEnv size("KWELD_CACHE_SIZE", GENERATE("3145728", "3072k", "3M", "3MiB"));
  std::vector<std::string> problems;
  CHECK(read_settings(problems).cache_size == 3 << 20);
}

TEST_CASE("a mistyped setting keeps its default, and names itself and what is allowed") {
  const auto [variable, text, allowed] = GENERATE(table<std::string, std::string, std::string>(
      {{"KWELD_COMPILE", "backgruond", "auto, blocking, background"},
       {"KWELD_COMPILE", "auto|blocking", "auto, blocking, background"},
       {"SYCL_ENABLE_FUSION_CACHING", "maybe", "0 or 1"},
       {"SYCL_RT_WARNING_LEVEL", "-1", "whole number"},
       {"KWELD_JIT_TIMEOUT", "on", "whole number"},
       {"KWELD_CACHE_SIZE", "99999999999T", "number of bytes"}}));
  const ScopedEnv mistyped(variable, text);
  std::vector<std::string> problems;
  const Settings read = read_settings(problems);
  REQUIRE(problems.size() == 1);
  CHECK(problems[0].starts_with(variable + "='" + text + "'"));
  CHECK(problems[0].find(allowed) != std::string::npos);
  CHECK(read.compile == "auto");
  CHECK(read.fusion_caching);
  CHECK(read.cache_size == 1 << 30);
}

TEST_CASE("a program is found in the first folder of a list where it may be executed") {
  const TempDir folder;
  must(write_file_atomically(folder / "sh", "not executable"));
  const ScopedEnv list("FOLDERS", ":" + (folder / "") + "::/bin:/usr/bin");
  const std::vector<std::string> folders = entries_of_variable("FOLDERS");
  CHECK(folders.size() == 3);
  CHECK(find_executable("sh", folders) == "/bin/sh");
  CHECK(!find_executable("no such program", folders));
}

TEST_CASE("the statistics file holds the counts and the refusals") {
  const TempDir folder;
  const ScopedSetting file("KWELD_STATS", folder / "stats.json");
  count(Counter::shared_hits, 12);
  for (int i = 0; i < 3; ++i)
    count_refusal(Reason::unknown_extension);
  write_stats();
  const std::string json = read_text(folder / "stats.json");
  CHECK(json.find("\"shared_hits\": 12,") != std::string::npos);
  CHECK(json.find("\"unknown_extension\": 3") > json.find("\"refusals\": {"));
  CHECK(json.find("\"unknown_extension\": 3") != std::string::npos);
}

TEST_CASE("a GPU gets groups of 256, in a shape that suits the range") {
  const Device gpu = device_of_kind(DeviceKind::gpu);
  const KernelLimits limits{.max_group_size = 1024};
  CHECK(choose_group(gpu, limits, range_of(1, {1000003, 1, 1})) == Extent{256, 1, 1});
  CHECK(choose_group(gpu, limits, range_of(2, {1920, 1080, 1})) == Extent{32, 8, 1});
  CHECK(choose_group(gpu, limits, range_of(2, {100000, 2, 1})) == Extent{128, 2, 1});
  CHECK(choose_group(gpu, limits, range_of(2, {3, 100000, 1})) == Extent{4, 64, 1});
  CHECK(choose_group(gpu, limits, range_of(3, {1, 1, 100000})) == Extent{1, 1, 64});
}

TEST_CASE("a chosen group always fits the built kernel", "[F16]") {
  const Device device = device_of_kind(GENERATE(DeviceKind::cpu, DeviceKind::gpu));
  const KernelLimits limits{.max_group_size = GENERATE(1U, 7U, 96U, 1024U)};
  const NdRange range = GENERATE(range_of(1, {1009, 1, 1}), range_of(2, {0, 5, 1}),
                                 range_of(2, {640, 481, 1}), range_of(3, {6, 10, 4000}));
  CHECK(group_fits(device, limits, choose_group(device, limits, range)));
  const Extent dividing = choose_dividing_group(device, limits, range);
  CHECK(group_fits(device, limits, dividing));
  for (std::size_t d = 0; d < dividing.size(); ++d)
    CHECK(range.global[d] % dividing[d] == 0);
}

TEST_CASE("a selector finds a device, or says what there is") {
  const auto cpu = must(select_device("opencl:cpu"));
  CHECK(must(select_device("OpenCL:CPU")) == cpu);
  const std::string missing = select_device("opencl:99").error().message;
  CHECK(missing.starts_with("no device matches 'opencl:99'"));
  CHECK(missing.find(cpu->description().name) != std::string::npos);
  CHECK(select_device("cuda:0").error().message.starts_with("'cuda:0' names no device"));
}

TEST_CASE("an address is found only inside a live allocation") {
  Rig rig;
  AddressMap addresses;
  const auto x = rig.zeros(Rig::items, MemoryKind::shared);
  const auto *start = static_cast<const char *>(x->address());
  addresses.add(x);
  CHECK(addresses.find(start + 12).value().offset == 12);
  CHECK(addresses.find(start + x->size()).value().memory == x);
  CHECK(!addresses.find(start + x->size() + 1));
  CHECK(!addresses.remove(start + 1));
  CHECK(addresses.remove(start) == x);
  CHECK(!addresses.find(start));
}

TEST_CASE("a forked child does not wait for its parent's background thread", "[L8]") {
  std::mutex gate;
  std::unique_lock closed(gate);
  REQUIRE(
      background::post(background::Worker::writer, [&] { const std::lock_guard passing(gate); }));
  const pid_t child = fork();
  if (child == 0) {
    background::drain();
    background::stop();
    _exit(background::post(background::Worker::writer, [] {}) ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  closed.unlock();
  background::drain();
  CHECK(status == 0);
}
