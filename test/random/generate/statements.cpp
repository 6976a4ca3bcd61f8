#include "test/random/generate/statements.h"

#include "test/random/choices.h"

namespace kweld::test {
namespace {

/// In a form, s is an array with an element for each item, which holds the item's value, and B is
/// a barrier. Each form ends so that `result` may be read; m is a blend of its two `parts`.
struct Exchange {
  std::size_t weight;
  const char *steps;
  const char *result;
  std::array<const char *, 2> parts{};
  /// Whether it needs elements that `atomic_add` takes.
  bool is_atomic = false;
};

const Exchange exchanges[] = {
    {3, "$B", "$s[G - 1 - L]"},
    {3, "$B", "$s[(L + $k) % G]"},
    {1, "$B", "$s[0]"},
    {3,
     "for (uint q = 1; q < G; q *= 2) {\n$Bif (L % (2 * q) == 0 && L + q < G) $s[L] = $m;\n}\n$B",
     "$s[0]",
     {"$s[L]", "$s[L + q]"}},
    {2,
     "for (uint q = 1; q < G; q *= 2) {\n$Bconst $T left = $s[L >= q ? L - q : L];\n$B$s[L] = "
     "$m;\n}\n",
     "$s[L]",
     {"$s[L]", "left"}},
    {1, "$Bif (L == 0) for (uint q = 1; q < G; ++q) $s[0] = $m;\n$B", "$s[0]", {"$s[0]", "$s[q]"}},
    {2, "$Batomic_add(&$s[L / 4], c + (uint)L);\n$B", "$s[L / 2]", {}, true},
};

} // namespace

std::string Statements::declare(const Expression &value) {
  const std::string name = fresh_name("v");
  const std::string text = expressions.storable(value).text;
  expressions.scope.values.push_back({name, value.type, largest_stored, true});
  return removable(value.type.name() + " " + name + " = " + text + ";\n");
}

std::string Statements::assignment() {
  std::vector<Expression> targets;
  for (const Expression &value : expressions.scope.values)
    if (value.is_assignable)
      targets.push_back(value);
  if (targets.empty())
    return declare(expressions.any(expressions.some_type(), 1));
  Expression target = dice_.among(targets);
  if (target.type.lanes > 1 && dice_.chance(30)) {
    target.text += ".s" + std::to_string(dice_.between(0, std::min(target.type.lanes - 1, 9UL)));
    target.type.lanes = 1;
  }
  const Expression value =
      expressions.blend(target.type, {target, expressions.any(target.type, 1)});
  return removable(target.text + " = " + expressions.storable(value).text + ";\n");
}

std::string Statements::block(int depth) {
  const std::size_t outer = expressions.scope.values.size();
  std::string text = dice_.chance(35) ? any(depth - 1) : "";
  text += assignment();
  expressions.scope.values.resize(outer);
  return text;
}

std::string Statements::branch(int depth) {
  std::string text =
      substitute("if ($c) {\n$a}", {{'c', expressions.condition(1)}, {'a', block(depth)}});
  if (dice_.chance(40))
    text += removable(" else {\n" + block(depth) + "}");
  return text + "\n";
}

std::string Statements::counted_loop(int depth) {
  const Type type = random_integer(dice_);
  const std::string counter = fresh_name("j");
  const std::string count = dice_.chance(50) ? std::to_string(dice_.between(2, 5))
                                             : "(" + type.name() + ")" + expressions.below("5");
  expressions.scope.values.push_back({counter, type});
  std::string body;
  if (dice_.chance(30))
    body = removable(substitute("if ($c) $j;\n", {{'c', expressions.condition(0)},
                                                  {'j', dice_.one_of({"break", "continue"})}}));
  body += block(depth);
  expressions.scope.values.pop_back();
  // The count is a variable, since the body may change what it was computed from.
  return substitute(dice_.one_of({"for ($T $j = 0, $j_end = $n; $j < $j_end; ++$j) {\n$b}\n",
                                  "for ($T $j = 1, $j_end = $n; $j <= $j_end; $j += 2) {\n$b}\n",
                                  "for ($T $j = $n; $j > 0; --$j) {\n$b}\n"}),
                    {{'T', type.name()}, {'j', counter}, {'n', count}, {'b', body}});
}

std::string Statements::uncounted_loop(int depth) {
  const std::string rest = fresh_name("u");
  const std::string start = expressions.below("60");
  expressions.scope.values.push_back({rest, uint_type});
  const std::string body = block(depth);
  expressions.scope.values.pop_back();
  return substitute(dice_.one_of({"uint $u = $n;\nwhile ($u > 2) {\n$b$u /= 3;\n}\n",
                                  "uint $u = $n;\ndo {\n$b$u &= $u - 1;\n} while ($u);\n"}),
                    {{'u', rest}, {'n', start}, {'b', body}});
}

std::string Statements::multiway_branch(int depth) {
  std::string text = "switch (" + expressions.below("5") + ") {\n";
  for (const char *label : {"case 0", "case 2", "case 3", "default"}) {
    const char *end = dice_.chance(75) ? "break;\n" : "";
    text += removable(label + (": {\n" + block(depth - 1)) + end + "}\n");
  }
  return text + "}\n";
}

std::string Statements::private_array() {
  const Type type = expressions.some_type();
  const std::string name = fresh_name("p");
  const std::string length = std::to_string(dice_.one_of({2, 3, 4, 8, 20}));
  const Expression first = expressions.blend(type, {expressions.any(type, 0), {"k", uint_type}});
  const std::string text =
      substitute("$T $p[$n];\nfor (uint k = 0; k < $n; ++k) $p[k] = $a;\n$p[$i] = $b;\n",
                 {{'T', type.name()},
                  {'p', name},
                  {'n', length},
                  {'a', expressions.storable(first).text},
                  {'i', expressions.below(length)},
                  {'b', expressions.storable(expressions.any(type, 0)).text}});
  const Expression element{name + "[" + expressions.below(length) + "]", type, largest_stored};
  const std::string use = declare(element);
  return choice(text + use, {type.name() + " " + expressions.scope.values.back().text + " = 1;\n"});
}

/// A private variable whose address is taken, by a built-in or by a choice of pointers.
std::string Statements::through_pointer() {
  const Type type = expressions.some_type();
  const char *form = "$T $p[2] = {$a, $b};\n*($c ? &$p[0] : &$p[1]) = $d;\n";
  if (type.is_floating() && dice_.chance(60) && !limits_.is_for_uninitialized_check)
    form = dice_.one_of(
        {"$T $p[2];\n$p[0] = modf($a, &$p[1]);\n", "$T $p[2];\n$p[0] = fract($a, &$p[1]);\n"});
  const auto value = [&] { return expressions.storable(expressions.any(type, 0)).text; };
  const std::string name = fresh_name("p");
  const std::string text = substitute(form, {{'T', type.name()},
                                             {'p', name},
                                             {'a', value()},
                                             {'b', value()},
                                             {'c', expressions.condition(0)},
                                             {'d', value()}});
  const std::string use = declare(expressions.blend(
      type, {{name + "[0]", type, largest_stored + 1}, {name + "[1]", type, largest_stored + 1}}));
  return choice(text + use, {type.name() + " " + expressions.scope.values.back().text + " = 1;\n"});
}

/// Into the middle of another branch, which no structured statement can do.
std::string Statements::jump(int depth) {
  return substitute("if ($c) goto $l;\nif ($d) {\n{\n$a}\n$l: {\n$b}\n}\n",
                    {{'c', expressions.condition(0)},
                     {'d', expressions.condition(0)},
                     {'l', fresh_name("join")},
                     {'a', block(depth - 1)},
                     {'b', block(depth - 1)}});
}

std::string Statements::any(int depth) {
  const std::size_t kind = dice_.between(0, depth > 0 ? 99 : 49);
  if (kind < 30)
    return declare(expressions.any(expressions.some_type(), 2));
  if (kind < 50)
    return assignment();
  if (kind < 63)
    return removable(branch(depth));
  if (kind < 66)
    return removable(jump(depth));
  if (kind < 70)
    return through_pointer();
  if (kind < 83)
    return removable(counted_loop(depth));
  if (kind < 88)
    return removable(uncounted_loop(depth));
  return kind < 93 ? removable(multiway_branch(depth)) : private_array();
}

std::string Statements::local_array(Type type) {
  if (scratch ? scratch == type : dice_.chance(40)) {
    scratch = type;
    return "scratch";
  }
  std::string name = fresh_name("s");
  local_declarations +=
      removable("local " + type.name() + " " + name + "[" + std::to_string(largest_group) + "];\n");
  return name;
}

std::string Statements::exchange(const Expression &value) {
  const Exchange &chosen = dice_.weighted(exchanges, [](const Exchange &) { return true; });
  const Type type = chosen.is_atomic ? uint_type : value.type;
  const bool reuses = scratch == type;
  std::map<char, std::string> texts{
      {'T', type.name()},
      {'s', local_array(type)},
      {'k', std::to_string(dice_.between(1, 5))},
      {'v', expressions.storable(expressions.convert(value, type)).text},
      {'B', "barrier(CLK_LOCAL_MEM_FENCE);\n"}};
  const auto element = [&](const char *form) {
    return Expression{substitute(form, texts), type, largest_stored};
  };
  if (chosen.parts[0]) {
    const Expression both =
        expressions.blend(type, {element(chosen.parts[0]), element(chosen.parts[1])});
    texts['m'] = expressions.storable(both).text;
  }
  const std::string steps =
      substitute((reuses ? "$B" : "") + std::string("$s[L] = $v;\n") + chosen.steps, texts);
  const std::string use = declare(element(chosen.result));
  return choice(steps + use, {type.name() + " " + expressions.scope.values.back().text + " = " +
                              texts['v'] + ";\n"});
}

} // namespace kweld::test
