// What takes a process of its own: a failing compiler, other devices, and the example.
#include "test/e2e/harness.h"

#include <csignal>
#include <filesystem>

namespace kweld::test {
namespace {

/// Notes its process id, and crashes once if asked to.
const char *const compiler_script = R"(#!/bin/sh
echo $$ >"$0.pid"
if rm "$0.crash" 2>/dev/null; then kill -SEGV $$; fi
exec kweld-jit "$@"
)";

struct WithFailingCompiler : Fusing {
  static std::string script() { return std::getenv("KWELD_JIT"); }
  static pid_t compiler() { return std::stoi(read_text(script() + ".pid")); }

  statistics chain(const kernel &first, const kernel &second) {
    return fuse([&] {
      q.parallel_for(items, first, t, a, b);
      q.parallel_for(items, second, out, t, a);
    });
  }

  void check_recovers_from(int signal) {
    const kernel sum = add();
    const kernel product = multiply();
    const pid_t broken = compiler();
    REQUIRE(kill(broken, signal) == 0);
    const statistics counts = chain(sum, product);
    CHECK(counts.kernels_launched == 2);
    CHECK(refusal_names(counts) == Names{"compiler_failure"});
    CHECK(content(out) == table([](int i) { return 3 * i * i; }));

    CHECK(chain(product, sum).kernels_launched == 1);
    CHECK(content(out) == table([](int i) { return 2 * i * i + i; }));
    CHECK(compiler() != broken);
  }
};

std::string run_with_known_compiler(const std::string &name, const std::string &time_limit) {
  const TempDir folder;
  write_text(folder / "jit", compiler_script);
  std::filesystem::permissions(folder / "jit", std::filesystem::perms::owner_all);
  return run_hidden_case(name, {"KWELD_STRICT=0", "KWELD_JIT=" + folder / "jit",
                                "KWELD_JIT_TIMEOUT=" + time_limit})
      .err;
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

} // namespace

TEST_CASE_METHOD(WithFailingCompiler, "child: the compiler dies", "[.]") {
  add();
  // One that dies while idle is replaced in silence, so its successor has to crash too.
  write_text(script() + ".crash", "");
  check_recovers_from(SIGKILL);
}

TEST_CASE_METHOD(WithFailingCompiler, "child: the compiler hangs", "[.]") {
  check_recovers_from(SIGSTOP);
}

TEST_CASE("a compiler that dies or hangs costs one fusion and one warning", "[errors][compiler]") {
  CHECK(occurrences(run_with_known_compiler("child: the compiler dies", "60000"), "kweld:") == 1);
  CHECK(occurrences(run_with_known_compiler("child: the compiler hangs", "5000"), "kweld:") == 1);
}

TEST_CASE("the example fuses, and another device does not get its plan", "[example][C4]") {
  const TempDir folder;
  const auto check_compiles = [&](int compilations, const std::string &variable) {
    const Finished example =
        run({"fuse_two_kernels"},
            {"KWELD_CACHE_DIR=" + folder / "cache", "KWELD_STATS=" + folder / "stats", variable});
    INFO(example.err);
    CHECK(example.out == "out[10] = 30\n2 kernels ran as 1, 1 buffer internalized\n");
    const std::string stats = without_spaces(read_text(folder / "stats"));
    CHECK(occurrences(stats, "\"compilations\":" + std::to_string(compilations)) == 1);
    CHECK(occurrences(stats, "\"disk_hits\":" + std::to_string(1 - compilations)) == 1);
  };
  check_compiles(1, "KWELD_STRICT=1");
  check_compiles(0, "KWELD_STRICT=1");
  if (runs_on_pocl())
    check_compiles(1, "POCL_MAX_WORK_GROUP_SIZE=128");
}

TEST_CASE("the manual's code is the example's", "[example]") {
  const std::string manual = read_text(source_dir() + "/docs/api.md");
  const std::size_t start = manual.find("```cpp\n") + 7;
  const std::string code = manual.substr(start, manual.find("```", start) - start);
  CHECK(occurrences(without_spaces(read_text(source_dir() + "/examples/fuse_two_kernels.cpp")),
                    without_spaces(code)) == 1);
}

TEST_CASE_METHOD(Fusing, "child: two devices", "[.]") {
  queue other{device_selector{"opencl:1"}};
  const kernel twice =
      program::from_source(other.get_device(),
                           "kernel void k(global int *t) { t[get_global_id(0)] *= 2; }")
          .get_kernel("k");
  check_throws(errc::invalid, {"another device"}, [&] { q.parallel_for(items, twice, t); });

  fusion.start_fusion();
  const event first = q.parallel_for(items, add(), t, a, b);
  other.parallel_for(items, twice, t);
  CHECK_FALSE(fusion.is_in_fusion_mode());
  other.submit([&](handler &group) { group.depends_on(first); });
  q.parallel_for(items, add(), out, t, a);
  CHECK(content(out) == ramp(7));
}

TEST_CASE("a buffer follows its commands from one device to another", "[api]") {
  if (!runs_on_pocl())
    SKIP("only PoCL can be asked for two devices");
  run_hidden_case("child: two devices", {"POCL_DEVICES=cpu cpu", "KWELD_DEVICE=opencl:0"});
}

} // namespace kweld::test
