#pragma once

#include "runtime/model/request.h"

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace kweld {

/// An index into a table of `FormulaNode`s.
using Formula = std::uint32_t;

enum class FormulaOp : std::uint8_t {
  constant, ///< `number`
  load,     ///< The signed integer of `right` bytes at position `left` of the values.
  add,
  subtract,
  multiply,
  divide, ///< Rounds towards zero.
  remainder,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  less_equal,
  wrap_signed,   ///< The low `number` bits of `left`, as a signed integer.
  wrap_unsigned, ///< The same, unsigned.
};

/// Operands come earlier in the table.
struct FormulaNode {
  FormulaOp op = FormulaOp::constant;
  std::uint32_t left = 0;
  std::uint32_t right = 0;
  std::int64_t number = 0;
};

/// The result of an overflow or a division by zero. It spreads to every formula that uses it.
inline constexpr std::int64_t undefined_number = std::numeric_limits<std::int64_t>::min();

/// Whether a formula that states a condition came out true.
inline bool holds(std::int64_t number) { return number != 0 && number != undefined_number; }

[[nodiscard]] int operand_count(FormulaOp op);

std::int64_t evaluate(const FormulaNode &node, std::span<const std::int64_t> earlier,
                      const Values &values);

/// Overwrites `numbers` with the value of each node.
void evaluate(std::span<const FormulaNode> nodes, const Values &values,
              std::vector<std::int64_t> &numbers);

/// Evaluates one table again and again. Few values differ between a loop's batches, so it redoes
/// only the nodes that depend on one that ever has.
class IncrementalEvaluator {
public:
  /// The value of each node, until the next call.
  const std::vector<std::int64_t> &evaluate(std::span<const FormulaNode> nodes,
                                            const Values &values);

private:
  void find_varying(std::span<const FormulaNode> nodes, const Values &values);

  std::vector<std::int64_t> numbers_;
  std::vector<Formula> steady_loads_;
  std::vector<Formula> varying_;
};

} // namespace kweld
