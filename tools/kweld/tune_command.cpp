#include "runtime/backends/devices.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/tuner.h"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace kweld::cli {
namespace {

struct TuneArguments {
  std::vector<std::string> kinds;
  bench::Options options;
  bool dry_run = false;
  bool json = false;
};

/// A terminal gets one bar that moves, and a log gets only the full one.
void draw_progress(const std::string &kind, std::size_t done, std::size_t total) {
  constexpr std::size_t width = 30;
  const bool moves = isatty(STDERR_FILENO) != 0;
  if (!moves && done != total)
    return;
  std::string bar(width * done / total, '#');
  bar.resize(width, '.');
  std::fprintf(stderr, "%s[%s] %zu/%zu %-10s%s", moves ? "\r" : "", bar.c_str(), done, total,
               kind.c_str(), done == total ? "\n" : "");
}

bench::Table table_of(const std::vector<Tuned> &results, const Device &device) {
  bench::Table table{"Schedules on " + device.name,
                     "A default is replaced only by sizes that are at least 3% faster.",
                     {"kind", "default", "winner", "default time", "best time", "gain"}};
  for (const Tuned &tuned : results)
    table.rows.push_back({tuned.kind, tuned.defaults, tuned.winner,
                          bench::duration_cell(tuned.default_seconds),
                          bench::duration_cell(tuned.best_seconds),
                          bench::ratio_cell(tuned.default_seconds / tuned.best_seconds)});
  return table;
}

Result<int> tune_device(const TuneArguments &arguments) {
  // The table has no say in what a library does.
  setenv("KWELD_GEMM", "own", 1);
  KWELD_ASSIGN(const auto driver, default_device());
  const Device &device = driver->description();
  Schedule schedule = schedule_for(device);
  std::vector<Tuned> results;
  try {
    results = tune(arguments.kinds.empty() ? tunable_kinds() : arguments.kinds, device,
                   arguments.options, draw_progress, schedule);
  } catch (const std::exception &thrown) {
    return fail(ErrorKind::driver, thrown.what());
  }

  const bench::Table table = table_of(results, device);
  const std::string text =
      arguments.json ? bench::to_json("tune", {table}) + "\n" : bench::to_markdown(table);
  std::fputs(text.c_str(), stdout);
  if (!arguments.dry_run) {
    KWELD_TRY(store_schedule(device, schedule));
    std::fprintf(stderr, "Stored in %s\n", schedule_path(device).c_str());
  }
  return 0;
}

} // namespace

void add_tune_command(Command &root) {
  auto &command = root.add("tune", "Find the best work-group sizes for a device, and store them.",
                           "kweld tune --only norm");
  auto &arguments = command.values<TuneArguments>();
  command.option("--only KIND", arguments.kinds, "Tune only these kinds of kernel")
      .one_of(tunable_kinds())
      .option("--quick", arguments.options.quick, "Small data and few candidates, as a check")
      .option("--dry-run", arguments.dry_run, "Store nothing")
      .option("--json", arguments.json, "Print JSON instead of Markdown")
      .action([&arguments] { return tune_device(arguments); });
}

} // namespace kweld::cli
