#include "tools/kweld/bench/chain.h"
#include "tools/kweld/bench/suites.h"
#include "tools/kweld/bench/workload.h"
#include "tools/kweld/wording.h"

#include <cmath>
#include <cstdlib>
#include <fnmatch.h>

namespace kweld::bench {
namespace {

constexpr double max_relative_error = 1e-5;

struct WorkloadRow {
  const char *name;
  Workload (*make)(Shape);
  /// Bound by launches; by memory on a CPU; by memory on a GPU. Empty shapes are left out.
  Shape small, on_cpu, on_gpu;
};

constexpr std::array<WorkloadRow, 7> workload_rows{{
    {"residual + RMS norm", residual_norm, {16, 896}, {2048, 4096}, {16384, 4096}},
    {"masked softmax", masked_softmax, {896, 64}, {8192, 1024}, {32768, 2048}},
    {"SwiGLU", swiglu, {4, 4864}, {2048, 4864}, {16384, 4864}},
    {"Adam", adam_step, {100, 256}, {100, 8192}, {100, 262144}},
    {"blur + threshold", blur_threshold, {128, 128}, {2048, 4096}, {8192, 8192}},
    {"decoder, prefill", prefill, {}, {32, 896}, {128, 896}},
    {"decoder, one token", decode, {}, {32, 896}, {512, 896}},
}};

class OpsBench {
public:
  explicit OpsBench(const Options &options) : options_(options) {}

  Tables run() {
    const double bandwidth = copy_bandwidth();
    for (const WorkloadRow &row : workload_rows) {
      if (!options_.only.empty() && std::ranges::none_of(options_.only, [&](const auto &pattern) {
            return fnmatch(pattern.c_str(), row.name, 0) == 0;
          }))
        continue;
      const bool has_small = row.small.rows != 0;
      if (has_small)
        measure(row, row.small, "small", 0);
      if (options_.quick && !has_small)
        measure(row, {10, row.on_cpu.columns}, "layer", 0);
      else if (!options_.quick)
        measure(row, target_.is_gpu() ? row.on_gpu : row.on_cpu, has_small ? "large" : "layer",
                bandwidth);
    }
    if (table_.rows.empty())
      throw std::runtime_error("no workload is named " + options_.only.front());
    const Table copies{
        "Copy bandwidth",
        "Bytes read plus bytes written, by the faster of the driver's copy and a "
        "kernel that copies vectors.",
        {"bandwidth"},
        {{Cell(std::to_string(std::llround(bandwidth / 1e9)) + " GB/s", bandwidth)}}};
    return {table_, copies};
  }

private:
  Contender burst(std::size_t steps, const Runner &step) {
    return [this, steps, step] { return seconds_per_step(commands_, steps, step); };
  }

  /// So few steps never fill the driver's queue, which would make the host wait.
  Contender submitting(std::size_t steps, const Runner &step) {
    return [this, steps = std::min<std::size_t>(steps, 20), step] {
      const double seconds = seconds_of([&] {
        for (std::size_t i = 0; i < steps; ++i)
          step(i);
      });
      commands_.wait();
      return seconds / static_cast<double>(steps);
    };
  }

  double copy_bandwidth() {
    const std::size_t size = std::size_t{1} << (options_.quick ? 16 : target_.is_gpu() ? 27 : 24);
    const buffer<float> from = buffer_of(random_values(size)), to{range<1>(size)};
    const kernel copy = program::from_source(target_, R"(
      kernel void copy(global float4 *to, global const float4 *from) {
        to[get_global_id(0)] = from[get_global_id(0)];
      })")
                            .get_kernel("copy");
    const auto by_driver = [&](handler &group) {
      group.copy(accessor(from, read_only), accessor(to, write_only));
    };
    const auto times =
        sample({burst(10, [&](std::size_t) { commands_.submit(by_driver); }),
                burst(10, [&](std::size_t) { commands_.parallel_for(size / 4, copy, to, from); })},
               options_);
    return static_cast<double>(2 * to.byte_size()) / std::min(median(times[0]), median(times[1]));
  }

  void measure(const WorkloadRow &row, Shape shape, const char *regime, double bandwidth) {
    const Workload workload = row.make(shape);
    const std::size_t steps = target_.is_gpu() || workload.steps == shape.rows ? workload.steps : 2;
    Kernels kernels;
    const Runner unfused = [&](std::size_t step) { workload.submit(commands_, kernels, step); };
    const Runner fused = [&](std::size_t step) {
      fusion_.start_fusion();
      unfused(step);
      fusion_.complete_fusion();
    };

    const statistics at_start = get_statistics();
    const double first = seconds_of([&] {
      kernels = workload.build(target_);
      burst(1, fused)();
    });
    Distance distance;
    workload.compare(fused, distance);
    const double error = distance.relative();
    if (!(error <= max_relative_error))
      throw std::runtime_error(std::string(row.name) + " is off by " + std::to_string(error));
    const statistics before = get_statistics();
    burst(steps, fused)();
    const statistics counts = get_statistics() - before;
    const auto times =
        sample({burst(steps, unfused), burst(steps, fused), submitting(steps, fused)}, options_);

    const auto for_each_step = [&](std::uint64_t count) {
      return integer_cell(static_cast<double>(count) / static_cast<double>(steps));
    };
    const double share = bandwidth > 0 ? workload.bytes / median(times[1]) / bandwidth : 0;
    table_.rows.push_back(
        {row.name, regime, count_cell(shape.rows), count_cell(shape.columns),
         for_each_step(counts.kernels_submitted), for_each_step(counts.kernels_launched),
         median_cell(times[0]), median_cell(times[1]), median_cell(times[2]),
         speedup_cell(times[0], times[1]), share > 0 ? ratio_cell(share) : "", duration_cell(first),
         integer_cell((get_statistics() - at_start).compilations),
         Cell(cli::formatted("%.0e", error), error)});
  }

  Options options_;
  device target_;
  queue commands_ = Chain8::make_queue(target_);
  fusion_wrapper fusion_{commands_};
  Table table_{"Transformer workloads on " + device_title(target_),
               "In float. The time of one step, from a burst of them and one wait; the host's is "
               "without the wait. The speed-up is the median of the rounds' ratios. The first "
               "result counts from the maps' source, with empty caches. The error is relative to a "
               "reference in double precision.",
               {"workload", "regime", "rows", "columns", "kernels", "launches", "unfused", "fused",
                "host", "speed-up", "of copy bandwidth", "first result", "compilations", "error"}};
};

} // namespace

Result<Tables> ops_suite(const Options &options) {
  // The drivers' own caches would shorten the first result.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  setenv("POCL_KERNEL_CACHE", "0", 1);
  return OpsBench(options).run();
}

} // namespace kweld::bench
