#include "passes/analysis/proof.h"

#include <catch2/catch_test_macros.hpp>

namespace kweld::test {
namespace {

using namespace passes;

// The ways of forgetting a guard do not compile.
static_assert(!std::is_constructible_v<bool, Condition>);
static_assert(!std::is_constructible_v<std::int64_t, Uniform>);
static_assert(!std::is_constructible_v<Uniform, double>);
static_assert(!std::is_constructible_v<int, Guarded<int>>);
static_assert(!std::is_constructible_v<Guarded<int>, int, Premises>);
static_assert(!std::is_default_constructible_v<Proof>);

/// One value, which is 6 in the sample.
struct Six {
  template <class Argue> static Premises premises_of(Argue argue) {
    return Proof::conclude(argue, [](bool succeeded, const Premises &premises) {
      CHECK(succeeded);
      return premises;
    });
  }

  /// Whether all hold where the value is another.
  bool hold_at(char value, const std::vector<Uniform> &conditions) {
    std::vector<std::int64_t> numbers;
    evaluate(table.nodes(), Values(1, value), numbers);
    return llvm::all_of(conditions,
                        [&](auto &each) { return holds(numbers.at(table.formula_of(each))); });
  }

  Values sample = Values(1, 6);
  FormulaTable table{sample, {}};
  Uniform n = table.load(0, 1);
};

} // namespace

TEST_CASE_METHOD(Six, "What is assumed becomes a premise, unless it is constant") {
  const Premises premises =
      premises_of([&](Proof &proof) { return proof.assume(n % 2 == 0 && 4 <= n && n == n); });
  CHECK(premises.required.size() == 2);
  CHECK(hold_at(8, premises.required));
  CHECK_FALSE(hold_at(7, premises.required));
  CHECK_FALSE(hold_at(2, premises.required));
}

TEST_CASE_METHOD(Six, "A condition that fails leaves no premise, and is noted as missed") {
  const Premises premises = premises_of([&](Proof &proof) {
    return !proof.assume(4 <= n && n % 4 == 0) && !proof.assume_case(n == 0) &&
           !proof.assume(n / (n - 6) == 0 && 1 <= n);
  });
  CHECK(premises.required.empty());
  REQUIRE(premises.missed.size() == 2);
  CHECK(hold_at(8, {premises.missed[0].as_number()}));
}

TEST_CASE_METHOD(Six, "A value that is read is fixed") {
  const Premises premises = premises_of([&](Proof &proof) { return proof.fix(n / 2) == 3; });
  CHECK(hold_at(7, premises.required));
  CHECK_FALSE(hold_at(8, premises.required));
}

TEST_CASE_METHOD(Six, "Opening a guarded value inherits its premises, unless the attempt fails") {
  const auto half =
      Proof::run([&](Proof &proof) { return tl::expected<bool, int>(proof.assume(n % 2 == 0)); });
  const Premises kept = premises_of([&](Proof &proof) { return proof.use(*half); });
  REQUIRE(kept.inherited.size() == 1);
  CHECK_FALSE(hold_at(7, kept.inherited[0]->required));

  const Premises dropped = premises_of([&](Proof &proof) {
    return !proof.attempt(
        [&] { return proof.use(*half) && proof.assume(1 <= n) && proof.assume(n <= 0); });
  });
  CHECK(dropped.required.empty());
  CHECK(dropped.inherited.empty());
}

TEST_CASE_METHOD(Six, "A condition that is watched is preferred as it is now") {
  const Premises premises = premises_of([&](Proof &proof) {
    proof.watch(4 <= n);
    proof.watch(10 <= n);
    return true;
  });
  CHECK(premises.required.empty());
  CHECK(hold_at(9, premises.preferred));
  CHECK_FALSE(hold_at(3, premises.preferred));
  CHECK_FALSE(hold_at(10, premises.preferred));
}

} // namespace kweld::test
