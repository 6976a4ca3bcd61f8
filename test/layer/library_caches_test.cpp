// Libraries that keep the driver's binaries, and were run plainly before they were under kweld.
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <map>

namespace kweld::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

/// It keeps a binary in a folder, under a name that the build options are part of, and never falls
/// back on source if that is there. Its argument is the folder, or the variable that names it.
constexpr const char *caching_program = R"(
import hashlib, os, pathlib, sys, numpy, pyopencl
context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
options = os.environ.get("PYOPENCL_BUILD_OPTIONS", "") if sys.argv[2] == "keyed" else ""
name = hashlib.sha256(options.encode()).hexdigest()
file = pathlib.Path(os.environ.get(sys.argv[1], sys.argv[1]), name)
if file.exists():
    program = pyopencl.Program(context, context.devices, [file.read_bytes()]).build()
else:
    print("built", file=sys.stderr)
    source = "kernel void bump(global int *x) { x[get_global_id(0)] += 3; }"
    program = pyopencl.Program(context, source).build()
    file.write_bytes(program.binaries[0])
    assert "KWELD" not in program.get_build_info(queue.device, pyopencl.program_build_info.OPTIONS)
values = numpy.arange(64, dtype="i")
buffer = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=values)
bump = program.bump
for _ in range(2):
    bump(queue, (64,), None, buffer)
pyopencl.enqueue_copy(queue, values, buffer)
print("checksum", values.sum())
)";

class User {
public:
  explicit User(Words program) : program_(std::move(program)) {
    std::filesystem::create_directory(own_cache());
  }

  [[nodiscard]] std::string own_cache() const { return folder_ / "library"; }
  void set(const std::string &variable) { variables_.push_back(variable); }
  void add_argument(const std::string &word) { program_.push_back(word); }

  Finished run_after(Words words) {
    words.insert(words.end(), program_.begin(), program_.end());
    Finished finished = run(words, variables_);
    INFO(finished.err);
    REQUIRE(finished.status == 0);
    return finished;
  }

  Finished run_fused() {
    Finished finished = run_after({"kweld", "run", "--stats", folder_ / "stats", "--"});
    stats = nlohmann::json::parse(read_text(folder_ / "stats"));
    return finished;
  }

  void clear_cache() { REQUIRE(run({"kweld", "cache", "clear"}, variables_).status == 0); }

  [[nodiscard]] std::map<std::string, std::string> own_files() const {
    std::map<std::string, std::string> files;
    for (const auto &each : std::filesystem::recursive_directory_iterator(own_cache()))
      if (each.is_regular_file())
        files[each.path()] = read_text(each.path());
    return files;
  }

  nlohmann::json stats;

private:
  TempDir folder_;
  Words program_;
  Words variables_{"KWELD_STRICT=1", "KWELD_COMPILE=blocking", "KWELD_HOLD_MS=600000",
                   "KWELD_CACHE_DIR=" + folder_ / "kweld"};
};

std::string first_line(const std::string &text) { return text.substr(0, text.find('\n')); }

} // namespace

TEST_CASE("A library builds from source once under kweld, and its own binaries stay", "[L9]") {
  const bool by_options = GENERATE(false, true);
  User user({"python3", "-c", caching_program});
  user.set("CLFFT_CACHE_PATH=" + user.own_cache());
  user.add_argument(by_options ? user.own_cache() : "CLFFT_CACHE_PATH");
  user.add_argument(by_options ? "keyed" : "plain");
  REQUIRE(user.run_after({}).out == "checksum 2400\n");
  const auto before = user.own_files();
  const auto check_run = [&](bool builds) {
    const Finished fused = user.run_fused();
    CHECK(fused.out == "checksum 2400\n");
    CHECK(fused.err == (builds ? "built\n" : ""));
    CHECK(user.stats["kernels_launched"] == 1);
  };

  check_run(true);
  check_run(false);
  user.clear_cache();
  check_run(true);
  const auto after = user.own_files();
  CHECK(std::ranges::includes(after, before));
  CHECK(after.size() == (by_options ? 3 : 1));
}

TEST_CASE("With kweld's cache off, a library builds from source in each run", "[L9]") {
  User user({"python3", "-c", caching_program, "OPENCV_OPENCL_CACHE_DIR", "plain"});
  user.set("SYCL_ENABLE_FUSION_CACHING=0");
  for (int times = 0; times < 2; ++times) {
    CHECK(user.run_fused().err == "built\n");
    CHECK(user.stats["kernels_launched"] == 1);
  }
}

TEST_CASE("A program with only a binary keeps its results, and is told the remedy at exit",
          "[L9]") {
  User user({"python3", "-c", caching_program});
  user.add_argument(user.own_cache());
  user.add_argument("plain");
  user.run_after({});
  const Finished fused = user.run_fused();
  CHECK(fused.out == "checksum 2400\n");
  CHECK(user.stats["kernels_launched"] == 2);
  CHECK_THAT(fused.err, ContainsSubstring("unknown_binary: 2 launches ran unfused") &&
                            ContainsSubstring("Clear the library's own kernel cache"));
}

TEST_CASE("A cache that the user has turned off stays off") {
  CHECK(
      run({"kweld", "run", "--", "sh", "-c", "echo $OPENCV_OPENCL_CACHE_DIR/$VIENNACL_CACHE_PATH"},
          {"OPENCV_OPENCL_CACHE_DIR=disabled", "VIENNACL_CACHE_PATH="})
          .out == "disabled/\n");
}

TEST_CASE("Real libraries fuse after a plain run has filled their caches", "[installed]") {
  const auto [name, variable] =
      GENERATE(table<std::string, std::string>({{"opencv_umat_pipeline", "OPENCV_OPENCL_CACHE_DIR"},
                                                {"sycl_gelu_tail_usm", "SYCL_CACHE_DIR"},
                                                {"viennacl_cg", "VIENNACL_CACHE_PATH"}}));
  const std::string program = build_dir() + "/clients/libraries/" + name;
  if (!std::filesystem::exists(program))
    SKIP(name << " needs test/clients/install");
  INFO(name);
  User user({program, "4096", "3"});
  user.set(variable + "=" + user.own_cache() + "/");
  user.set("SYCL_CACHE_PERSISTENT=1");
  const std::string plain = first_line(user.run_after({}).out);
  const auto before = user.own_files();
  REQUIRE_FALSE(before.empty());
  for (int times = 0; times < 2; ++times) {
    CHECK(first_line(user.run_fused().out) == plain);
    CHECK_FALSE(user.stats["refusals"].contains("unknown_binary"));
    CHECK(user.stats["kernels_launched"] < user.stats["kernels_submitted"]);
  }
  CHECK(user.own_files() == before);
}

} // namespace kweld::test
