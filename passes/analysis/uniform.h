#pragma once

#include "runtime/model/formula.h"

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <tuple>
#include <vector>

namespace kweld::passes {

class FormulaTable;

/// An integer that all work-items share, and that the host can work out before each launch. It
/// carries its value in the sample, so that a proof can try what is true now and guard it.
class Uniform {
public:
  Uniform(std::int64_t constant = 0) : sample_(constant) {}
  Uniform(FormulaTable &table, Formula formula, std::int64_t sample)
      : table_(&table), formula_(formula), sample_(sample) {}

  [[nodiscard]] std::int64_t sample() const { return sample_; }
  [[nodiscard]] bool is_constant() const { return !table_; }
  [[nodiscard]] bool is(std::int64_t constant) const { return !table_ && sample_ == constant; }
  [[nodiscard]] bool is_defined() const { return sample_ != undefined_number; }
  /// Whether the two are one formula, and so are equal at every launch.
  [[nodiscard]] bool same_as(const Uniform &other) const { return identity() == other.identity(); }
  [[nodiscard]] std::pair<bool, std::int64_t> identity() const {
    return {is_constant(), is_constant() ? sample_ : std::int64_t{formula_}};
  }

  /// `bits` is for the two wrapping operations, which ignore `right`.
  static Uniform apply(FormulaOp op, Uniform left, Uniform right, unsigned bits = 0);

private:
  friend class FormulaTable;
  FormulaTable *table_ = nullptr;
  Formula formula_ = 0;
  std::int64_t sample_;
};

/// Stands for a bound that is not known.
inline const Uniform unbounded{undefined_number};

Uniform operator+(Uniform left, Uniform right);
Uniform operator-(Uniform left, Uniform right);
Uniform operator*(Uniform left, Uniform right);
Uniform operator/(Uniform left, Uniform right);
Uniform operator%(Uniform left, Uniform right);
Uniform least(Uniform left, Uniform right);
Uniform greatest(Uniform left, Uniform right);
Uniform equal(Uniform left, Uniform right);
Uniform at_most(Uniform left, Uniform right);
Uniform negation(Uniform condition);
Uniform wrap(Uniform value, unsigned bits, bool is_signed);
Uniform divide_up(Uniform value, Uniform divisor);

/// The formulas of one plan, each held once.
class FormulaTable {
public:
  /// Both arguments must outlive the table.
  FormulaTable(const Values &sample, const std::vector<FixedValue> &constants);

  /// The signed integer at a position of the values: a constant where the request fixes it.
  Uniform load(std::uint32_t position, std::uint32_t bytes);
  Uniform at(Formula formula);
  Formula formula_of(const Uniform &value);
  Uniform intern(const FormulaNode &node);
  [[nodiscard]] const std::vector<FormulaNode> &nodes() const { return nodes_; }

private:
  const Values &sample_;
  std::vector<bool> fixed_;
  std::vector<FormulaNode> nodes_;
  std::vector<std::int64_t> numbers_;
  llvm::DenseMap<std::tuple<unsigned, Formula, Formula, std::int64_t>, Formula> known_;
};

/// What a proof relied on. Each condition holds in the sample, and becomes a guard.
struct Assumptions {
  std::vector<Uniform> held;
  /// Conditions that would have helped, and might hold at other values.
  std::vector<Uniform> denied;

  /// Whether the condition holds in the sample.
  bool require(const Uniform &condition);
  bool require_equal(const Uniform &left, const Uniform &right) {
    return require(equal(left, right));
  }
  void absorb(const Assumptions &other);

  /// Runs a proof, and keeps what it relied on only if it succeeds.
  template <class Proof> auto attempt(Proof proof) {
    const std::size_t before = held.size();
    auto outcome = proof();
    if (!outcome)
      held.resize(before);
    return outcome;
  }
};

/// Gives values that play one role and are equal in the sample a single formula, under a guard.
/// Stages then share their ranges and addresses, and the proofs about them need no more guards.
class Unifier {
public:
  Uniform unify(std::uint64_t role, const Uniform &value, Assumptions &assumptions);

private:
  llvm::DenseMap<std::pair<std::uint64_t, std::int64_t>, Uniform> representatives_;
};

} // namespace kweld::passes
