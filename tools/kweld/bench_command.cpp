#include "runtime/model/encoding.h"
#include "tools/kweld/bench/client_list.h"
#include "tools/kweld/bench/program.h"
#include "tools/kweld/bench/suites.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/environment_check.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace kweld::cli {
namespace {

struct Suite {
  std::string name;
  std::string summary;
  Result<bench::Tables> (*run)(const bench::Options &);
};

std::vector<Suite> all_suites() {
  return {
#define KWELD_SUITE(name, summary) {#name, summary, bench::name##_suite},
#include "tools/kweld/bench/suites.def"
#undef KWELD_SUITE
  };
}

struct BenchArguments {
  std::vector<std::string> suites;
  std::vector<std::string> program;
  bench::Options options;
  bool json = false;
};

struct SuiteReport {
  std::string text;
  std::vector<std::string> failures;
};

Result<SuiteReport> run_suite(const Suite &suite, const BenchArguments &arguments) {
  const bench::EmptyCache cache;
  const auto in_child = [&]() -> Result<std::string> {
    setenv("KWELD_STRICT", "1", 1);
    KWELD_ASSIGN(const bench::Tables tables, suite.run(arguments.options));
    SuiteReport report{bench::render(suite.name, tables, arguments.json)};
    for (const bench::Table &table : tables)
      std::ranges::copy(table.failures, std::back_inserter(report.failures));
    return encode(report);
  };
  return bench::in_new_process(in_child).and_then(decode<SuiteReport>);
}

int run_suites(const BenchArguments &arguments) {
  int status = 0;
  const char *separator = "";
  std::fputs(arguments.json ? "[" : "", stdout);
  for (const Suite &suite : all_suites()) {
    if (!arguments.suites.empty() && std::ranges::count(arguments.suites, suite.name) == 0)
      continue;
    std::fflush(stdout);
    const Result<> available =
        suite.run == bench::clients_suite ? bench::check_clients_are_built() : Result<>();
    if (!available && arguments.suites.empty()) {
      std::fprintf(stderr, "Skipping %s: %s\n", suite.name.c_str(),
                   available.error().message.c_str());
      continue;
    }
    std::fprintf(stderr, "Running %s: %s\n", suite.name.c_str(), suite.summary.c_str());
    const auto report = available.and_then([&] { return run_suite(suite, arguments); });
    if (report) {
      std::printf("%s%s", separator, report->text.c_str());
      separator = arguments.json ? ",\n" : "";
    }
    for (const std::string &failure :
         report ? report->failures : std::vector{report.error().message}) {
      std::fprintf(stderr, "kweld: %s: %s\n", suite.name.c_str(), failure.c_str());
      status = 1;
    }
  }
  std::fputs(arguments.json ? "]\n" : "", stdout);
  return status;
}

Result<int> bench_program(const BenchArguments &arguments) {
  if (!arguments.suites.empty())
    return fail(ErrorKind::invalid_argument, "give --suite or a program, not both");
  if (!arguments.options.only.empty())
    return fail(ErrorKind::invalid_argument, "give --only or a program, not both");
  KWELD_ASSIGN(const bench::Table table, bench::time_program(arguments.program, arguments.options));
  std::printf(arguments.json ? "[%s]\n" : "%s",
              bench::render("program", {table}, arguments.json).c_str());
  return 0;
}

} // namespace

void add_bench_command(Command &root) {
  std::vector<std::string> names;
  for (const Suite &suite : all_suites())
    names.push_back(suite.name);

  auto &command = root.add("bench", "Measure kweld itself, or time a program with and without it.",
                           "kweld bench --suite chain8 --json");
  auto &arguments = command.values<BenchArguments>();
  command.option("--suite NAME", arguments.suites, "Run only these suites")
      .one_of(names)
      .option("--quick", arguments.options.quick, "Small sizes and few rounds, as a check")
      .option("--only PATTERN", arguments.options.only,
              "Run only the clients whose NAME or NAME/SIZE matches, with * and ? as wildcards; "
              "`corpus` names all libraries and applications. With --suite ops, it names workloads")
      .option("--rounds COUNT", arguments.options.rounds,
              "Time each client, or the program, this often")
      .option("--json", arguments.json, "Print JSON instead of Markdown")
      .program(arguments.program)
      .action([&arguments] {
        warn_of_unknown_variables();
        if (!arguments.program.empty())
          return bench_program(arguments);
        if (!arguments.options.only.empty() && arguments.suites.empty())
          arguments.suites = {"clients"};
        return Result<int>(run_suites(arguments));
      });
}

} // namespace kweld::cli
