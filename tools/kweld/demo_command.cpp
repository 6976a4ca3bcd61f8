#include "tools/kweld/bench/chain.h"
#include "tools/kweld/bench/harness.h"
#include "tools/kweld/commands.h"

#include <cstdio>
#include <cstring>

namespace kweld::cli {
namespace {

using bench::Chain8;
using bench::Fusion;

struct DemoRun {
  statistics counts;
  double seconds = 0;
  std::vector<float> output;
};

DemoRun run_once(Chain8 &chain, Fusion fusion) {
  const statistics before = get_statistics();
  const double seconds = bench::seconds_of([&] { chain.run(fusion); });
  return {get_statistics() - before, seconds, chain.take_output()};
}

void print_line(const char *label, const std::string &text) {
  std::printf("%-14s %s\n", label, text.c_str());
  std::fflush(stdout);
}

std::string cache_outcome(const DemoRun &run) {
  const std::string outcome = run.counts.memory_hits != 0 ? "cache hit" : "cache miss";
  return outcome + ", compilations: " + std::to_string(run.counts.compilations) + ", " +
         bench::duration_cell(run.seconds).text;
}

bool same_bits(const DemoRun &a, const DemoRun &b) {
  return std::memcmp(a.output.data(), b.output.data(), a.output.size() * sizeof(float)) == 0;
}

void print_speedup(Chain8 &chain) {
  const auto times = bench::sample({bench::timed([&] { chain.run(Fusion::none); }),
                                    bench::timed([&] { chain.run(Fusion::internalizing); })},
                                   {});
  print_line("speed-up", bench::speedup_cell(times[0], times[1]).text + " (" +
                             bench::median_cell(times[0]).text + " unfused, " +
                             bench::median_cell(times[1]).text + " fused)");
}

Result<std::string> demonstrate(std::size_t items) {
  const device target;
  print_line("device", bench::device_title(target));
  print_line("sequence", "8 kernels that add and multiply " + bench::count_cell(items).text +
                             " floats, through 7 temporaries");
  Chain8 chain(Chain8::make_queue(target), items);

  const DemoRun unfused = run_once(chain, Fusion::none);
  const DemoRun first = run_once(chain, Fusion::internalizing);
  print_line("first fusion", cache_outcome(first));
  const DemoRun second = run_once(chain, Fusion::internalizing);
  print_line("second fusion", cache_outcome(second));
  print_line("launches", std::to_string(unfused.counts.kernels_launched) + " before, " +
                             std::to_string(second.counts.kernels_launched) + " after");
  print_line("temporaries", std::to_string(second.counts.buffers_internalized) + " never stored");
  print_speedup(chain);

  if (!same_bits(unfused, first) || !same_bits(unfused, second))
    return fail(ErrorKind::damaged, "the fused results differ from the unfused ones");
  print_line("results", "equal, bit for bit");
  if (second.counts.kernels_launched != 1)
    return fail(ErrorKind::unsupported,
                "the sequence did not fuse; SYCL_RT_WARNING_LEVEL=1 says why");
  return "";
}

} // namespace

void add_demo_command(Command &root) {
  auto &command = root.add("demo", "Fuse a sequence of eight kernels and show what it gained.",
                           "kweld demo --elements 1000003");
  auto &items = command.values<std::uint64_t>();
  items = std::uint64_t{1} << 24;
  command.option("--elements COUNT", items, "The length of each buffer (default: 2^24)")
      .action([&items]() -> Result<int> {
        if (items == 0 || items > UINT32_MAX)
          return fail(ErrorKind::invalid_argument, "--elements must be between 1 and 2^32 - 1");
        // The first fusion must be a real miss, and the cache must outlive its process.
        const bench::EmptyCache cache;
        KWELD_TRY(bench::in_new_process([&] { return demonstrate(items); }));
        return 0;
      });
}

} // namespace kweld::cli
