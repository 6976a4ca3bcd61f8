#include "test/random/generate/expressions.h"

#include "test/random/choices.h"

#include <algorithm>
#include <cmath>

namespace kweld::test {
namespace {

/// In a form, a, b and c are operands, T is their type, U and I are unsigned and `int` with its
/// lanes, k is from 1 to 7, and l is a literal.
struct Operation {
  enum Domain : std::uint8_t {
    /// Done in an unsigned type that is not promoted, so it wraps.
    wrapping,
    integers,
    /// Of 32 bits.
    words,
    scalars,
    /// Of integers, with a power of two of lanes.
    vectors,
    floats,
  };

  Domain domain;
  std::size_t weight;
  const char *form;
  /// Of the result, from those of the operands.
  double (*bound)(double, double, double) = nullptr;

  [[nodiscard]] bool suits(Type type) const {
    return type.is_floating() == (domain == floats) && (domain != words || type.bytes == 4) &&
           (domain != scalars || type.lanes == 1) && (domain != vectors || type.lanes % 2 == 0);
  }
};

double unit(double, double, double) { return 1; }
double sum(double a, double b, double) { return a + b; }
double product(double a, double b, double) { return a * b; }
double product_plus(double a, double b, double c) { return a * b + c; }
double greater(double a, double b, double) { return std::max(a, b); }
double rounded(double a, double, double) { return 7 * a + 1; }

const Operation operations[] = {
    {Operation::wrapping, 10, "$a + $b"},
    {Operation::wrapping, 6, "$a - $b"},
    {Operation::wrapping, 6, "$a * $b"},
    {Operation::wrapping, 6, "$a * $l + $b"},
    {Operation::wrapping, 2, "-$a"},
    {Operation::wrapping, 3, "$a << $k"},
    {Operation::wrapping, 2, "$a << $b"},
    {Operation::wrapping, 2, "$a / ($b | ($T)1)"},
    {Operation::wrapping, 2, "$a % ($b | ($T)1)"},
    {Operation::wrapping, 1, "($a << $k) | ($b >> (32 - $k))"},
    {Operation::integers, 6, "$a ^ $b"},
    {Operation::integers, 3, "$a & $b"},
    {Operation::integers, 3, "$a | $b"},
    {Operation::integers, 2, "~$a"},
    {Operation::integers, 4, "$a >> $k"},
    {Operation::integers, 2, "$a >> $b"},
    {Operation::integers, 3, "$a / ($T)$k"},
    {Operation::integers, 3, "$a % ($T)($k + 2)"},
    {Operation::integers, 2, "$a / (($b & ($T)63) + ($T)1)"},
    {Operation::integers, 3, "($a & ($T)15) * ($b & ($T)7) - ($T)$k"},
    {Operation::integers, 3, "$a < $c ? $a : $b"},
    {Operation::integers, 2, "min($a, $b)"},
    {Operation::integers, 2, "max($a, $b)"},
    {Operation::integers, 2, "clamp($a, ($T)$k, ($T)99)"},
    {Operation::integers, 1, "abs($a | ($T)1)"},
    {Operation::integers, 1, "abs_diff($a, $b)"},
    {Operation::integers, 1, "add_sat($a, $b)"},
    {Operation::integers, 1, "sub_sat($a, $b)"},
    {Operation::integers, 1, "hadd($a, $b)"},
    {Operation::integers, 1, "rhadd($a, $b)"},
    {Operation::integers, 1, "mul_hi($a, $b)"},
    {Operation::integers, 2, "rotate($a, $b)"},
    {Operation::integers, 1, "clz($a)"},
    {Operation::integers, 1, "popcount($a)"},
    {Operation::integers, 1, "bitselect($a, $b, $c)"},
    {Operation::integers, 1, "select($a, $b, $c)"},
    {Operation::integers, 2, "$a == $b"},
    {Operation::integers, 2, "$a >= $b"},
    {Operation::words, 1, "mul24($a & ($T)0xFFFF, $b & ($T)0xFFF)"},
    {Operation::words, 1, "mad24($a & ($T)0xFFF, ($T)$k, $b >> 4)"},
    {Operation::scalars, 2, "$b > 0 ? $a / $b : $c"},
    {Operation::scalars, 1, "$a && !$b"},
    {Operation::scalars, 1, "$a > $b ? ($a >> 1) - ($b >> 1) : 0"},
    {Operation::vectors, 3, "shuffle($a, as_$U($b))"},
    {Operation::vectors, 2, "shuffle2($a, $b, as_$U($c))"},
    {Operation::floats, 10, "$a + $b", sum},
    {Operation::floats, 6, "$a - $b", sum},
    {Operation::floats, 10, "$a * $b", product},
    {Operation::floats, 6, "$a * $b + $c", product_plus},
    {Operation::floats, 3, "$c - $a * $b", product_plus},
    {Operation::floats, 3, "fma($a, $b, $c)", product_plus},
    {Operation::floats, 2, "mad($a, $b, $c)", product_plus},
    {Operation::floats, 2, "-$a", greater},
    {Operation::floats, 2, "fabs($a)", greater},
    {Operation::floats, 2, "$a / ($T)$k", greater},
    {Operation::floats, 2, "$a / (fabs($b) + ($T)1)", greater},
    {Operation::floats, 3, "$a < $c ? $a : $b", greater},
    {Operation::floats, 1, "copysign($a, $b)", greater},
    // Which of two zeros is the lesser is left open, so one operand is not zero.
    {Operation::floats, 1, "fmin($a, $l)", [](double a, double, double) { return a + 1; }},
    {Operation::floats, 1, "max($a, $l)", [](double a, double, double) { return a + 1; }},
    {Operation::floats, 2, "clamp($a, ($T)(-0.75f), ($T)0.5f)", unit},
    {Operation::floats, 1, "step($a, $b)", unit},
    {Operation::floats, 1, "floor($a * ($T)$k)", rounded},
    {Operation::floats, 1, "rint($a * ($T)$k)", rounded},
    {Operation::floats, 2, "sqrt(fabs($a))", rounded},
    {Operation::floats, 1, "log(fabs($a) + ($T)1.5f)", rounded},
    {Operation::floats, 1, "exp(-fabs($a))", unit},
    {Operation::floats, 1, "tanh($a)", unit},
    {Operation::floats, 1, "sin($a)", unit},
    {Operation::floats, 1, "sign($a)", unit},
    {Operation::floats, 1, "fmod($a, ($T)0.3f)", unit},
    {Operation::floats, 1, "round($a * ($T)$k)", rounded},
    // Oclgrind reads past a scalar exponent.
    {Operation::floats, 1, "ldexp($a, ($I)(-$k))", greater},
    {Operation::floats, 1, "fdim($a, $b)", sum},
    {Operation::floats, 1, "mix($a, $b, ($T)0.3f)", sum},
};

const Operation blends[] = {
    {Operation::wrapping, 3, "$a * ($T)3 + $b"}, {Operation::wrapping, 2, "$a - $b"},
    {Operation::wrapping, 2, "($a + $l) ^ $b"},  {Operation::floats, 3, "$a + $b", sum},
    {Operation::floats, 2, "$a * $l - $b", sum}, {Operation::floats, 1, "$a * $b", product},
};

/// Past this a value is scaled down, so that no product of two overflows an `int` either.
constexpr double largest_operand = 1000;

/// Each replacement repeats its operand's own, so the marked text doubles at every level.
constexpr std::size_t longest_replacement = 4000;

std::string cast(Type type, const std::string &text) {
  return "((" + type.name() + ")(" + text + "))";
}

/// For a scalar that needs no parentheses.
std::string cast_operand(Type type, const std::string &text) {
  return "((" + type.name() + ")" + text + ")";
}

/// Between integer types of one width. A scalar is cast, since it may have been promoted.
std::string reinterpret(Type type, const std::string &text) {
  return type.lanes == 1 ? cast(type, text) : "as_" + type.name() + "(" + text + ")";
}

std::string floating_literal(Type type, double value) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.6e%s", value, type.bytes == 4 ? "f" : "");
  return type == float_type && value > 0 ? digits.data() : cast(type, digits.data());
}

Expression scaled(const Expression &value, double bound) {
  if (!value.type.is_floating() || value.bound <= bound)
    return value;
  const std::string factor = floating_literal(value.type, 0.99 * bound / value.bound);
  return {"(" + value.text + " * " + factor + ")", value.type, bound};
}

/// The reducer may put an operand in the result's place, or a constant.
Expression replaceable(Expression result, const std::vector<Expression> &operands) {
  std::vector<std::string> simpler{cast(result.type, result.bound < 1 ? "0" : "1")};
  for (const Expression &operand : operands)
    if ((!result.type.is_floating() || operand.bound <= result.bound) &&
        operand.text.size() < longest_replacement)
      simpler.push_back(operand.text);
  result.text = choice(result.text, simpler);
  return result;
}

Expression apply(const Operation &operation, const std::vector<Expression> &operands,
                 Expressions &expressions, Dice &dice) {
  const Type type = operands[0].type;
  Type inner = type;
  if (operation.domain == Operation::wrapping)
    inner = {Type::Kind::unsigned_integer, std::max(type.bytes, type.lanes == 1 ? 4UL : 1),
             type.lanes};
  std::map<char, std::string> texts{{'T', inner.name()},
                                    {'U', inner.as_unsigned().name()},
                                    {'I', int_type.with_lanes(type.lanes).name()},
                                    {'k', std::to_string(dice.between(1, 7))},
                                    {'l', expressions.literal(inner).text}};
  std::array<double, 3> bounds{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto change = type.lanes == 1 ? cast_operand : reinterpret;
    texts[char('a' + i)] = inner == type ? operands[i].text : change(inner, operands[i].text);
    bounds.at(i) = operands[i].bound;
  }
  const std::string text = substitute(operation.form, texts);
  const bool keeps_type = operation.domain == Operation::wrapping && inner == type;
  if (!type.is_floating())
    return replaceable({keeps_type ? "(" + text + ")" : reinterpret(type, text), type}, operands);
  const double bound = operation.bound(bounds[0], bounds[1], bounds[2]);
  return scaled(replaceable({"(" + text + ")", type, bound}, operands), largest_operand);
}

} // namespace

Expression Expressions::literal(Type type) {
  if (type.is_floating()) {
    const double size = dice_.chance(20) ? 0.5 : 1e-6 * double(dice_.between(100'000, 999'999));
    return {floating_literal(type, dice_.chance(30) ? -size : size), type, size};
  }
  const std::uint64_t top = 1ULL << (8 * type.bytes - 1);
  const std::uint64_t value =
      dice_.one_of<std::uint64_t>({dice_.between(0, 9), dice_.between(0, 300), dice_.bits(),
                                   dice_.bits(), top, top - 1, UINT64_MAX}) &
      (top | (top - 1));
  const std::string digits = std::to_string(value) + (type.bytes == 8 ? "UL" : "U");
  if (type == uint_type)
    return {digits, type};
  const std::string lane = cast_operand(type.with_lanes(1), digits);
  return {type.lanes == 1 ? lane : cast(type, lane), type};
}

Expression Expressions::some_value() {
  // The latest values are the loaded and computed ones.
  const std::size_t last = scope.values.size() - 1;
  const std::size_t first = dice_.chance(60) ? last - std::min(last, 2UL) : 0;
  return scope.values[dice_.between(first, last)];
}

Type Expressions::some_type() {
  return dice_.chance(25) ? random_type(dice_, limits_) : some_value().type;
}

Expression Expressions::leaf(Type type) {
  return dice_.chance(15) ? literal(type) : replaceable(convert(some_value(), type), {});
}

Expression Expressions::operation(Type type, int depth) {
  const Operation &chosen =
      dice_.weighted(operations, [&](const Operation &each) { return each.suits(type); });
  std::vector<Expression> operands;
  for (const char *name : {"$a", "$b", "$c"})
    if (std::string_view(chosen.form).find(name) != std::string_view::npos)
      operands.push_back(any(type, operands.empty() || dice_.chance(40) ? depth - 1 : 0));
  return apply(chosen, operands, *this, dice_);
}

Expression Expressions::call(Type type, int depth) {
  const Function function = dice_.among(scope.functions);
  std::string text;
  for (const Type parameter : function.parameters)
    text += (text.empty() ? "" : ", ") + storable(any(parameter, depth - 1)).text;
  return convert({function.name + "(" + text + ")", function.result, largest_stored}, type);
}

Expression Expressions::any(Type type, int depth) {
  if (depth <= 0)
    return leaf(type);
  const std::size_t kind = dice_.between(0, 99);
  if (kind < 12)
    return replaceable(convert(any(some_type(), depth - 1), type), {});
  if (kind < 20) {
    const std::string test = condition(depth - 1);
    const std::vector sides{any(type, depth - 1), leaf(type)};
    return replaceable({cast(type, test + " ? " + sides[0].text + " : " + sides[1].text), type,
                        std::max(sides[0].bound, sides[1].bound)},
                       sides);
  }
  if (kind < 25 && !scope.functions.empty())
    return replaceable(call(type, depth), {});
  if (kind < 30 && !scope.tables.empty()) {
    const Table table = dice_.among(scope.tables);
    const std::string element = table.name + "[" + below(std::to_string(table.length)) + "]";
    return replaceable(convert({element, table.type}, type), {});
  }
  if (kind < 40 && type.lanes > 1) {
    const std::vector parts{any(type.with_lanes(type.lanes / 2), depth - 1),
                            leaf(type.with_lanes(type.lanes - type.lanes / 2))};
    return replaceable({cast(type, parts[0].text + ", " + parts[1].text), type,
                        std::max(parts[0].bound, parts[1].bound)},
                       {});
  }
  return operation(type, depth);
}

std::string Expressions::condition(int depth) {
  std::string text;
  if (depth > 0 && dice_.chance(20)) {
    text = substitute(dice_.one_of({"($a && $b)", "($a || $b)", "(!$a != !$b)"}),
                      {{'a', condition(depth - 1)}, {'b', condition(0)}});
  } else if (dice_.chance(45)) {
    text = substitute(dice_.one_of({"($a & 4)", "($a % 3 == 0)", "($a % 8 < 6)", "($a < 9)"}),
                      {{'a', any(uint_type, depth - 1).text}});
  } else {
    const Type type = some_type();
    const char *form =
        type.lanes == 1 ? "($a $o $b)" : dice_.one_of({"any($a $o $b)", "all($a $o $b)"});
    text = substitute(form, {{'a', any(type, depth).text},
                             {'o', dice_.one_of({"<", "<=", ">", ">=", "!="})},
                             {'b', leaf(type).text}});
  }
  return choice(text, {"1", "0"});
}

std::string Expressions::below(const std::string &limit) {
  return substitute(
      dice_.one_of({"($a % (uint)$n)", "($a % (uint)$n)", "min($a >> 28, (uint)$n - 1)"}),
      {{'a', any(uint_type, dice_.chance(30) ? 1 : 0).text}, {'n', limit}});
}

Expression Expressions::blend(Type type, const std::vector<Expression> &parts) {
  Expression result = convert(parts.at(0), type);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const Operation &chosen =
        dice_.weighted(blends, [&](const Operation &each) { return each.suits(type); });
    result = apply(chosen, {result, convert(parts[i], type)}, *this, dice_);
  }
  return result;
}

Expression Expressions::storable(Expression value) {
  value.is_assignable = false;
  return scaled(value, largest_stored);
}

Expression Expressions::with_lanes(const Expression &from, std::size_t lanes) {
  const Type type = from.type.with_lanes(lanes);
  if (from.type.lanes == 1)
    return {cast(type, from.text), type, from.bound};
  std::string swizzle = ".s";
  for (std::size_t i = 0; i < lanes; ++i)
    swizzle += "0123456789abcdef"[dice_.between(0, from.type.lanes - 1)];
  return {from.text + swizzle, type, from.bound};
}

Expression Expressions::to_integer(const Expression &from, Type to) {
  if (from.type.is_floating() && dice_.chance(55)) {
    const Type bits = from.type.as_unsigned();
    return convert({"as_" + bits.name() + "(" + from.text + ")", bits}, to);
  }
  if (from.type.is_floating()) {
    const Type whole = int_type.with_lanes(to.lanes);
    const char *mode = dice_.one_of({"", "", "_sat", "_rte", "_rtn", "_sat_rtp"});
    return convert({"convert_" + whole.name() + mode + "(" + from.text + " * " +
                        floating_literal(from.type, 1e5) + ")",
                    whole},
                   to);
  }
  if (to.lanes == 1 && dice_.chance(85))
    return {cast_operand(to, from.text), to};
  return {"convert_" + to.name() + (dice_.chance(15) ? "_sat(" : "(") + from.text + ")", to};
}

Expression Expressions::to_floating(const Expression &from, Type to) {
  if (from.type.is_floating())
    return {"convert_" + to.name() + "(" + from.text + ")", to, from.bound};
  // Small numbers would vanish beside the whole range of a wide type.
  const Expression whole = dice_.chance(75) ? convert(from, {from.type.kind, 1, to.lanes}) : from;
  const double largest = std::exp2(8.0 * double(whole.type.bytes));
  return scaled({"convert_" + to.name() + "(" + whole.text + ")", to, largest}, 1);
}

Expression Expressions::convert(Expression from, Type to) {
  from.is_assignable = false;
  if (from.type.lanes > to.lanes)
    from = with_lanes(from, to.lanes);
  if (const Type same = to.with_lanes(from.type.lanes); from.type != same)
    from = to.is_floating() ? to_floating(from, same) : to_integer(from, same);
  return from.type.lanes == to.lanes ? from : with_lanes(from, to.lanes);
}

} // namespace kweld::test
