#include "tools/kweld/bench/program.h"
#include "tools/kweld/bench/suites.h"
#include "tools/kweld/layered/child.h"

#include <cmath>
#include <set>

namespace kweld::bench {
namespace {

Cell plain_count(std::uint64_t count) {
  return {std::to_string(count), static_cast<double>(count)};
}

std::set<std::filesystem::path> clients_of_kind(const char *kind) {
  std::error_code missing;
  std::set<std::filesystem::path> clients;
  for (const auto &entry :
       std::filesystem::directory_iterator(cli::own_prefix() / "clients" / kind, missing))
    clients.insert(entry.path());
  return clients;
}

Result<Table> race_clients(const char *kind, const Options &options) {
  const auto clients = clients_of_kind(kind);
  Table table{.columns = {"program", "launches", "reach the driver", "plain", "warm cache",
                          "speed-up", "with an empty cache"}};
  double log_sum = 0;
  for (const std::filesystem::path &client : clients) {
    std::fprintf(stderr, "  %s\n", client.filename().c_str());
    std::vector<std::string> command{client};
    if (options.quick)
      command.insert(command.end(), {"4096", "10"});
    KWELD_ASSIGN(const ProgramRace race,
                 race_program(command, options.quick ? 1 : 11, OtherCaches::apart));
    if (race.warm.output != race.plain.output || race.cold.output != race.plain.output)
      return fail(ErrorKind::damaged, client.string() + " gave other results under kweld");
    const double gain = speedup(race.plain.seconds(), race.warm.seconds());
    log_sum += std::log(gain);
    table.rows.push_back({client.filename().string(), plain_count(race.kernels_submitted),
                          plain_count(race.kernels_launched),
                          duration_cell(median(race.plain.seconds())),
                          duration_cell(median(race.warm.seconds())), ratio_cell(gain),
                          ratio_cell(speedup(race.plain.seconds(), race.cold.seconds()))});
  }
  table.rows.push_back({"geometric mean", "", "", "", "",
                        ratio_cell(std::exp(log_sum / static_cast<double>(clients.size()))), ""});
  return table;
}

} // namespace

Result<> check_clients_are_built() {
  if (clients_of_kind("libraries").empty() || clients_of_kind("plain").empty())
    return fail(ErrorKind::io, "it needs a checkout, where `tools/dev build` builds its programs");
  return {};
}

Result<Tables> clients_suite(const Options &options) {
  const std::string method =
      "Each program times its own loop, plain and under kweld run, in turns; the figures are "
      "medians, and the results must be equal. Targets: never below 0.97x, or 0.9x with an empty "
      "cache; ";
  KWELD_ASSIGN(Table libraries, race_clients("libraries", options));
  libraries.title = "Unmodified programs that use libraries";
  libraries.method = method + "Black-Scholes 3x, Adam 10x, and the mean of all 2x. "
                              "test/clients/install adds those that are missing.";
  KWELD_ASSIGN(Table plain, race_clients("plain", options));
  plain.title = "Unmodified programs in plain C";
  plain.method = method + "chain8 6x on a GPU at 2^27 elements.";
  plain.rows.pop_back();
  return Tables{libraries, plain};
}

} // namespace kweld::bench
