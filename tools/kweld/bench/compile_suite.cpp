#include "runtime/backends/devices.h"
#include "runtime/compile/compiler.h"
#include "runtime/compile/service_compiler.h"
#include "support/files.h"
#include "tools/kweld/bench/chain.h"
#include "tools/kweld/bench/process_memory.h"
#include "tools/kweld/bench/suites.h"
#include "tools/kweld/layered/child.h"

#include <sys/wait.h>

namespace kweld::bench {
namespace {

/// A chain of any length, as the compiler would be sent it.
struct ChainJob {
  /// With `distinct` each step has a kernel of its own; else they are chain8's two.
  ChainJob(const Device &device, std::size_t length, bool distinct) {
    constexpr std::uint64_t items = 1 << 20;
    const auto program = std::make_shared<const Program>(
        Program{.units = {{.code = distinct ? distinct_kernels(length) : chain_source}}});
    const auto pointer = [&](Promotion promotion) {
      return Argument{ArgumentKind::pointer, promotion,
                      std::make_shared<Memory>(items * sizeof(float))};
    };
    const std::array inputs{pointer(Promotion::none), pointer(Promotion::none),
                            pointer(Promotion::none)};

    Batch batch;
    Argument previous = inputs[0];
    for (std::size_t step = 0; step < length; ++step) {
      const Argument result = pointer(step + 1 < length ? Promotion::to_private : Promotion::none);
      const std::string name = distinct ? "step" + std::to_string(step) : chain_kernel_name(step);
      batch.launches.push_back(
          {.kernel = std::make_shared<Kernel>(program, digest_of(*program), name),
           .range = {.global = {items, 1, 1}},
           .arguments = {previous, inputs[chain_operand(step)], result}});
      previous = result;
    }
    BoundRequest bound;
    describe(batch, digest_of(device), {}, bound);
    job = {bound.request, 0, bound.values, device, {*program}};
  }

  static std::string distinct_kernels(std::size_t count) {
    std::string source;
    for (std::size_t step = 0; step < count; ++step)
      source += "kernel void step" + std::to_string(step) +
                "(global const float *x, global const float *y, global float *out) {\n"
                "  const size_t i = get_global_id(0);\n"
                "  out[i] = x[i] * y[i] + " +
                std::to_string(step) + ".5f;\n}\n";
    return source;
  }

  /// All that a cold fusion asks of the compiler. Gives the number of launches that are left.
  std::size_t compile(Compiler &compiler) {
    job.request.compiler = compiler.build_id();
    or_throw(compiler.inspect(job.programs[0], job.device));
    std::size_t launches = 0;
    for (const Step &step : or_throw(compiler.fuse(job)).steps)
      launches += step.fused ? 1 : step.launches.size();
    return launches;
  }

  FusionJob job;
};

/// False if there is no Clang on the PATH.
bool compile_with_clang(const std::string &file) {
  const auto clang = cli::start_child(
      {"clang", "-target", "spir64", "-O2", "-emit-llvm", "-c", "-o", "/dev/null", file},
      {.err = "/dev/null"});
  int status = 0;
  return clang && waitpid(*clang, &status, 0) == *clang && status == 0;
}

Table cold_fusion_table(const Device &device, const Options &options) {
  ChainJob chain(device, chain8_length, false);
  std::vector<Contender> contenders{[&] {
    std::shared_ptr<Compiler> service;
    return seconds_of([&] { chain.compile(*(service = make_service_compiler())); });
  }};
  const cli::Scratch folder = or_throw(cli::Scratch::create());
  const std::string file = folder.path() / "chain8.cl";
  const bool has_clang = write_file_atomically(file, chain_source) && compile_with_clang(file);
  if (has_clang)
    contenders.push_back(timed([&] { compile_with_clang(file); }));
  const auto times = sample(contenders, options);
  return {"Our share of a cold fusion",
          "Starting the compiler, checking chain8's program and fusing it, without the driver's "
          "build, against `clang -target spir64 -O2` on the same source.",
          {"kweld", "clang -O2", "kweld over clang"},
          {{median_cell(times[0]), has_clang ? median_cell(times[1]) : "no clang on the PATH",
            has_clang ? speedup_cell(times[0], times[1]) : ""}}};
}

std::vector<Cell> scaling_row(const Device &device, std::size_t length, const Options &options) {
  ChainJob chain(device, length, true);
  Samples times;
  std::size_t launches = 0;
  double peak = 0;
  for (int round = 0; round < (options.quick ? 1 : 3); ++round) {
    const auto service = make_service_compiler();
    times.push_back(seconds_of([&] { launches = chain.compile(*service); }));
    peak = peak_memory_of_children();
  }
  return {count_cell(length), count_cell(launches), median_cell(times),
          duration_cell(median(times) / static_cast<double>(length)), bytes_cell(peak)};
}

} // namespace

Result<Tables> compile_suite(const Options &options) {
  KWELD_ASSIGN(const auto driver, default_device());
  const Device &device = driver->description();
  adopt_orphans();
  Table scaling{
      "Compile time and memory from 20 to 200 kernels",
      "A chain of distinct kernels with private temporaries, checked and fused by a newly "
      "started compiler.",
      {"kernels", "launches after", "time", "time for each", "compiler's peak memory"}};
  for (const std::size_t length : {20, 50, 100, 200})
    if (!options.quick || scaling.rows.empty())
      scaling.rows.push_back(scaling_row(device, length, options));
  return Tables{cold_fusion_table(device, options), scaling};
}

} // namespace kweld::bench
