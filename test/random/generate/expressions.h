#pragma once

#include "test/random/generate/types.h"

namespace kweld::test {

/// Its text has exactly its type, and needs no parentheses as an operand.
struct Expression {
  std::string text;
  Type type;
  /// On the magnitude of a floating-point value. Tracking it rules out infinities, NaNs and
  /// conversions out of range.
  double bound = 1;
  bool is_assignable = false;
};

struct Function {
  std::string name;
  Type result;
  std::vector<Type> parameters;
};

/// A program-scope array.
struct Table {
  std::string name;
  Type type;
  std::size_t length;
};

/// What an expression may name. It has at least one value.
struct Scope {
  std::vector<Expression> values;
  std::vector<Function> functions;
  std::vector<Table> tables;
};

/// Writes expressions that are defined for all values of their operands, and have no effects.
class Expressions {
public:
  Expressions(Dice &dice, const Limits &limits, Scope start)
      : scope(std::move(start)), dice_(dice), limits_(limits) {}

  Expression any(Type type, int depth);
  Expression literal(Type type);
  /// A scalar truth value, in no particular type.
  std::string condition(int depth);
  /// A `uint` from 0 to below `limit`, which is text for a positive integer.
  std::string below(const std::string &limit);
  /// A value on which each of the parts has a bearing.
  Expression blend(Type type, const std::vector<Expression> &parts);
  Expression convert(Expression from, Type to);
  /// Scaled down if it may exceed `largest_stored`.
  Expression storable(Expression value);
  Expression some_value();
  /// Mostly one that the scope has already.
  Type some_type();

  Scope scope;

private:
  Expression leaf(Type type);
  Expression operation(Type type, int depth);
  Expression call(Type type, int depth);
  Expression with_lanes(const Expression &from, std::size_t lanes);
  Expression to_integer(const Expression &from, Type to);
  Expression to_floating(const Expression &from, Type to);

  Dice &dice_;
  Limits limits_;
};

} // namespace kweld::test
