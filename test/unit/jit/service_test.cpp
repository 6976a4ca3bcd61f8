#include "runtime/compile/service_compiler.h"
#include "test/unit/jit/jobs.h"

#include <csignal>
#include <filesystem>
#include <future>
#include <iterator>
#include <sstream>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace kweld::test::jit {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

const std::string crashing_kernel = std::string("#pragma clang __debug crash\n") + adding_kernel;

/// The preprocessor would need days for this, and next to no memory.
std::string endless_source() {
  std::string source = "#define M0 +1\n";
  for (int i = 1; i <= 44; ++i)
    source += "#define M" + std::to_string(i) + " M" + std::to_string(i - 1) + " M" +
              std::to_string(i - 1) + "\n";
  return source + "#if 0 M44\n#endif\n";
}

template <class Condition> bool eventually(Condition holds) {
  for (int i = 0; i < 6000 && !holds(); ++i)
    std::this_thread::sleep_for(5ms);
  return holds();
}

/// A zombie has ended too.
bool is_running(int process) {
  std::error_code gone;
  return fs::exists("/proc/" + std::to_string(process) + "/exe", gone);
}

std::ptrdiff_t open_descriptors() {
  return std::distance(fs::directory_iterator("/proc/self/fd"), {});
}

/// Starts the real compiler through a script that notes each process, and does `first` first.
class Watched {
public:
  explicit Watched(const std::string &first = "") {
    options.executable = folder / "jit";
    options.capture_folder = folder / "captures";
    write_text(folder / "started", "");
    write_text(options.executable, "#!/bin/sh\ncd '" + folder.path() + "'\necho $$ >> started\n" +
                                       first + "\nexec kweld-jit \"$@\"\n");
    fs::permissions(options.executable, fs::perms::owner_all);
  }

  [[nodiscard]] std::vector<int> started() const {
    std::istringstream numbers(read_text(folder / "started"));
    return {std::istream_iterator<int>(numbers), {}};
  }
  [[nodiscard]] bool all_end() const {
    return eventually([this] { return std::ranges::none_of(started(), is_running); });
  }

  TempDir folder;
  ServiceOptions options;
};

Result<Inspection> inspect_with(ServiceCompiler &compiler,
                                const std::string &source = adding_kernel) {
  return compiler.inspect(source_program(source), pocl_device());
}

} // namespace

TEST_CASE("one compiler serves request after request, and leaves nothing behind") {
  const Watched watched;
  const auto descriptors = open_descriptors();
  {
    ServiceCompiler compiler(watched.options);
    CHECK(compiler.build_id() != Digest{});
    CHECK(watched.started().empty());
    CHECK(value_of(inspect_with(compiler)).kernels.at(0).name == "k");
    check_error(inspect_with(compiler, "\nwrong"), ErrorKind::build_failed, "<source>:2");
    CHECK(value_of(compiler.fuse(two_launch_job(adding_kernel))).steps.at(0).fused.has_value());
    CHECK(watched.started().size() == 1);
  }
  CHECK(watched.all_end());
  CHECK(open_descriptors() == descriptors);
}

TEST_CASE("relative includes start in the program's present folder") {
  ServiceCompiler compiler({});
  REQUIRE(inspect_with(compiler));
  const TempDir folder;
  write_text(folder / "k.h", adding_kernel);
  const fs::path earlier = fs::current_path();
  fs::current_path(folder.path());
  const auto inspection = inspect_with(compiler, "#include \"k.h\"");
  fs::current_path(earlier);
  CHECK(value_of(inspection).kernels.size() == 1);
}

TEST_CASE("a crash costs one request, is remembered, and can be replayed") {
  const Watched watched;
  ServiceCompiler compiler(watched.options);
  for (int i = 0; i < 2; ++i)
    check_error(compiler.fuse(two_launch_job(crashing_kernel)), ErrorKind::compiler_unavailable,
                "it crashed (to reproduce: kweld replay " + watched.options.capture_folder);
  CHECK(watched.started().size() == 1);
  CHECK(compiler.fuse(two_launch_job(adding_kernel)).has_value());
  CHECK(watched.started().size() == 2);

  const fs::path capture = *fs::directory_iterator(watched.options.capture_folder);
  CHECK((fs::status(capture).permissions() & (fs::perms::group_all | fs::perms::others_all)) ==
        fs::perms::none);
  const Finished replayed = run({"kweld", "replay", capture});
  CHECK(replayed.status == 1);
  CHECK(contains(replayed.out, "replayed: kweld-jit failed: it crashed"));
}

TEST_CASE("a compiler that hangs is ended at the deadline") {
  Watched watched;
  watched.options.time_limit = 2s;
  ServiceCompiler compiler(watched.options);
  check_error(inspect_with(compiler, endless_source()), ErrorKind::compiler_unavailable,
              "KWELD_JIT_TIMEOUT");
  CHECK(watched.all_end());
  CHECK(inspect_with(compiler).has_value());
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a compiler keeps to its memory limit") {
  ServiceCompiler compiler({.memory_limit = 150 << 20});
  check_error(inspect_with(compiler, "constant int table[1 << 26] = {[(1 << 26) - 1] = 1};"),
              ErrorKind::compiler_unavailable, "KWELD_JIT_MEMORY");
  CHECK(inspect_with(compiler).has_value());
}
#endif

TEST_CASE("a compiler that ended while idle is replaced unnoticed, with no SIGPIPE") {
  const Watched watched;
  ServiceCompiler compiler(watched.options);
  REQUIRE(inspect_with(compiler));
  kill(watched.started().at(0), SIGKILL);
  REQUIRE(watched.all_end());
  CHECK(inspect_with(compiler).has_value());
}

TEST_CASE("a missing, foreign or failing compiler is named") {
  const auto check_start = [](const ServiceOptions &options, const std::string &words) {
    ServiceCompiler compiler(options);
    check_error(inspect_with(compiler), ErrorKind::compiler_unavailable, words);
  };
  check_start({.executable = "/nonexistent/kweld-jit"}, "cannot start /nonexistent/kweld-jit");
  check_start(Watched(R"(printf '\2\0\0\0\0id' >&0; exit)").options, "another build");
  check_start(Watched("echo no libLLVM >&2; exit 1").options, "did not start: no libLLVM");
}

TEST_CASE("different requests compile side by side, and equal ones once") {
  // No compiler starts work until there are two, and the test says so.
  Watched watched("until [ -e go ]; do sleep 0.01; done");
  watched.options.processes = 8;
  ServiceCompiler compiler(watched.options);
  std::atomic<int> asking = 0;
  std::vector<std::future<Result<Inspection>>> answers;
  answers.reserve(6);
  for (int i = 0; i < 6; ++i)
    answers.push_back(std::async(std::launch::async, [&, i] {
      ++asking;
      return inspect_with(compiler, "kernel void k" + std::to_string(i % 2) + "() {}");
    }));
  CHECK(eventually([&] { return asking == 6 && watched.started().size() >= 2; }));
  write_text(watched.folder / "go", "");
  for (int i = 0; i < 6; ++i)
    CHECK(value_of(answers[i].get()).kernels.at(0).name == "k" + std::to_string(i % 2));
  CHECK(watched.started().size() == 2);
}

TEST_CASE("shutting down ends a request under way") {
  const Watched watched;
  ServiceCompiler compiler(watched.options);
  auto answer =
      std::async(std::launch::async, [&] { return inspect_with(compiler, endless_source()); });
  CHECK(eventually([&] { return !watched.started().empty(); }));
  compiler.shut_down();
  CHECK_FALSE(answer.get().has_value());
  CHECK(watched.all_end());
}

TEST_CASE("a program that waits for its children neither sees nor awaits the compiler", "[L8]") {
  static std::atomic<int> signals = 0;
  const auto earlier = std::signal(SIGCHLD, [](int) { ++signals; });
  ServiceCompiler compiler({});
  CHECK(inspect_with(compiler).has_value());
  CHECK((waitpid(-1, nullptr, WNOHANG | __WALL) == -1 && errno == ECHILD));
  CHECK_FALSE(inspect_with(compiler, crashing_kernel).has_value());
  std::signal(SIGCHLD, earlier);
  CHECK(signals == 0);
}

TEST_CASE("a forked child gets a compiler of its own, which ends when the child is killed",
          "[L8]") {
  const Watched watched;
  ServiceCompiler compiler(watched.options);
  REQUIRE(inspect_with(compiler));
  const auto descriptors = open_descriptors();
  const int child = fork();
  if (child == 0) {
    if (open_descriptors() < descriptors && inspect_with(compiler))
      write_text(watched.folder / "served", "");
    _exit(inspect_with(compiler, endless_source()) ? 0 : 1);
  }
  CHECK(eventually([&] { return fs::exists(watched.folder / "served"); }));
  kill(child, SIGKILL);
  CHECK(waitpid(child, nullptr, 0) == child);
  REQUIRE(watched.started().size() == 2);
  CHECK(eventually([&] { return !is_running(watched.started()[1]); }));
  CHECK(inspect_with(compiler).has_value());
}

TEST_CASE("a program's exact division reaches only the fused kernels that it is part of", "[F11]") {
  FusionJob job = two_launch_job(adding_kernel);
  const auto options_of_first_step = [&] {
    const Plan plan = value_of(ServiceCompiler({}).fuse(job));
    REQUIRE(plan.steps[0].fused);
    return plan.steps[0].fused->code.build_options;
  };
  const std::string exact = "-cl-fp32-correctly-rounded-divide-sqrt";
  job.programs.push_back(
      source_program("kernel void k(global volatile float *p) { while (*p) {} }", exact));
  job.request.programs.push_back(digest_of(job.programs[1]));
  job.request.launches.push_back(job.request.launches[0]);
  job.request.launches[2].program = 1;
  CHECK(options_of_first_step().empty());

  job.programs[0].units[0].options = exact;
  CHECK(options_of_first_step() == exact);
}

} // namespace kweld::test::jit
