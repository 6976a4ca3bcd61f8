#include "runtime/model/formula.h"

#include <algorithm>
#include <cstring>

namespace kweld {
namespace {

std::int64_t sign_extend(std::uint64_t bits, std::int64_t width) {
  const auto unused = 64 - width;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::int64_t load_number(const Values &values, std::uint32_t position, std::uint32_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, values.data() + position, size);
  return sign_extend(bits, std::int64_t{8} * size);
}

std::int64_t apply(const FormulaNode &node, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  switch (node.op) {
  case FormulaOp::add:
    return __builtin_add_overflow(left, right, &result) ? undefined_number : result;
  case FormulaOp::subtract:
    return __builtin_sub_overflow(left, right, &result) ? undefined_number : result;
  case FormulaOp::multiply:
    return __builtin_mul_overflow(left, right, &result) ? undefined_number : result;
  case FormulaOp::divide:
    return right == 0 ? undefined_number : left / right;
  case FormulaOp::remainder:
    return right == 0 ? undefined_number : left % right;
  case FormulaOp::minimum:
    return std::min(left, right);
  case FormulaOp::maximum:
    return std::max(left, right);
  case FormulaOp::bit_and:
    return left & right;
  case FormulaOp::bit_or:
    return left | right;
  case FormulaOp::bit_xor:
    return left ^ right;
  case FormulaOp::equal:
    return left == right ? 1 : 0;
  case FormulaOp::less_equal:
    return left <= right ? 1 : 0;
  case FormulaOp::wrap_signed:
    return sign_extend(static_cast<std::uint64_t>(left), node.number);
  case FormulaOp::wrap_unsigned:
    if (node.number == 64)
      return left < 0 ? undefined_number : left;
    return left & static_cast<std::int64_t>((std::uint64_t{1} << node.number) - 1);
  default:
    return undefined_number;
  }
}

} // namespace

int operand_count(FormulaOp op) {
  if (op == FormulaOp::constant || op == FormulaOp::load)
    return 0;
  return op == FormulaOp::wrap_signed || op == FormulaOp::wrap_unsigned ? 1 : 2;
}

std::int64_t evaluate(const FormulaNode &node, std::span<const std::int64_t> earlier,
                      const Values &values) {
  if (node.op == FormulaOp::constant)
    return node.number;
  if (node.op == FormulaOp::load)
    return load_number(values, node.left, node.right);
  const std::int64_t left = earlier[node.left];
  const std::int64_t right = operand_count(node.op) == 2 ? earlier[node.right] : 0;
  if (left == undefined_number || right == undefined_number)
    return undefined_number;
  return apply(node, left, right);
}

void evaluate(std::span<const FormulaNode> nodes, const Values &values,
              std::vector<std::int64_t> &numbers) {
  numbers.resize(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i)
    numbers[i] = evaluate(nodes[i], numbers, values);
}

const std::vector<std::int64_t> &IncrementalEvaluator::evaluate(std::span<const FormulaNode> nodes,
                                                                const Values &values) {
  const auto has_changed = [&](Formula load) {
    return numbers_[load] != load_number(values, nodes[load].left, nodes[load].right);
  };
  if (numbers_.empty()) {
    kweld::evaluate(nodes, values, numbers_);
    find_varying(nodes, values);
  } else if (std::ranges::any_of(steady_loads_, has_changed)) {
    find_varying(nodes, values);
  }
  for (const Formula each : varying_)
    numbers_[each] = kweld::evaluate(nodes[each], numbers_, values);
  return numbers_;
}

void IncrementalEvaluator::find_varying(std::span<const FormulaNode> nodes, const Values &values) {
  std::vector<bool> varies(nodes.size());
  for (const Formula each : varying_)
    varies[each] = true;
  steady_loads_.clear();
  varying_.clear();
  for (Formula i = 0; i < nodes.size(); ++i) {
    const FormulaNode &node = nodes[i];
    const int operands = operand_count(node.op);
    if (operands > 0)
      varies[i] = varies[node.left] || (operands == 2 && varies[node.right]);
    else if (numbers_[i] != kweld::evaluate(node, numbers_, values))
      varies[i] = true;
    if (varies[i])
      varying_.push_back(i);
    else if (node.op == FormulaOp::load)
      steady_loads_.push_back(i);
  }
}

} // namespace kweld
