#include "passes/rules.h"
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>

namespace kweld::test {
namespace {

using passes::Rule;

int figure(const std::string &summary, const std::string &name) {
  const std::size_t at = ("\n" + summary).find("\n" + name + ": ");
  REQUIRE(at != std::string::npos);
  return std::stoi(summary.substr(at + name.size() + 2));
}

/// `first_seed` only saves time: it is where the search found a wrong result when it was last run.
void check_is_missed(Rule rule, int first_seed) {
  const TempDir cache;
  const Finished search = run(
      {"random_sequences", "--until-different", std::to_string(first_seed), "1000"},
      {"KWELD_JIT=" + build_dir() + "/bin/jit_without_a_rule", "KWELD_CACHE_DIR=" + cache.path(),
       "KWELD_TEST_MISSING_RULE=" + std::to_string(static_cast<int>(rule))});
  INFO("rule " << static_cast<int>(rule) << '\n' << search.out << search.err);
  CHECK(search.status == 1);
  CHECK(figure(search.out, "different") > 0);
}

} // namespace

TEST_CASE("random sequences give the same bits fused as unfused", "[sequences]") {
  const Finished result = run({"random_sequences", "0", "100", "2"});
  INFO(result.out << result.err);
  CHECK(result.status == 0);
  CHECK(figure(result.out, "sequences") == 100);
  CHECK(figure(result.out, "fused") >= 60);
  CHECK(figure(result.out, "buffers internalized") >= 10);
}

TEST_CASE("random sequences notice each legality rule that is missing", "[rules]") {
  check_is_missed(Rule::read_after_write, 16);
  check_is_missed(Rule::write_after_read, 12);
  check_is_missed(Rule::write_after_write, 12);
  check_is_missed(Rule::access_size, 184);
  check_is_missed(Rule::barrier, 0);
  check_is_missed(Rule::own_range, 8);
  check_is_missed(Rule::guards, 12);
  check_is_missed(Rule::launch_order, 4);
  check_is_missed(Rule::live_stores, 16);
  check_is_missed(Rule::stable_inputs, 124);
}

} // namespace kweld::test
