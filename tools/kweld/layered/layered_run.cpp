#include "tools/kweld/layered/layered_run.h"

#include "runtime/config/stats.h"
#include "runtime/model/encoding.h"
#include "support/files.h"
#include "support/warnings.h"
#include "tools/kweld/json.h"
#include "tools/kweld/layered/level_zero_drivers.h"
#include "tools/kweld/layered/library_caches.h"
#include "tools/kweld/layered/loader.h"

#include <sstream>
#include <sys/wait.h>

namespace kweld::cli {
namespace {

void add_counts(Json &sum, const Json &counts) {
  for (const auto &[name, value] : counts.items())
    if (value.is_object())
      add_counts(sum[name], value);
    else if (value.is_number_unsigned())
      sum[name] = sum.value(name, std::uint64_t{0}) + value.get<std::uint64_t>();
}

Json summed_stats(const std::vector<record::Report> &reports) {
  Json sum = Json::parse(to_json(Stats{}));
  for (const record::Report &report : reports)
    add_counts(sum, Json::parse(report.stats, nullptr, false));
  return sum;
}

void collect_reports(const Scratch &scratch, LayeredRun &run, const std::string &program) {
  std::size_t processes = 0;
  std::error_code ignored;
  for (const auto &entry : std::filesystem::directory_iterator(scratch.path(), ignored)) {
    if (entry.path().extension() == ".notes") {
      std::istringstream notes(read_file(entry.path()).value_or(""));
      for (std::string line; std::getline(notes, line);)
        run.matrix_products.insert(line);
    }
    if (entry.path().extension() != record::report_ending)
      continue;
    ++processes;
    if (auto report = read_file(entry.path()).and_then(decode<record::Report>))
      run.reports.push_back(*std::move(report));
  }
  const int status = run.ended.wait_status;
  const bool started =
      !WIFEXITED(status) || (WEXITSTATUS(status) != 126 && WEXITSTATUS(status) != 127);
  if (processes == 0 && started)
    warn("no OpenCL call was seen in " + program +
         ", and none to Level Zero. If it uses either, it found no driver, bypasses the loader or "
         "clears its environment.");
  run.is_whole = std::ranges::count(run.reports, true, &record::Report::is_final) ==
                 static_cast<std::ptrdiff_t>(processes);
}

} // namespace

std::string LayeredRun::stats() const { return summed_stats(reports).dump(2) + "\n"; }

std::uint64_t LayeredRun::total(const std::string &counter) const {
  return summed_stats(reports).value(counter, std::uint64_t{0});
}

void LayeredRun::warn_if_partial() const {
  if (!is_whole)
    warn("a process did not exit normally, so the last of its launches are not counted");
}

Result<LayeredRun> run_under_layer(const std::vector<std::string> &command, Variables variables,
                                   const ChildOptions &options) {
  if (command.empty())
    return fail(ErrorKind::invalid_argument, "name a program after --");
  KWELD_ASSIGN(const Scratch scratch, Scratch::create());
#ifdef KWELD_WITH_OPENCL
  KWELD_ASSIGN(Variables for_layer, load_layer(command.front(), scratch));
  variables.merge(for_layer);
#endif
#ifdef KWELD_WITH_LEVEL_ZERO
  KWELD_ASSIGN(Variables for_proxy, load_proxy(command.front(), scratch));
  variables.merge(for_proxy);
#endif
  variables.merge(redirect_library_caches(scratch));
  variables["KWELD_REPORT_DIR"] = scratch.path();

  LayeredRun run;
  KWELD_ASSIGN(run.ended, run_child(command, variables, options));
  collect_reports(scratch, run, command.front());
  return run;
}

Variables with_blocking_compiler(Variables variables) {
  if (variable("KWELD_COMPILE") != "background")
    variables["KWELD_COMPILE"] = "blocking";
  return variables;
}

} // namespace kweld::cli
