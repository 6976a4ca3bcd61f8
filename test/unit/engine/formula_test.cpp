#include "runtime/model/formula.h"

#include <catch2/catch_test_macros.hpp>

#include <random>

using namespace kweld;

TEST_CASE("formulas that are evaluated again follow every value that changes") {
  constexpr std::uint32_t loads = 12;
  std::mt19937 random(5);
  const auto below = [&](std::size_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  for (int table = 0; table < 50; ++table) {
    std::vector<FormulaNode> nodes{{.op = FormulaOp::constant, .number = 3}};
    for (std::uint32_t i = 0; i < loads; ++i)
      nodes.push_back({FormulaOp::load, i, 1});
    constexpr auto first = static_cast<std::uint32_t>(FormulaOp::add);
    constexpr auto last = static_cast<std::uint32_t>(FormulaOp::wrap_unsigned);
    while (nodes.size() < 60)
      nodes.push_back({static_cast<FormulaOp>(first + below(last - first + 1)), below(nodes.size()),
                       below(nodes.size()), 4});

    Values values(loads, '\1');
    IncrementalEvaluator evaluator;
    for (int batch = 0; batch < 40; ++batch) {
      std::vector<std::int64_t> expected;
      evaluate(nodes, values, expected);
      REQUIRE(evaluator.evaluate(nodes, values) == expected);
      values[below(loads)] = static_cast<char>(below(4));
    }
  }
}
