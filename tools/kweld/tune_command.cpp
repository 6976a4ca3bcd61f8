#include "runtime/backends/devices.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/tuner.h"

#include <cstdio>
#include <cstdlib>

namespace kweld::cli {
namespace {

struct TuneArguments {
  std::vector<std::string> kinds;
  bench::Options options;
  bool dry_run = false;
  bool json = false;
};

Result<int> tune_device(const TuneArguments &arguments) try {
  // The table has no say in what a library does.
  setenv("KWELD_GEMM", "own", 1);
  KWELD_ASSIGN(const auto driver, default_device());
  const Device &device = driver->description();
  Schedule schedule = schedule_for(device);
  const bench::Table table = tune(arguments.kinds, device, arguments.options, schedule);
  std::printf(arguments.json ? "%s\n" : "%s",
              bench::render("tune", {table}, arguments.json).c_str());
  if (!arguments.dry_run) {
    KWELD_TRY(store_schedule(device, schedule));
    std::fprintf(stderr, "Stored in %s\n", schedule_path(device).c_str());
  }
  return 0;
} catch (const std::exception &thrown) {
  return fail(ErrorKind::driver, thrown.what());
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
