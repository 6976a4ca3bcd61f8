#include "tools/kweld/bench/program.h"

#include "cache/files.h"
#include "tools/kweld/layered/layered_run.h"

#include <sstream>

namespace kweld::bench {
namespace {

class ProgramRacer {
public:
  ProgramRacer(const std::vector<std::string> &command, const cli::Scratch &scratch,
               OtherCaches other_caches)
      : command_(command), folder_(scratch.path()), redirection_{folder_ / "output"},
        other_caches_(other_caches) {}

  /// Fills the caches. The second run under the layer settles which plans are worth keeping.
  Result<> warm_up() {
    ProgramRace::Side untimed;
    KWELD_TRY(run_plain(untimed));
    KWELD_TRY(run_layered(untimed, "warm", {{"KWELD_COMPILE", "blocking"}}));
    return run_layered(untimed, "warm", {});
  }

  Result<> run_round(int round) {
    KWELD_TRY(run_plain(race_.plain));
    const std::string cold = "cold" + std::to_string(round);
    if (other_caches_ == OtherCaches::apart)
      KWELD_TRY(copy_caches("plain", cold));
    KWELD_TRY(run_layered(race_.cold, cold, {{"KWELD_CACHE_URL", ""}}));
    return run_layered(race_.warm, "warm", {});
  }

  ProgramRace take() { return std::move(race_); }

private:
  cli::Variables other_caches_of(const std::string &side) {
    if (other_caches_ == OtherCaches::shared)
      return {};
    // OpenCV ignores a folder that does not exist. A failure shows when the folder is copied.
    std::error_code ignored;
    std::filesystem::create_directories(folder_ / side, ignored);
    return {{"XDG_CACHE_HOME", folder_ / side}};
  }

  Result<> copy_caches(const std::string &from, const std::string &to) {
    std::error_code error;
    std::filesystem::copy(folder_ / from, folder_ / to, std::filesystem::copy_options::recursive,
                          error);
    if (error)
      return fail(ErrorKind::io, "cannot copy the driver's cache: " + error.message());
    return {};
  }

  Result<> run_plain(ProgramRace::Side &side) {
    KWELD_ASSIGN(const cli::Ended ended,
                 cli::run_child(command_, other_caches_of("plain"), redirection_));
    return add_sample(side, ended, "without kweld");
  }

  Result<> run_layered(ProgramRace::Side &side, const std::string &cache,
                       cli::Variables variables) {
    variables.merge(other_caches_of(cache));
    variables["KWELD_CACHE_DIR"] = folder_ / (cache + "-plans");
    KWELD_ASSIGN(const cli::LayeredRun run,
                 cli::run_under_layer(command_, variables, redirection_));
    race_.kernels_submitted = run.total("kernels_submitted");
    race_.kernels_launched = run.total("kernels_launched");
    return add_sample(side, run.ended, "under kweld");
  }

  Result<> add_sample(ProgramRace::Side &side, const cli::Ended &ended, const std::string &how) {
    if (!ended.succeeded())
      return fail(ErrorKind::io, command_.front() + " ended with " + ended.in_words() + " " + how);
    side.process.push_back(ended.seconds);
    KWELD_ASSIGN(const std::string output, read_file(redirection_.out));
    side.output.clear();
    double own = 0;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);)
      if (line.starts_with("seconds "))
        own += std::strtod(&line[line.find(' ')], nullptr);
      else
        side.output += line + "\n";
    if (own > 0)
      side.own.push_back(own);
    return {};
  }

  const std::vector<std::string> &command_;
  std::filesystem::path folder_;
  cli::Redirection redirection_;
  OtherCaches other_caches_;
  ProgramRace race_;
};

} // namespace

Result<ProgramRace> race_program(const std::vector<std::string> &command, int rounds,
                                 OtherCaches other_caches) {
  KWELD_ASSIGN(const cli::Scratch scratch, cli::Scratch::create());
  ProgramRacer racer(command, scratch, other_caches);
  KWELD_TRY(racer.warm_up());
  for (int round = 0; round < rounds; ++round)
    KWELD_TRY(racer.run_round(round));
  ProgramRace race = racer.take();
  for (const auto *side : {&race.plain, &race.cold, &race.warm})
    if (side->own.size() != side->process.size())
      race.plain.own = race.cold.own = race.warm.own = {};
  return race;
}

Result<Table> time_program(const std::vector<std::string> &command, const Options &options) {
  KWELD_ASSIGN(const ProgramRace race,
               race_program(command, options.quick ? 1 : 5, OtherCaches::shared));
  const bool times_itself = !race.plain.own.empty();
  Table table{command.front(),
              "Medians of runs that take turns. " + std::to_string(race.kernels_submitted) +
                  " launches submitted, " + std::to_string(race.kernels_launched) +
                  " reached the driver with a warm cache.",
              {"run", "whole process", "speed-up", "output"}};
  if (times_itself)
    table.columns.insert(table.columns.end(), {"its own seconds", "their speed-up"});
  for (const auto &[name, side] :
       {std::pair("plain", &race.plain), std::pair("kweld, empty cache", &race.cold),
        std::pair("kweld, warm cache", &race.warm)}) {
    auto &row = table.rows.emplace_back(
        std::vector<Cell>{name, duration_cell(median(side->process)),
                          ratio_cell(speedup(race.plain.process, side->process)),
                          side->output == race.plain.output ? "same" : "differs"});
    if (times_itself)
      row.insert(row.end(), {duration_cell(median(side->own)),
                             ratio_cell(speedup(race.plain.own, side->own))});
  }
  return table;
}

} // namespace kweld::bench
