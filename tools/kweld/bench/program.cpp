#include "tools/kweld/bench/program.h"

#include "support/files.h"
#include "tools/kweld/bench/process_memory.h"
#include "tools/kweld/json.h"

#include <sstream>
#include <sys/wait.h>
#include <thread>

namespace kweld::bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A compiler may outlive the program that started it.
void wait_for_orphans() {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (waitpid(-1, nullptr, WNOHANG) >= 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(2ms);
}

class ProgramRunner {
public:
  ProgramRunner(const std::vector<std::string> &command, const cli::Scratch &scratch,
                const SampleRules &rules)
      : command_(command), folder_(scratch.path()), rules_(rules) {}

  /// The first run under the layer compiles, and the next two settle which plans are worth keeping.
  Result<> warm_up() {
    KWELD_TRY(run(runs_.plain, command_, other_caches_of("plain"), "without kweld"));
    KWELD_TRY(copy_caches("plain/driver", "warm/driver"));
    KWELD_TRY(
        run_layered(runs_.warm, "warm", {{"KWELD_COMPILE", "blocking"}}, " while it compiled"));
    for (int settling = 0; settling < 2; ++settling)
      KWELD_TRY(run_layered(runs_.warm, "warm", {}));
    for (ProgramRuns::Side *side : {&runs_.plain, &runs_.warm})
      *side = {.outputs = side->outputs};
    return {};
  }

  Result<> run_round(std::uint64_t round) {
    const std::string cold = "cold" + std::to_string(round);
    KWELD_TRY(copy_caches("plain", cold));
    for (std::uint64_t turn = round; turn < round + 3; ++turn)
      if (turn % 3 == 0)
        KWELD_TRY(run(runs_.plain, command_, other_caches_of("plain"), "without kweld"));
      else if (turn % 3 == 1)
        KWELD_TRY(run_layered(runs_.cold, cold, {{"KWELD_CACHE_URL", ""}}, " with an empty cache"));
      else
        KWELD_TRY(run_layered(runs_.warm, "warm", {}));
    if (!rules_.by_hand.empty())
      KWELD_TRY(run(runs_.by_hand, rules_.by_hand, other_caches_of("plain"), "as written by hand"));
    return {};
  }

  /// Its results count as a warm run's, and its time does not.
  Result<> run_census() {
    cli::Variables variables = other_caches_of("warm");
    variables.insert({{"KWELD_CACHE_DIR", folder_ / "warm-plans"},
                      {"KWELD_COMPILE", "blocking"},
                      {"KWELD_EXPLAIN", "sequences"}});
    KWELD_ASSIGN(const cli::LayeredRun layered,
                 cli::run_under_layer(command_, variables, child_options()));
    ProgramRuns::Side untimed;
    KWELD_TRY(conclude(untimed, layered.ended, "under kweld explain"));
    runs_.warm.outputs.merge(untimed.outputs);
    runs_.census = take_census(layered);
    return {};
  }

  Result<ProgramRuns> finish() {
    KWELD_ASSIGN(const std::string text, read_file(folder_ / "warm-stats"));
    const cli::Json stats = cli::Json::parse(text);
    runs_.kernels_submitted = stats.at("kernels_submitted");
    runs_.kernels_launched = stats.at("kernels_launched");
    for (const auto *side : {&runs_.plain, &runs_.cold, &runs_.warm})
      if (side->own.size() != side->process.size())
        runs_.plain.own = runs_.cold.own = runs_.warm.own = {};
    return std::move(runs_);
  }

private:
  cli::Variables other_caches_of(const std::string &side) {
    if (!rules_.isolated)
      return {};
    // OpenCV ignores a folder that does not exist. A failure shows when the folder is copied.
    const fs::path driver = folder_ / side / "driver";
    std::error_code ignored;
    fs::create_directories(driver, ignored);
    return {{"XDG_CACHE_HOME", folder_ / side},
            {"POCL_CACHE_DIR", driver},
            {"CUDA_CACHE_PATH", driver}};
  }

  Result<> copy_caches(const std::string &from, const std::string &to) {
    if (!rules_.isolated)
      return {};
    std::error_code error;
    fs::create_directories(folder_ / to, error);
    fs::copy(folder_ / from, folder_ / to, fs::copy_options::recursive, error);
    if (error)
      return fail(ErrorKind::io, "cannot copy the driver's cache: " + error.message());
    return {};
  }

  /// Through the command itself, whose own start and end count too.
  Result<> run_layered(ProgramRuns::Side &side, const std::string &cache, cli::Variables variables,
                       const std::string &when = "") {
    variables.merge(other_caches_of(cache));
    variables["KWELD_CACHE_DIR"] = folder_ / (cache + "-plans");
    std::vector<std::string> words{cli::own_prefix() / "bin" / "kweld", "run", "--stats",
                                   folder_ / (cache + "-stats"), "--"};
    words.insert(words.end(), command_.begin(), command_.end());
    return run(side, words, variables, "under kweld" + when);
  }

  Result<> run(ProgramRuns::Side &side, const std::vector<std::string> &words,
               const cli::Variables &variables, const std::string &how) {
    KWELD_ASSIGN(const cli::ChildExit ended, cli::run_child(words, variables, child_options()));
    return conclude(side, ended, how);
  }

  [[nodiscard]] cli::ChildOptions child_options() const {
    return {.out = folder_ / "output", .time_limit = rules_.time_limit};
  }

  Result<> conclude(ProgramRuns::Side &side, const cli::ChildExit &ended, const std::string &how) {
    // An error would only move the suite on to its next program.
    if (rules_.isolated && ended.was_interrupted())
      throw std::runtime_error(command_.front() + " ended with " + ended.in_words());
    if (rules_.isolated)
      wait_for_orphans();
    if (rules_.time_limit != 0 && ended.seconds >= rules_.time_limit)
      return fail(ErrorKind::io, command_.front() + " ran for over " +
                                     std::to_string(rules_.time_limit) + " s " + how);
    if (!ended.succeeded())
      return fail(ErrorKind::io, command_.front() + " ended with " + ended.in_words() + " " + how);
    return add_sample(side, ended);
  }

  Result<> add_sample(ProgramRuns::Side &side, const cli::ChildExit &ended) {
    side.process.push_back(ended.seconds);
    side.peak_bytes.push_back(ended.peak_bytes);
    KWELD_ASSIGN(const std::string output, read_file(folder_ / "output"));
    std::string rest;
    double own = 0;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);)
      if (line.starts_with("seconds "))
        own += std::strtod(&line[line.find(' ')], nullptr);
      else
        rest += line + "\n";
    side.outputs.insert(rest);
    if (own > 0)
      side.own.push_back(own);
    return {};
  }

  const std::vector<std::string> &command_;
  fs::path folder_;
  SampleRules rules_;
  ProgramRuns runs_;
};

} // namespace

Result<ProgramRuns> sample_program(const std::vector<std::string> &command,
                                   const SampleRules &rules) {
  KWELD_ASSIGN(const cli::Scratch scratch, cli::Scratch::create());
  if (rules.isolated)
    adopt_orphans();
  ProgramRunner runner(command, scratch, rules);
  KWELD_TRY(runner.warm_up());
  const auto enough = std::chrono::steady_clock::now() + 30s;
  for (std::uint64_t round = 0;
       round < rules.fewest_rounds ||
       (round < rules.most_rounds && std::chrono::steady_clock::now() < enough);
       ++round)
    KWELD_TRY(runner.run_round(round));
  if (rules.takes_census)
    KWELD_TRY(runner.run_census());
  return runner.finish();
}

Result<Table> time_program(const std::vector<std::string> &command, const Options &options) {
  const std::uint64_t rounds = options.rounds != 0 ? options.rounds : options.quick ? 1 : 5;
  KWELD_ASSIGN(const ProgramRuns runs, sample_program(command, {rounds, rounds}));
  const bool times_itself = !runs.plain.own.empty();
  Table table{command.front(),
              "Medians of runs that take turns. " + std::to_string(runs.kernels_submitted) +
                  " launches submitted, " + std::to_string(runs.kernels_launched) +
                  " reached the driver with a warm cache.",
              {"run", "whole process", "speed-up", "output"}};
  if (times_itself)
    table.columns.insert(table.columns.end(), {"its own seconds", "their speed-up"});
  for (const auto &[name, side] :
       {std::pair("plain", &runs.plain), std::pair("kweld, empty cache", &runs.cold),
        std::pair("kweld, warm cache", &runs.warm)}) {
    auto &row = table.rows.emplace_back(std::vector<Cell>{
        name, median_cell(side->process), speedup_cell(runs.plain.process, side->process),
        side->outputs == runs.plain.outputs ? "same" : "differs"});
    if (times_itself)
      row.insert(row.end(), {median_cell(side->own), speedup_cell(runs.plain.own, side->own)});
  }
  return table;
}

} // namespace kweld::bench
