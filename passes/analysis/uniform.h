#pragma once

#include "runtime/model/formula.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <concepts>
#include <optional>
#include <tuple>
#include <vector>

namespace kweld::passes {

class FormulaTable;

/// An integer that all work-items share, and that the host can work out before each launch. Its
/// value in the sample is hidden: only a `Proof` can ask about it, and keeps the guard.
class Uniform {
public:
  Uniform(std::int64_t constant = 0) : sample_(constant) {}
  /// An estimate must not become a fact.
  Uniform(std::floating_point auto) = delete;

  [[nodiscard]] std::optional<std::int64_t> as_constant() const {
    return table_ ? std::nullopt : std::optional(sample_);
  }
  [[nodiscard]] bool is_constant() const { return !table_; }
  [[nodiscard]] bool is(std::int64_t constant) const { return !table_ && sample_ == constant; }
  /// A formula that overflows only at other values fails each guard and launch that uses it.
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
  friend class Proof;
  friend class Sample;
  Uniform(FormulaTable &table, Formula formula, std::int64_t sample)
      : table_(&table), formula_(formula), sample_(sample) {}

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
Uniform wrap(Uniform value, unsigned bits, bool is_signed);
Uniform divide_up(Uniform value, Uniform divisor);
/// Rounds towards minus infinity. The divisor must be positive.
Uniform divide_down(Uniform value, Uniform divisor);

/// A claim about uniforms. It is no `bool`: to act on it, have a `Proof` assume it.
class Condition {
public:
  /// That the number is not zero.
  explicit Condition(const Uniform &truth) : terms_{truth} {}

  /// 1 where it holds, else 0.
  [[nodiscard]] Uniform as_number() const;
  /// All of these must hold.
  [[nodiscard]] llvm::ArrayRef<Uniform> terms() const { return terms_; }

  friend Condition operator&&(Condition left, const Condition &right);

private:
  llvm::SmallVector<Uniform, 2> terms_;
};

Condition operator==(Uniform left, Uniform right);
Condition operator<=(Uniform left, Uniform right);
Condition operator!(const Condition &condition);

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

} // namespace kweld::passes
