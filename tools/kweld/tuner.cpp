#include "tools/kweld/tuner.h"

#include "runtime/frontends/ops/tuning.h"
#include "tools/kweld/bench/workload.h"
#include "tools/kweld/wording.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>

namespace kweld::cli {
namespace {

/// A smaller gain than this may be noise, so the default stays.
constexpr double least_gain = 1.03;

/// The data that candidates run on.
struct Fixture {
  explicit Fixture(const bench::Options &options)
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

void run_map(Fixture &on) {
  fusion_wrapper fusion(on.commands);
  fusion.start_fusion();
  on.commands.parallel_for(on.in.size(), on.multiply, on.temporary, on.in, on.in);
  on.commands.parallel_for(on.in.size(), on.multiply, on.out, on.temporary, on.in);
  fusion.complete_fusion();
}

void run_reductions(Fixture &on) {
  ops::sum(on.commands, on.out, on.in, on.rows, Fixture::columns);
  ops::softmax(on.commands, on.out, on.in, on.rows, Fixture::columns);
  ops::gemm(on.commands, on.out, on.in, on.in, {.m = on.rows, .k = Fixture::columns});
}

void run_norm(Fixture &on) {
  ops::rms_norm(on.commands, on.out, on.in, on.in, on.rows, Fixture::columns);
}

void run_transpose(Fixture &on) {
  ops::transpose(on.commands, on.out, on.in, on.rows, Fixture::columns);
}

void run_product(Fixture &on) {
  ops::gemm(on.commands, on.out, on.in, on.in, {.m = on.side, .n = on.side, .k = on.side});
}

/// A kind owns the rows whose names start with its own.
struct Kind {
  const char *name;
  void (*run)(Fixture &);

  [[nodiscard]] std::vector<ScheduleRow> rows() const {
    std::vector<ScheduleRow> own;
    std::ranges::copy_if(schedule_rows(), std::back_inserter(own),
                         [&](const ScheduleRow &row) { return row.name.starts_with(name); });
    return own;
  }
  [[nodiscard]] std::string values_in(const Schedule &schedule) const {
    return joined(rows(), ", ",
                  [&](const auto &row) { return std::to_string(schedule.*row.value); });
  }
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

/// A terminal gets one bar that moves, and a log gets only the full one.
void draw_progress(const char *kind, std::size_t done, std::size_t total) {
  constexpr std::size_t width = 30;
  const bool moves = isatty(STDERR_FILENO) != 0;
  if (!moves && done != total)
    return;
  std::string bar(width * done / total, '#');
  bar.resize(width, '.');
  std::fprintf(stderr, "%s[%s] %zu/%zu %-10s%s", moves ? "\r" : "", bar.c_str(), done, total, kind,
               done == total ? "\n" : "");
}

/// Tries one row at a time, keeping the best so far for the others.
class Tuner {
public:
  Tuner(const Device &description, const bench::Options &options)
      : description_(description), options_(options), fixture_(options) {}

  bench::Table run(const std::vector<Kind> &kinds, Schedule &schedule) {
    for (const Kind &kind : kinds)
      for (const ScheduleRow &row : kind.rows())
        total_ += candidates_for(row, description_, options_.quick).size();
    bench::Table table{"Schedules on " + description_.name,
                       "A default is replaced only by sizes that are at least 3% faster.",
                       {"kind", "default", "winner", "default time", "best time", "gain"}};
    for (const Kind &kind : kinds)
      table.rows.push_back(tune_kind(kind, schedule));
    return table;
  }

private:
  bench::Contender contender(const Kind &kind, const Schedule &schedule) {
    return [this, &kind, schedule] {
      detail::try_schedule(fixture_.target, schedule);
      return bench::seconds_per_step(fixture_.commands, fixture_.target.is_gpu() ? 4 : 1,
                                     [&](std::size_t) { kind.run(fixture_); });
    };
  }

  Schedule search(const Kind &kind, Schedule best) {
    for (const ScheduleRow &row : kind.rows()) {
      double least = 0;
      Schedule candidate = best;
      for (const std::uint32_t value : candidates_for(row, description_, options_.quick)) {
        candidate.*row.value = value;
        const double seconds =
            std::ranges::min(bench::sample({contender(kind, candidate)}, {.quick = true})[0]);
        if (least == 0 || seconds < least) {
          least = seconds;
          best = candidate;
        }
        draw_progress(kind.name, ++done_, total_);
      }
    }
    return best;
  }

  std::vector<bench::Cell> tune_kind(const Kind &kind, Schedule &schedule) {
    const Schedule defaults = profile_of(description_).schedule;
    const Schedule best = search(kind, defaults);
    const auto times = bench::sample({contender(kind, defaults), contender(kind, best)}, options_);
    const double default_seconds = bench::median(times[0]);
    const double best_seconds =
        std::min(default_seconds, bench::median(times[best == defaults ? 0 : 1]));
    const Schedule &winner = bench::speedup(times[0], times[1]) >= least_gain ? best : defaults;
    for (const ScheduleRow &row : kind.rows())
      schedule.*row.value = winner.*row.value;
    return {kind.name,
            kind.values_in(defaults),
            kind.values_in(winner),
            bench::duration_cell(default_seconds),
            bench::duration_cell(best_seconds),
            bench::ratio_cell(default_seconds / best_seconds)};
  }

  const Device &description_;
  bench::Options options_;
  Fixture fixture_;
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

bench::Table tune(const std::vector<std::string> &kinds, const Device &description,
                  const bench::Options &options, Schedule &schedule) {
  std::vector<Kind> chosen;
  for (const Kind &kind : all_kinds)
    if (kinds.empty() || std::ranges::count(kinds, kind.name) != 0)
      chosen.push_back(kind);
  return Tuner(description, options).run(chosen, schedule);
}

} // namespace kweld::cli
