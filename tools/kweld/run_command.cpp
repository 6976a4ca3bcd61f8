#include "support/warnings.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/environment_check.h"
#include "tools/kweld/layered/layered_run.h"
#include "tools/kweld/output_file.h"

namespace kweld::cli {
namespace {

struct RunArguments {
  std::vector<std::string> program;
  std::string stats_file;
  bool verify = false;
  std::uint64_t tolerance = 0;
};

/// The layer has printed each difference as it found it.
bool report_verification(const LayeredRun &run) {
  std::uint64_t equal = 0;
  std::uint64_t skipped = 0;
  std::uint64_t different = 0;
  for (const record::Report &report : run.reports) {
    equal += report.verification.equal;
    skipped += report.verification.skipped;
    different += report.verification.differences.size();
  }
  warn("fused plans verified: " + std::to_string(equal) + " equal, " + std::to_string(different) +
       " different, " + std::to_string(skipped) + " that cannot run on copies");
  return different == 0;
}

Result<int> run_program(const RunArguments &arguments) {
  warn_of_unknown_variables();
  if (arguments.tolerance != 0 && !arguments.verify)
    return fail(ErrorKind::invalid_argument, "--tolerance needs --verify");
  // A long run should not end in finding that its statistics have nowhere to go.
  if (!arguments.stats_file.empty() && !arguments.program.empty())
    KWELD_TRY(check_output(arguments.stats_file));

  Variables variables;
  if (arguments.verify)
    variables = with_blocking_compiler(
        {{"KWELD_VERIFY", "1"}, {"KWELD_VERIFY_ULPS", std::to_string(arguments.tolerance)}});
  KWELD_ASSIGN(const LayeredRun run, run_under_layer(arguments.program, variables));
  if (arguments.verify || !arguments.stats_file.empty())
    run.warn_if_partial();
  if (!arguments.stats_file.empty())
    KWELD_TRY(write_output(arguments.stats_file, run.stats()));
  const bool verified = !arguments.verify || report_verification(run);
  return run.ended.succeeded() && !verified ? 1 : run.ended.pass_on();
}

} // namespace

void add_run_command(Command &root) {
  auto &command =
      root.add("run", "Run an OpenCL, SYCL or Level Zero program with its kernels fused.",
               "kweld run --stats stats.json -- python train.py");
  auto &arguments = command.values<RunArguments>();
  command.option("--stats FILE", arguments.stats_file, "Write the statistics to this file, as JSON")
      .option("--verify", arguments.verify,
              "Run each new fused plan and its unfused form on copies, and compare them")
      .option("--tolerance ULPS", arguments.tolerance,
              "With --verify, the ulps by which floating-point values may differ")
      .program(arguments.program)
      .action([&arguments] { return run_program(arguments); });
}

} // namespace kweld::cli
