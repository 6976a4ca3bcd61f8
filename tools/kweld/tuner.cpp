#include "tools/kweld/tuner.h"

#include "runtime/frontends/ops/tuning.h"
#include "tools/kweld/bench/workload.h"

#include <algorithm>

namespace kweld::cli {
namespace {

/// A smaller gain than this may be noise, so the default stays.
constexpr double least_gain = 1.03;

/// The data that candidates run on.
struct Workbench {
  explicit Workbench(const bench::Options &options)
      : rows(options.quick     ? 16
             : target.is_gpu() ? 16384
                               : 2048),
        side(options.quick     ? 64
             : target.is_gpu() ? 2048
                               : 256) {}

  static constexpr std::size_t columns = 4096;
  device target;
  std::size_t rows;
  std::size_t side;
  queue commands{target, property::queue::enable_fusion()};
  buffer<float> in = bench::buffer_of(bench::random_values(rows * columns));
  buffer<float> out{in.get_range()};
  buffer<float> temporary{in.get_range(), property::promote_private()};
  program maps = program::from_source(target, bench::gating_source);
  kernel multiply = maps.get_kernel("multiply");
};

void run_map(Workbench &on) {
  fusion_wrapper fusion(on.commands);
  fusion.start_fusion();
  on.commands.parallel_for(on.in.size(), on.multiply, on.temporary, on.in, on.in);
  on.commands.parallel_for(on.in.size(), on.multiply, on.out, on.temporary, on.in);
  fusion.complete_fusion();
}

void run_reductions(Workbench &on) {
  ops::sum(on.commands, on.out, on.in, on.rows, Workbench::columns);
  ops::softmax(on.commands, on.out, on.in, on.rows, Workbench::columns);
  ops::gemm(on.commands, on.out, on.in, on.in, {.m = on.rows, .k = Workbench::columns});
}

void run_norm(Workbench &on) {
  ops::rms_norm(on.commands, on.out, on.in, on.in, on.rows, Workbench::columns);
}

void run_transpose(Workbench &on) {
  ops::transpose(on.commands, on.out, on.in, on.rows, Workbench::columns);
}

void run_product(Workbench &on) {
  ops::gemm(on.commands, on.out, on.in, on.in, {.m = on.side, .n = on.side, .k = on.side});
}

/// A kind owns the rows whose names start with its own.
struct Kind {
  std::string_view name;
  void (*run)(Workbench &);
};

constexpr std::array<Kind, 5> all_kinds{{{"map", run_map},
                                         {"reduce", run_reductions},
                                         {"norm", run_norm},
                                         {"transpose", run_transpose},
                                         {"product", run_product}}};

std::uint32_t least_candidate(const ScheduleRow &row, bool in_turn) {
  if (row.name.ends_with("unroll"))
    return row.most / 16;
  if (in_turn && row.value != &Schedule::map_threads)
    return 1;
  return row.name.ends_with("threads") ? 64 : 4;
}

std::vector<std::uint32_t> candidates_for(const ScheduleRow &row, const Device &device,
                                          bool quick) {
  const bool in_turn = profile_of(device).runs_items_in_turn;
  const std::uint64_t most = std::min<std::uint64_t>(
      row.most, row.name.ends_with("unroll") ? row.most : device.max_group_size);
  const std::uint32_t step = quick ? 32 : row.name.ends_with("threads") && in_turn ? 4 : 2;
  std::vector<std::uint32_t> values;
  for (std::uint32_t value = least_candidate(row, in_turn); value <= most; value *= step)
    values.push_back(value);
  return values;
}

/// Tries one row at a time, keeping the best so far for the others.
class Tuner {
public:
  Tuner(const Device &description, const bench::Options &options, const Progress &progress)
      : description_(description), options_(options), progress_(progress), workbench_(options) {}

  std::vector<Tuned> run(const std::vector<std::string> &names, Schedule &schedule) {
    std::vector<const Kind *> kinds;
    for (const Kind &kind : all_kinds)
      if (std::ranges::count(names, kind.name) != 0) {
        kinds.push_back(&kind);
        for (const ScheduleRow &row : rows_of(kind))
          total_ += candidates_for(row, description_, options_.quick).size();
      }
    std::vector<Tuned> results;
    results.reserve(kinds.size());
    for (const Kind *kind : kinds)
      results.push_back(tune_kind(*kind, schedule));
    return results;
  }

private:
  static std::vector<ScheduleRow> rows_of(const Kind &kind) {
    std::vector<ScheduleRow> rows;
    std::ranges::copy_if(schedule_rows(), std::back_inserter(rows),
                         [&](const ScheduleRow &row) { return row.name.starts_with(kind.name); });
    return rows;
  }

  bench::Contender contender(const Kind &kind, const Schedule &schedule) {
    return [this, &kind, schedule] {
      const int repeats = workbench_.target.is_gpu() ? 4 : 1;
      detail::try_schedule(workbench_.target, schedule);
      return bench::seconds_of([&] {
               for (int i = 0; i < repeats; ++i)
                 kind.run(workbench_);
               workbench_.commands.wait();
             }) /
             repeats;
    };
  }

  Schedule search(const Kind &kind, Schedule best) {
    for (const ScheduleRow &row : rows_of(kind)) {
      double least = 0;
      Schedule candidate = best;
      for (const std::uint32_t value : candidates_for(row, description_, options_.quick)) {
        candidate.*row.value = value;
        const double seconds =
            std::ranges::min(bench::race({contender(kind, candidate)}, {.quick = true})[0]);
        if (least == 0 || seconds < least) {
          least = seconds;
          best = candidate;
        }
        progress_(std::string(kind.name), ++done_, total_);
      }
    }
    return best;
  }

  Tuned tune_kind(const Kind &kind, Schedule &schedule) {
    const Schedule defaults = profile_of(description_).schedule;
    const Schedule best = search(kind, defaults);
    const auto times = bench::race({contender(kind, defaults), contender(kind, best)}, options_);
    Tuned tuned{.kind = std::string(kind.name),
                .default_seconds = bench::median(times[0]),
                .best_seconds = std::min(bench::median(times[0]),
                                         bench::median(times[best == defaults ? 0 : 1]))};
    const Schedule &winner = bench::speedup(times[0], times[1]) >= least_gain ? best : defaults;
    for (const ScheduleRow &row : rows_of(kind)) {
      schedule.*row.value = winner.*row.value;
      const std::string separator = tuned.winner.empty() ? "" : ", ";
      tuned.defaults += separator + std::to_string(defaults.*row.value);
      tuned.winner += separator + std::to_string(winner.*row.value);
    }
    return tuned;
  }

  const Device &description_;
  bench::Options options_;
  const Progress &progress_;
  Workbench workbench_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
};

} // namespace

std::vector<std::string> tunable_kinds() {
  std::vector<std::string> names;
  names.reserve(all_kinds.size());
  for (const Kind &kind : all_kinds)
    names.emplace_back(kind.name);
  return names;
}

std::vector<Tuned> tune(const std::vector<std::string> &kinds, const Device &description,
                        const bench::Options &options, const Progress &progress,
                        Schedule &schedule) {
  return Tuner(description, options, progress).run(kinds, schedule);
}

} // namespace kweld::cli
