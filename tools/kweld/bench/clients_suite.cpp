#include "tools/kweld/bench/client_list.h"
#include "tools/kweld/bench/program.h"
#include "tools/kweld/bench/suites.h"
#include "tools/kweld/wording.h"

#include <algorithm>
#include <cmath>

namespace kweld::bench {
namespace {

struct ClientRuns {
  Client client;
  Result<ProgramRuns> runs;
};

Cell excess_cell(const Samples &subject, const Samples &baseline) {
  Samples differences(subject.size());
  std::ranges::transform(subject, baseline, differences.begin(), std::minus());
  return median_cell(differences);
}

double warm_speedup(const ProgramRuns &runs) {
  return speedup(runs.plain.seconds(), runs.warm.seconds());
}

/// A row's cells, each after its column.
using Figures = std::vector<std::pair<std::string, Cell>>;

Figures speed_figures(const ProgramRuns &runs) {
  return {{"plain", median_cell(runs.plain.seconds())},
          {"warm cache", median_cell(runs.warm.seconds())},
          {"speed-up", ratio_cell(warm_speedup(runs))},
          {"with an empty cache", speedup_cell(runs.plain.seconds(), runs.cold.seconds())},
          {"plain process", median_cell(runs.plain.process)},
          {"warm process", speedup_cell(runs.plain.process, runs.warm.process)},
          {"first process", speedup_cell(runs.plain.process, runs.cold.process)},
          {"it loses", excess_cell(runs.cold.process, runs.plain.process)},
          {"peak memory", speedup_cell(runs.warm.peak_bytes, runs.plain.peak_bytes)}};
}

Figures host_figures(const ProgramRuns &runs) {
  return {{"plain", median_cell(runs.plain.seconds())},
          {"warm cache", median_cell(runs.warm.seconds())},
          {"kweld's own", excess_cell(runs.warm.seconds(), runs.plain.seconds())},
          {"with an empty cache", excess_cell(runs.cold.seconds(), runs.plain.seconds())}};
}

Figures identity_of(const Client &client, const ProgramRuns &runs) {
  return {{"program", client.name},
          {"size", client.size},
          {"launches", integer_cell(runs.kernels_submitted)},
          {"reach the driver", integer_cell(runs.kernels_launched)}};
}

Figures figures_of(const Client &client, const ProgramRuns &runs) {
  Figures figures = identity_of(client, runs);
  const Figures rest = client.table == "host" ? host_figures(runs) : speed_figures(runs);
  figures.insert(figures.end(), rest.begin(), rest.end());
  if (client.table == "plain")
    figures.emplace_back(
        "ceiling",
        client.by_hand.empty() ? "" : speedup_cell(runs.plain.seconds(), runs.by_hand.seconds()));
  return figures;
}

void add_row(Table &table, const Figures &figures) {
  table.columns.clear();
  auto &row = table.rows.emplace_back();
  for (const auto &[column, cell] : figures) {
    table.columns.push_back(column);
    row.push_back(cell);
  }
}

bool repeats_itself(const ProgramRuns &runs) { return runs.plain.outputs.size() == 1; }

bool keeps_results(const ProgramRuns &runs) {
  return runs.warm.outputs == runs.plain.outputs && runs.cold.outputs == runs.plain.outputs;
}

Result<ProgramRuns> check_results(const Client &client, ProgramRuns runs) {
  if (!repeats_itself(runs) && !client.is_in_corpus())
    return fail(ErrorKind::damaged, "its plain runs differ from one another");
  if (repeats_itself(runs) && !keeps_results(runs) && !runs.census.has_fast_math)
    return fail(ErrorKind::damaged, "it gave other results under kweld");
  return runs;
}

/// A whole run takes long, so each result is also printed as it comes.
std::vector<ClientRuns> sample_all(const std::vector<Client> &clients, const Options &options) {
  SampleRules rules{.fewest_rounds = 3,
                    .most_rounds = 11,
                    .isolated = true,
                    .time_limit = options.quick && options.only.empty() ? 30U : 300U};
  if (options.rounds != 0 || options.quick)
    rules.fewest_rounds = rules.most_rounds = std::max<std::uint64_t>(options.rounds, 1);
  std::vector<ClientRuns> all;
  for (const Client &client : clients) {
    rules.takes_census = client.is_in_corpus();
    rules.by_hand = client.by_hand;
    const auto runs =
        sample_program(client.command, rules).and_then(std::bind_front(check_results, client));
    std::vector<std::string> said;
    for (const auto &[column, cell] :
         runs ? figures_of(client, *runs) : Figures{{"failed:", runs.error().message}})
      if (column != "program" && column != "size")
        said.push_back(column + " " + cell.text);
    std::fprintf(stderr, "  %s/%s: %s\n", client.name.c_str(), client.size.c_str(),
                 cli::joined(said, ", ").c_str());
    all.push_back({client, runs});
  }
  return all;
}

Table table_of(const std::string &kind, const std::vector<ClientRuns> &all, Table table) {
  for (const auto &[client, runs] : all)
    if (client.table == kind && runs)
      add_row(table, figures_of(client, *runs));
    else if (client.table == kind)
      table.failures.push_back(client.name + "/" + client.size + ": " + runs.error().message);
  return table;
}

double geometric_mean(const std::vector<double> &ratios) {
  double log_sum = 0;
  for (const double ratio : ratios)
    log_sum += std::log(ratio);
  return std::exp(log_sum / static_cast<double>(ratios.size()));
}

/// Of the speed-ups at each size.
void add_geometric_means(Table &table, const std::string &kind,
                         const std::vector<ClientRuns> &all) {
  for (const char *size : {"small", "large"}) {
    std::vector<double> speedups;
    for (const auto &[client, runs] : all)
      if (client.table == kind && client.size == size && runs)
        speedups.push_back(warm_speedup(*runs));
    if (speedups.empty())
      continue;
    auto &row = table.rows.emplace_back(std::vector<Cell>{"geometric mean", size});
    for (std::size_t i = row.size(); i < table.columns.size(); ++i)
      row.push_back(table.columns[i] == "speed-up" ? ratio_cell(geometric_mean(speedups)) : "");
  }
}

Figures census_figures(const Census &census) {
  const auto share = [&](std::uint64_t count) {
    const double part = static_cast<double>(count) /
                        static_cast<double>(std::max<std::uint64_t>(census.launches, 1));
    return Cell(cli::formatted("%.1f%%", 100 * part), part);
  };
  std::vector<std::string> reasons;
  reasons.reserve(census.refused.size());
  for (const auto &[reason, count] : census.refused)
    reasons.push_back(reason + " " + std::to_string(count));
  return {{"alone", share(census.alone)},
          {"refused", share(census.all_refused())},
          {"reasons", cli::joined(reasons, ", ")}};
}

Table corpus_table(const std::vector<ClientRuns> &all, const ClientList &list) {
  Table table{"The corpus",
              "On " + list.device +
                  ", with a warm cache. One more run, as under kweld explain, counts the launches "
                  "that the program's own calls leave alone in a batch, and those that are refused "
                  "for another reason than a dependence or no gain."};
  const auto add = [&](Figures figures, const Census &census) {
    std::ranges::copy(census_figures(census), std::back_inserter(figures));
    add_row(table, figures);
  };
  Census total;
  std::uint64_t launched = 0;
  std::vector<double> speedups;
  for (const auto &[client, runs] : all) {
    if (!client.is_in_corpus() || !runs)
      continue;
    total += runs->census;
    launched += runs->kernels_launched;
    speedups.push_back(warm_speedup(*runs));
    Figures figures = identity_of(client, *runs);
    figures.insert(figures.end(), {{"speed-up", ratio_cell(speedups.back())},
                                   {"bits", !repeats_itself(*runs) ? "vary without kweld"
                                            : keeps_results(*runs) ? "same"
                                                                   : "differ, with fast math"}});
    add(figures, runs->census);
  }
  if (!speedups.empty())
    add({{"program", "all"},
         {"size", ""},
         {"launches", integer_cell(total.launches)},
         {"reach the driver", integer_cell(launched)},
         {"speed-up", ratio_cell(geometric_mean(speedups))},
         {"bits", ""}},
        total);
  for (const Client &client : list.missing)
    if (client.is_in_corpus() && !speedups.empty())
      table.rows.emplace_back(std::vector<Cell>{client.name, "skipped"})
          .resize(table.columns.size(), "");
  return table;
}

Table growth_table(const std::vector<ClientRuns> &all) {
  Table table{"Growth with ten times the objects",
              "The loop's time with N and with 10N buffers, queues, events or sequences."};
  for (std::size_t i = 1; i < all.size(); ++i) {
    const ClientRuns &small = all[i - 1], &large = all[i];
    if (large.client.table != "growth" || small.client.name != large.client.name || !small.runs ||
        !large.runs)
      continue;
    Figures figures{{"program", large.client.name}};
    for (const auto &[name, side] :
         {std::pair<std::string, ProgramRuns::Side ProgramRuns::*>("plain", &ProgramRuns::plain),
          {"warm", &ProgramRuns::warm},
          {"empty cache", &ProgramRuns::cold}}) {
      const double few = median(((*small.runs).*side).seconds());
      const double many = median(((*large.runs).*side).seconds());
      figures.insert(figures.end(), {{name + ", N", duration_cell(few)},
                                     {name + ", 10N", duration_cell(many)},
                                     {name + " grows", ratio_cell(many / few)}});
    }
    add_row(table, figures);
  }
  return table;
}

} // namespace

Result<Tables> clients_suite(const Options &options) {
  KWELD_ASSIGN(const ClientList list, choose_clients(options));
  if (!list.missing.empty()) {
    const std::string missing =
        "test/clients/install has not installed " +
        cli::joined(list.missing, ", ", [](const Client &each) { return each.name; });
    if (list.clients.empty())
      return fail(ErrorKind::io, missing);
    std::fprintf(stderr, "  %s\n", missing.c_str());
  }
  const std::vector<ClientRuns> all = sample_all(list.clients, options);

  const std::string method =
      "On " + list.device +
      ". Each program times its own loop, plain and under kweld run, in turns; "
      "the figures are medians, and results that repeat must be equal. The first process is the "
      "whole "
      "one with an empty cache. Peak memory is the host's, warm.";
  Table libraries = table_of("libraries", all, {"Unmodified programs that use libraries", method});
  add_geometric_means(libraries, "libraries", all);
  Tables tables{libraries,
                table_of("plain", all, {"Unmodified programs in plain C", method}),
                table_of("applications", all, {"Whole applications", method}),
                corpus_table(all, list),
                table_of("timed", all, {"Programs that holding launches could hurt", method}),
                table_of("growth", all, {"Programs with many objects", method}),
                growth_table(all),
                table_of("host", all,
                         {"The host's time for each launch of a steady loop",
                          "On " + list.device +
                              ". The time of the program's thread, less what a layer beneath "
                              "kweld's sees it spend in the driver. kweld's own is what exceeds "
                              "the plain run's."})};
  std::erase_if(tables,
                [](const Table &table) { return table.rows.empty() && table.failures.empty(); });
  return tables;
}

} // namespace kweld::bench
