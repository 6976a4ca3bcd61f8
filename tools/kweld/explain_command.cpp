#include "support/files.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/environment_check.h"
#include "tools/kweld/layered/explanation.h"
#include "tools/kweld/output_file.h"

#include <cstdio>

namespace kweld::cli {
namespace {

struct ExplainArguments {
  std::vector<std::string> program;
  std::string html_file;
  std::string dump_folder;
};

Result<> write_dumps(const std::vector<Dump> &dumps, const std::string &stem) {
  for (const auto &[name, content] : dumps)
    KWELD_TRY(write_output(std::string(stem).append(".").append(name), content));
  return {};
}

Result<> dump_phases(const Explanation &explanation, const std::string &folder) {
  for (std::size_t i = 0; i < explanation.sequences.size(); ++i) {
    const record::ReportedSequence &facts = explanation.sequences[i].facts;
    const std::string stem = folder + "/sequence" + std::to_string(i + 1);
    KWELD_TRY(write_dumps(facts.dumps, stem));
    for (std::size_t j = 0; j < facts.steps.size(); ++j)
      KWELD_TRY(write_dumps(facts.steps[j].dumps, stem + "-step" + std::to_string(j + 1)));
  }
  return {};
}

Result<int> explain_program(const ExplainArguments &arguments) {
  warn_of_unknown_variables();
  const bool dumps = !arguments.dump_folder.empty();
  if (!arguments.html_file.empty())
    KWELD_TRY(check_output(arguments.html_file));
  if (dumps && !arguments.program.empty())
    KWELD_TRY(make_private_directory(arguments.dump_folder));

  KWELD_ASSIGN(
      const LayeredRun run,
      run_under_layer(arguments.program,
                      with_blocking_compiler({{"KWELD_EXPLAIN", dumps ? "ir" : "sequences"}})));
  run.warn_if_partial();
  const Explanation explanation = explain_run(arguments.program, run);
  std::printf("\n%s", to_text(explanation).c_str());
  if (!arguments.html_file.empty())
    KWELD_TRY(write_output(arguments.html_file, to_html(explanation)));
  if (dumps)
    KWELD_TRY(dump_phases(explanation, arguments.dump_folder));
  return run.ended.pass_on();
}

} // namespace

void add_explain_command(Command &root) {
  auto &command = root.add("explain", "Run a program, and show what fused, what did not, and why.",
                           "kweld explain --html report.html -- python train.py");
  auto &arguments = command.values<ExplainArguments>();
  command.option("--html FILE", arguments.html_file, "Also write a page that draws each sequence")
      .option("--dump DIR", arguments.dump_folder,
              "Keep what each phase of the compiler made in this folder")
      .program(arguments.program)
      .action([&arguments] { return explain_program(arguments); });
}

} // namespace kweld::cli
