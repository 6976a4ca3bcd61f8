#pragma once

#include "passes/analysis/summary.h"

#include <llvm/IR/Module.h>

#include <random>

// Stages with one random store, which can be both analysed and run by brute force.

namespace kweld::test {

using Random = std::mt19937;

/// What a launch gives. The range has two dimensions, and its work-groups are 2 by 1.
struct Sizes {
  std::int64_t width = 2;
  std::int64_t height = 1;
  std::array<std::int32_t, 2> scalars{1, 1};

  static Sizes random(Random &random);
  [[nodiscard]] Values values() const;
};

inline constexpr std::int64_t group_width = 2;

/// One execution of the store.
struct Point {
  std::int32_t x = 0;
  std::int32_t y = 0;
  std::int32_t iteration = 0;
};

/// Arithmetic on 32-bit integers, which wraps.
struct Expression {
  enum class Op : std::uint8_t {
    constant,
    scalar,
    width,
    x,
    y,
    iteration,
    group_id,
    local_id,
    add,
    subtract,
    multiply,
    divide,
    remainder,
    shift,
    minimum,
    maximum,
    unsigned_divide,
    unsigned_remainder,
    /// `left >= right ? right - 1 : left`
    clamp,
    bit_or,
    mask,
    to_byte,
    round_up,
  };

  Op op = Op::constant;
  std::int32_t number = 0;
  std::vector<Expression> operands;

  [[nodiscard]] std::int32_t at(const Point &point, const Sizes &sizes) const;
};

/// `do if (tested < limit) memory[index] = 0; while (++iteration < trips);`, or the same
/// with the test as a way out of the loop.
struct RandomStore {
  static RandomStore random(Random &random);

  [[nodiscard]] passes::Stage to_stage(llvm::Module &module, passes::FormulaTable &table) const;
  /// Each execution, and the first byte that it stores to.
  [[nodiscard]] std::vector<std::pair<Point, std::int64_t>> run(const Sizes &sizes) const;

  Expression index;
  std::int64_t bytes = 4;
  Expression tested;
  Expression limit{.number = 1};
  Expression trips{.number = 1};
  /// What a failed test does.
  enum class Failure : std::uint8_t { skips, breaks_before, breaks_after } failure = Failure::skips;
};

} // namespace kweld::test
