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

Result<> check_available(const Suite &suite) {
  return suite.run == bench::clients_suite ? bench::check_clients_are_built() : Result<>();
}

Result<std::string> run_suite(const Suite &suite, const BenchArguments &arguments) {
  const bench::EmptyCache cache;
  return bench::in_new_process([&]() -> Result<std::string> {
    setenv("KWELD_STRICT", "1", 1);
    KWELD_ASSIGN(const bench::Tables tables, suite.run(arguments.options));
    if (arguments.json)
      return bench::to_json(suite.name, tables);
    std::string text;
    for (const bench::Table &table : tables)
      text += bench::to_markdown(table);
    return text;
  });
}

int run_suites(const BenchArguments &arguments) {
  int status = 0;
  const char *separator = "";
  std::fputs(arguments.json ? "[" : "", stdout);
  for (const Suite &suite : all_suites()) {
    if (!arguments.suites.empty() && std::ranges::count(arguments.suites, suite.name) == 0)
      continue;
    std::fflush(stdout);
    const Result<> available = check_available(suite);
    if (!available && arguments.suites.empty()) {
      std::fprintf(stderr, "Skipping %s: %s\n", suite.name.c_str(),
                   available.error().message.c_str());
      continue;
    }
    std::fprintf(stderr, "Running %s: %s\n", suite.name.c_str(), suite.summary.c_str());
    if (const auto report = available.and_then([&] { return run_suite(suite, arguments); })) {
      std::printf("%s%s", separator, report->c_str());
      separator = arguments.json ? ",\n" : "";
    } else {
      std::fprintf(stderr, "kweld: %s: %s\n", suite.name.c_str(), report.error().message.c_str());
      status = 1;
    }
  }
  std::fputs(arguments.json ? "]\n" : "", stdout);
  return status;
}

Result<int> bench_program(const BenchArguments &arguments) {
  if (!arguments.suites.empty())
    return fail(ErrorKind::invalid_argument, "give --suite or a program, not both");
  KWELD_ASSIGN(const bench::Table table, bench::time_program(arguments.program, arguments.options));
  const std::string text =
      arguments.json ? "[" + bench::to_json("program", {table}) + "]\n" : bench::to_markdown(table);
  std::fputs(text.c_str(), stdout);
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
      .option("--json", arguments.json, "Print JSON instead of Markdown")
      .program(arguments.program)
      .action([&arguments] {
        warn_of_unknown_variables();
        return arguments.program.empty() ? run_suites(arguments) : bench_program(arguments);
      });
}

} // namespace kweld::cli
