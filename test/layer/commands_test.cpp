#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include <csignal>
#include <filesystem>
#include <unistd.h>

namespace kweld::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

const Words steady = {"KWELD_STRICT=1", "KWELD_HOLD_MS=600000"};

Words operator+(Words first, const Words &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words client(const std::string &name, const std::string &iterations = "12") {
  return {build_dir() + "/clients/" + name, "4096", iterations};
}

std::string checksum_of(const Finished &finished) {
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  REQUIRE(finished.out.starts_with("checksum"));
  return finished.out.substr(0, finished.out.find('\n'));
}

struct Layered : Finished {
  nlohmann::json stats;
  long operator[](const char *counter) const { return stats.at(counter); }
};

Layered run_layered(const Words &program, const Words &variables = {}) {
  const TempDir folder;
  const Finished finished =
      run(Words{"kweld", "run", "--stats", folder / "stats", "--"} + program, steady + variables);
  return {finished, nlohmann::json::parse(read_text(folder / "stats"))};
}

/// In later runs, libraries load the binaries that they kept. The last has the default settings, so
/// how much of it fuses depends on how fast its plans load, and only its results are checked.
Layered check_client(const std::string &name) {
  const TempDir folder;
  const Words caches = {"XDG_CACHE_HOME=" + folder.path(), "VIENNACL_CACHE_PATH=" + folder / "vcl",
                        "SYCL_CACHE_PERSISTENT=1", "SYCL_CACHE_DIR=" + folder / "sycl",
                        "OPENCV_OPENCL_CACHE_DIR=" + folder / "opencv"};
  const Words program = client("libraries/" + name, "24");
  const Layered first = run_layered(program, caches + Words{"KWELD_COMPILE=blocking"});
  Layered second = run_layered(program, caches + Words{"KWELD_COMPILE=blocking"});
  const Layered timed = run_layered(program, caches);
  const std::string plain = checksum_of(run(program, caches));
  INFO(first.stats << "\n" << second.stats << "\n" << timed.stats);
  for (const Layered &each : {first, second, timed}) {
    CHECK(checksum_of(each) == plain);
    CHECK_FALSE(each.stats["refusals"].contains("unknown_binary"));
  }
  CHECK(first["kernels_launched"] < first["kernels_submitted"]);
  const long most = first["kernels_launched"] + first["kernels_submitted"] / 10;
  CHECK(second["kernels_launched"] <= most);
  return second;
}

Finished explain(const Words &options, const Words &program) {
  return run(Words{"kweld", "explain"} + options + Words{"--"} + program, steady);
}

} // namespace

TEST_CASE("PyOpenCL's arrays fuse, with and without its pool, into the same results") {
  const Layered warm = check_client(GENERATE("pyopencl_adam", "pyopencl_black_scholes"));
  CHECK(warm["kernels_launched"] * 10 < warm["kernels_submitted"]);
  CHECK(warm["bytes_saved"] > warm["kernels_submitted"] * 4096);
  CHECK(warm["compilations"] == 0);
}

TEST_CASE("Other libraries' programs fuse into the same results", "[installed]") {
  const std::string name =
      GENERATE("boost_compute_normalize", "clblast_axpy_chain", "opencv_umat_pipeline",
               "sycl_gelu_tail_buffer", "sycl_gelu_tail_usm", "viennacl_cg");
  if (!std::filesystem::exists(client("libraries/" + name)[0]))
    SKIP(name << " needs test/clients/install");
  INFO(name);
  check_client(name);
}

TEST_CASE("A SYCL program with fast math fuses, unless a setting keeps its bits", "[installed]") {
  const Words program = client("libraries/sycl_gelu_tail_fast_math");
  if (!std::filesystem::exists(program[0]))
    SKIP("it needs test/clients/install");
  const Layered layered = run_layered(program, {"KWELD_COMPILE=blocking", "KWELD_RELAXED_MATH=0"});
  CHECK(checksum_of(layered) == checksum_of(run(program)));
  CHECK(layered.stats["refusals"].contains("relaxed_math"));
  const Layered fused = run_layered(program, {"KWELD_COMPILE=blocking"});
  CHECK(fused["kernels_launched"] * 4 < fused["kernels_submitted"]);
}

TEST_CASE("kweld run passes on the exit status, and says if it saw no OpenCL call") {
  const Finished finished = run({"kweld", "run", "--", "sh", "-c", "echo $0; exit 7", "--stats"});
  CHECK(finished.status == 7);
  CHECK(finished.out == "--stats\n");
  CHECK_THAT(finished.err, ContainsSubstring("no OpenCL call was seen in sh"));
}

TEST_CASE("kweld run passes signals down and up") {
  CHECK(run({"kweld", "run", "--", "sh", "-c",
             "trap 'exit 9' TERM; kill -TERM $PPID; while :; do sleep 0.05; done"})
            .status == 9);
  CHECK(run({"kweld", "run", "--", "sh", "-c", "kill -USR2 $$"}).status == 128 + SIGUSR2);
}

TEST_CASE("kweld run names what is wrong before the program starts") {
  const TempDir folder;
  const Finished missing = run({"kweld", "run", "--", folder / "absent"});
  CHECK(missing.status == 127);
  CHECK_THAT(missing.err, ContainsSubstring("cannot run " + folder / "absent"));
  const Finished unwritable = run({"kweld", "run", "--stats", folder / "a/b", "--", "echo", "ran"});
  CHECK(unwritable.out.empty());
  CHECK_THAT(unwritable.err, ContainsSubstring("cannot write " + folder / "a/b"));
  CHECK_THAT(run({"kweld", "run"}).err, ContainsSubstring("name a program"));
}

TEST_CASE("kweld run adds up the statistics of a script's processes") {
  const Layered both =
      run_layered({"sh", "-c", "$0 4096 2 && $0 4096 4", client("plain/chain8")[0]},
                  {"KWELD_COMPILE=blocking"});
  CHECK(both["kernels_submitted"] == 8 * 8);
  CHECK(both["kernels_launched"] == 8);
  CHECK(both["buffers_internalized"] == 8 * 7);
}

TEST_CASE("kweld run works where the program's libOpenCL ignores layers") {
  const TempDir folder;
  std::string loader = read_text(KWELD_OPENCL_LOADER);
  for (std::size_t at = 0; (at = loader.find("OPENCL_LAYERS", at)) != std::string::npos;)
    loader[at] = 'X';
  write_text(folder / "libOpenCL.so.1", loader);
  const Words deaf = {"LD_LIBRARY_PATH=" + folder.path()};

  const Finished by_hand =
      run(client("plain/chain8"),
          deaf + Words{"OPENCL_LAYERS=" + build_dir() + "/lib/libkweld-layer.so",
                       "KWELD_STATS=" + folder / "unseen"});
  REQUIRE_FALSE(std::filesystem::exists(folder / "unseen"));
  const Layered layered = run_layered(client("plain/chain8"), deaf);
  CHECK(checksum_of(layered) == checksum_of(by_hand));
  CHECK(layered["kernels_submitted"] == 13 * 8);
}

TEST_CASE("The layer exports only its entry points, and needs no libstdc++") {
  const std::string layer = build_dir() + "/lib/libkweld-layer.so";
  const std::string needs = run({"ldd", layer}).out;
  if (needs.find("san.so") != std::string::npos)
    SKIP("a sanitizer needs the shared libstdc++");
  CHECK(run({KWELD_NM, "-D", "--defined-only", "--format=just-symbols", layer}).out ==
        "clDeinitLayer\nclGetLayerInfo\nclInitLayer\nclInitLayerWithProperties\n");
  CHECK_THAT(needs, ContainsSubstring("libc.so") && !ContainsSubstring("libstdc++"));
}

TEST_CASE("--verify passes a plan whose results are equal") {
  const Finished verified =
      run(Words{"kweld", "run", "--verify", "--"} + client("plain/chain8"), steady);
  CHECK(checksum_of(verified) == checksum_of(run(client("plain/chain8"))));
  CHECK_THAT(verified.err, ContainsSubstring("1 equal, 0 different"));
}

TEST_CASE("--verify finds the first difference, within a tolerance") {
  // The driver and kweld's compiler give the source different file names.
  const Words program = {"--", "python3", "-c", R"(
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
program = pyopencl.Program(queue.context, """
  kernel void nudge(global float *nudged, global const float *in) {
    size_t i = get_global_id(0);
    nudged[i] = as_float(as_int(in[i]) + (i == 5 ? (int)sizeof(__FILE__) : 0));
  }""").build()
ones = pyopencl.array.to_device(queue, numpy.ones(64, "f"))
nudged = pyopencl.array.empty_like(ones)
program.nudge(queue, (64,), None, nudged.data, ones.data)
doubled = nudged + nudged
queue.finish())"};
  const Finished exact = run(Words{"kweld", "run", "--verify"} + program, steady);
  CHECK(exact.status == 1);
  CHECK_THAT(exact.err,
             ContainsSubstring("kernel nudge (launch 1 of 2), buffer nudged, index 5: ") &&
                 ContainsSubstring(" ulps)") && ContainsSubstring("0 equal, 1 different"));
  CHECK(run(Words{"kweld", "run", "--verify", "--tolerance", "5000"} + program, steady).status ==
        0);
}

TEST_CASE("kweld explain shows what fused and what that gained, and keeps each phase") {
  const TempDir folder;
  const Finished finished = explain({"--dump", folder / "ir"}, client("plain/chain8"));
  CHECK_THAT(finished.out, ContainsSubstring("Sequence 1: 13 runs") &&
                               ContainsSubstring("8 launches in 1; saved 91 launches") &&
                               ContainsSubstring("fused: add, multiply (4 times)") &&
                               ContainsSubstring("internalized b0, b3") &&
                               ContainsSubstring("; predicted to save ") &&
                               ContainsSubstring(", measured to ") &&
                               ContainsSubstring("ended by clFinish (13 times)"));
  CHECK_THAT(read_text(folder / "ir/sequence1-step1.before.ll"), ContainsSubstring("fmul"));
  CHECK_THAT(read_text(folder / "ir/sequence1-step1.after.ll"), ContainsSubstring("fmul"));
  CHECK_THAT(read_text(folder / "ir/sequence1.kernels.ll"), ContainsSubstring("multiply"));
  CHECK_THAT(read_text(folder / "ir/sequence1.graph.txt"),
             ContainsSubstring("writes 4 bytes of b0 at 0 + 4 * item0"));
  CHECK_THAT(read_text(folder / "ir/sequence1.partition.txt"),
             ContainsSubstring("part: 0, 1, 2, 3, 4, 5, 6, 7"));
  CHECK_THAT(read_text(folder / "ir/sequence1-step1.cluster.txt"),
             ContainsSubstring("edge 0 -> 1: bytes of b0 are shared by one work-item"));
  CHECK_THAT(read_text(folder / "ir/sequence1-step1.spv"), ContainsSubstring("kweld_fused"));
}

TEST_CASE("kweld explain gives a cut's reason and its source line") {
  CHECK_THAT(explain({}, client("plain/nothing_fuses", "1")).out,
             ContainsSubstring("in 'smooth' and 'smooth'") &&
                 ContainsSubstring("The line: out[i] = 0.45f"));
}

TEST_CASE("kweld explain tells kernels of one name apart") {
  const std::string text = explain({}, {"python3", "-c", R"(
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
arrays = [pyopencl.array.to_device(queue, numpy.ones(64, kind)) for kind in "fi"]
products = [each * each for each in arrays]
queue.finish())"})
                               .out;
  CHECK_THAT(text, ContainsSubstring("multiply#1") && ContainsSubstring("  multiply#2: line ") &&
                       ContainsSubstring("__global int *"));
}

TEST_CASE("A browser draws the page's graph, and shows the program's text as text", "[browser]") {
  if (run({"sh", "-c", "command -v chromium"}).status != 0)
    SKIP("chromium is not on PATH");
  const TempDir folder;
  explain({"--html", folder / "page.html"},
          Words{"env", "NOTE=<img src=x>"} + client("plain/chain8"));
  write_text(folder / "probed.html", read_text(folder / "page.html") + R"(<script>
    const drawn = (query) => [...document.querySelectorAll(query)]
        .filter((each) => each.getBoundingClientRect().width > 0);
    const box = drawn('.step.fused')[0].getBoundingClientRect();
    const inside = drawn('.kernel').map((each) => each.getBoundingClientRect())
        .filter((r) => r.top >= box.top && r.bottom <= box.bottom && r.right <= box.right);
    document.title = [inside.length, drawn('.buffer').length, drawn('.internalized').length,
        drawn('circle').length, document.querySelectorAll('[src], [href]').length,
        document.querySelector('h1').textContent.includes('<img src=x>')].join(' ');
  </script>)");
  const Words as_root = geteuid() == 0 ? Words{"--no-sandbox"} : Words{};
  const Finished browser =
      run(Words{"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                "--disable-background-networking", "--disable-component-update", "--disable-sync",
                "--user-data-dir=" + folder / "profile", "--dump-dom"} +
          as_root + Words{"file://" + folder / "probed.html"});
  CHECK_THAT(browser.out, ContainsSubstring("<title>8 11 7 24 0 true</title>"));
}

TEST_CASE("kweld bench times a program with and without the layer") {
  const Finished finished =
      run(Words{"kweld", "bench", "--quick", "--"} + client("plain/chain8", "999"), steady);
  CHECK_THAT(finished.out, ContainsSubstring("8000 launches submitted, ") &&
                               !ContainsSubstring("8000 reached the driver") &&
                               ContainsSubstring("kweld, warm cache") &&
                               ContainsSubstring("same") && !ContainsSubstring("differs"));
  CHECK_THAT(run({"kweld", "bench", "--", "false"}).err,
             ContainsSubstring("false ended with exit status 1 without kweld"));
}

} // namespace kweld::test
