#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

using kweld::test::run;

namespace {

bool mentions(const std::string &text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

} // namespace

TEST_CASE("kweld demo fuses eight launches into one, misses, hits and compares") {
  const auto demo = run({"kweld", "demo", "--elements", "10007"}, {"KWELD_STRICT=1"});
  INFO(demo.out << demo.err);
  CHECK(demo.status == 0);
  for (const char *line : {"cache miss, compilations: 1", "cache hit, compilations: 0",
                           "8 before, 1 after", "7 never stored", "equal, bit for bit"})
    CHECK(mentions(demo.out, line));
}

TEST_CASE("kweld devices lists what kweld emits, and fails for a device that is not there") {
  const auto listed = run({"kweld", "devices", "--json"}, {"KWELD_DEVICE=opencl:cpu"});
  REQUIRE(listed.status == 0);
  int defaults = 0;
  const auto all = nlohmann::json::parse(listed.out);
  for (const auto &device : all.at("devices"))
    if (device.at("default") == true) {
      ++defaults;
      CHECK(mentions(device.at("kweld_emits"), "SPIR-V"));
    }
  CHECK(defaults == 1);

  const auto missing = run({"kweld", "devices"}, {"KWELD_DEVICE=opencl:99"});
  CHECK(missing.status == 1);
  CHECK(mentions(missing.err, "KWELD_DEVICE: no device matches 'opencl:99'"));
}

TEST_CASE("kweld bench gives each suite's figures as numbers in JSON") {
  const auto bench = run({"kweld", "bench", "--quick", "--json", "--suite", "chain8", "--suite",
                          "compile", "--suite", "memory"});
  INFO(bench.err);
  REQUIRE(bench.status == 0);
  const auto suites = nlohmann::json::parse(bench.out);
  const auto first_row = [&](int suite, int table) {
    return suites.at(suite).at("tables").at(table).at("rows").at(0);
  };
  CHECK(first_row(0, 0).at("elements") == 1024);
  CHECK(first_row(0, 0).at("against by hand").get<double>() > 0);
  if (run({"sh", "-c", "command -v clang"}).status == 0)
    CHECK(first_row(1, 0).at("clang -O2").is_number());
  CHECK(first_row(1, 1).at("launches after") == 1);
  CHECK(first_row(1, 1).at("compiler's peak memory").get<double>() > 0);
  CHECK(first_row(2, 0).at("with kweld").get<double>() > 0);
}
