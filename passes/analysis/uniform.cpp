#include "passes/analysis/uniform.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace kweld::passes {
namespace {

bool commutes(FormulaOp op) {
  return op != FormulaOp::subtract && op != FormulaOp::divide && op != FormulaOp::remainder &&
         op != FormulaOp::less_equal && operand_count(op) == 2;
}

/// The result where an identity gives it with no new formula. A constant operand is on the right.
std::optional<Uniform> by_identity(FormulaOp op, const Uniform &left, const Uniform &right) {
  const bool same = left.same_as(right);
  if (((op == FormulaOp::add || op == FormulaOp::subtract) && right.is(0)) ||
      ((op == FormulaOp::multiply || op == FormulaOp::divide) && right.is(1)) ||
      ((op == FormulaOp::minimum || op == FormulaOp::maximum) && same))
    return left;
  if ((op == FormulaOp::multiply && right.is(0)) || (op == FormulaOp::subtract && same) ||
      (op == FormulaOp::remainder && right.is(1)))
    return 0;
  if ((op == FormulaOp::equal || op == FormulaOp::less_equal) && same)
    return 1;
  return std::nullopt;
}

} // namespace

Uniform Uniform::apply(FormulaOp op, Uniform left, Uniform right, unsigned bits) {
  if (left.is(undefined_number) || right.is(undefined_number))
    return unbounded;
  FormulaTable *table = left.table_ ? left.table_ : right.table_;
  if (!table)
    return evaluate({op, 0, 1, bits}, std::array{left.sample_, right.sample_}, {});
  if (commutes(op) && right.identity() < left.identity())
    std::swap(left, right);
  if (const auto known = by_identity(op, left, right))
    return *known;
  const Formula second = operand_count(op) == 2 ? table->formula_of(right) : 0;
  return table->intern({op, table->formula_of(left), second, bits});
}

Uniform operator+(Uniform left, Uniform right) {
  return Uniform::apply(FormulaOp::add, left, right);
}
Uniform operator-(Uniform left, Uniform right) {
  return Uniform::apply(FormulaOp::subtract, left, right);
}
Uniform operator*(Uniform left, Uniform right) {
  return Uniform::apply(FormulaOp::multiply, left, right);
}
Uniform operator/(Uniform left, Uniform right) {
  return Uniform::apply(FormulaOp::divide, left, right);
}
Uniform operator%(Uniform left, Uniform right) {
  return Uniform::apply(FormulaOp::remainder, left, right);
}
Uniform least(Uniform left, Uniform right) {
  return Uniform::apply(FormulaOp::minimum, left, right);
}
Uniform greatest(Uniform left, Uniform right) {
  return Uniform::apply(FormulaOp::maximum, left, right);
}
Uniform divide_up(Uniform value, Uniform divisor) { return (value + (divisor - 1)) / divisor; }

Uniform divide_down(Uniform value, Uniform divisor) {
  if (divisor.is(1))
    return value;
  return (value + least(0, greatest(value, -1)) * (divisor - 1)) / divisor;
}

Uniform wrap(Uniform value, unsigned bits, bool is_signed) {
  if (bits == 64 && is_signed)
    return value;
  return Uniform::apply(is_signed ? FormulaOp::wrap_signed : FormulaOp::wrap_unsigned, value, 0,
                        bits);
}

Uniform Condition::as_number() const {
  return std::accumulate(terms_.begin(), terms_.end(), Uniform(1), std::multiplies());
}

Condition operator&&(Condition left, const Condition &right) {
  left.terms_.append(right.terms_);
  return left;
}
Condition operator==(Uniform left, Uniform right) {
  return Condition(Uniform::apply(FormulaOp::equal, left, right));
}
Condition operator<=(Uniform left, Uniform right) {
  return Condition(Uniform::apply(FormulaOp::less_equal, left, right));
}
Condition operator!(const Condition &condition) { return condition.as_number() == 0; }

FormulaTable::FormulaTable(const Values &sample, const std::vector<FixedValue> &constants)
    : sample_(sample), fixed_(sample.size()) {
  for (const FixedValue &constant : constants)
    std::fill_n(fixed_.begin() + constant.position, constant.bytes.size(), true);
}

Uniform FormulaTable::load(std::uint32_t position, std::uint32_t bytes) {
  const FormulaNode node{FormulaOp::load, position, bytes, 0};
  const auto first = fixed_.begin() + position;
  if (std::find(first, first + bytes, false) == first + bytes)
    return evaluate(node, {}, sample_);
  return intern(node);
}

Uniform FormulaTable::at(Formula formula) {
  if (nodes_[formula].op == FormulaOp::constant)
    return numbers_[formula];
  return {*this, formula, numbers_[formula]};
}

Formula FormulaTable::formula_of(const Uniform &value) {
  return value.is_constant() ? intern({FormulaOp::constant, 0, 0, value.sample_}).formula_
                             : value.formula_;
}

Uniform FormulaTable::intern(const FormulaNode &node) {
  const auto [entry, is_new] =
      known_.try_emplace({static_cast<unsigned>(node.op), node.left, node.right, node.number},
                         static_cast<Formula>(nodes_.size()));
  if (is_new) {
    numbers_.push_back(evaluate(node, numbers_, sample_));
    nodes_.push_back(node);
  }
  return {*this, entry->second, numbers_[entry->second]};
}

} // namespace kweld::passes
