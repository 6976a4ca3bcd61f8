#include "test/random/generate/library.h"

#include "test/random/choices.h"
#include "test/random/generate/statements.h"

#include <bit>

namespace kweld::test {
namespace {

constexpr std::size_t programs_per_library = 2;
constexpr std::array archetypes{Archetype::map, Archetype::map, Archetype::gatherer,
                                Archetype::any, Archetype::any, Archetype::any,
                                Archetype::any, Archetype::any};

Record random_record(Dice &dice, const Limits &limits, const char *name, bool has_floats) {
  Record record{name};
  for (std::size_t count = dice.between(2, 4); count > 0; --count) {
    Type field = has_floats && dice.chance(30) ? float_type : random_integer(dice);
    field.lanes = dice.chance(15) && field.bytes < 8 && !limits.is_for_uninitialized_check ? 2 : 1;
    record.fields.push_back(field);
  }
  return record;
}

Theme random_theme(Dice &dice, const Limits &limits) {
  Theme theme{limits};
  theme.element = dice.one_of<Element>(
      {{uint_type}, {float_type}, random_element(dice, limits), random_element(dice, limits)});
  theme.dimensions = dice.one_of({1, 1, 1, 1, 1, 2, 2, 3});
  theme.pattern =
      &dice.weighted(patterns(), [](const Pattern &each) { return each.is(Pattern::injective); });
  theme.pattern_share = dice.one_of({0, 20, 50, 100});
  theme.oddity = dice.one_of({5, 15, 15, 35});
  theme.k = dice.between(2, 4);
  theme.group_share = theme.pattern->is(Pattern::asks_group) ? 65 : dice.one_of({0, 0, 15, 40});
  theme.required_group = dice.one_of({4, 8, 16});
  theme.record = random_record(dice, limits, "Item", false);
  theme.parameters = random_record(dice, limits, "Parameters", true);
  return theme;
}

/// Only -cl-mad-enable leaves any bits open. Where a driver takes that freedom, kweld refuses.
std::string random_options(Dice &dice) {
  std::string options = "-w -DSALT=" + std::to_string(dice.between(1, 999)) + "U";
  for (const char *option :
       {"-cl-std=CL1.2", "-cl-mad-enable", "-cl-kernel-arg-info", "-cl-single-precision-constant",
        "-cl-fp32-correctly-rounded-divide-sqrt"})
    if (dice.chance(8))
      options += std::string(" ") + option;
  return options;
}

std::string add_table(Dice &dice, const Limits &limits, Scope &scope) {
  const Table table{"table" + std::to_string(scope.tables.size()),
                    random_type(dice, limits).with_lanes(1), dice.between(2, 9)};
  std::string text = "constant " + table.type.name() + " " + table.name + "[] = {";
  for (std::size_t i = 0; i < table.length; ++i)
    text += (i == 0 ? "" : ", ") + Expressions(dice, limits, scope).literal(table.type).text;
  scope.tables.push_back(table);
  return removable(text + "};\n");
}

std::string add_function(Dice &dice, const Limits &limits, Scope &scope) {
  const Function function{"helper" + std::to_string(scope.functions.size()),
                          random_type(dice, limits),
                          {random_type(dice, limits), random_type(dice, limits)}};
  Statements statements(dice, limits, scope);
  Expressions &expressions = statements.expressions;
  expressions.scope.values.push_back({"x", function.parameters[0], largest_stored, true});
  expressions.scope.values.push_back({"y", function.parameters[1], largest_stored, true});
  const std::string body = statements.any(1);
  const Expression result = expressions.blend(
      function.result, {expressions.scope.values.back(), expressions.any(function.result, 1)});
  scope.functions.push_back(function);
  return removable(substitute("$s$R $f($X x, $Y y) {\n$breturn $r;\n}\n",
                              {{'s', dice.one_of({"", "static ", "__attribute__((noinline)) "})},
                               {'R', function.result.name()},
                               {'f', function.name},
                               {'X', function.parameters[0].name()},
                               {'Y', function.parameters[1].name()},
                               {'b', body},
                               {'r', expressions.storable(result).text}}));
}

void add_program(Dice &dice, Library &library) {
  const Theme &theme = library.theme;
  Source source{random_options(dice)};
  if (dice.chance(10))
    source.prelude = removable("#pragma OPENCL FP_CONTRACT OFF\n");
  source.prelude += removable(theme.record.definition()) + removable(theme.parameters.definition());
  Scope scope{{{"SALT", uint_type}}};
  for (const auto add : {add_table, add_function, add_table, add_function})
    if (dice.chance(60))
      source.prelude += add(dice, theme.limits, scope);

  for (std::size_t i = 0; i < archetypes.size(); ++i) {
    Kernel kernel = generate_kernel(dice, theme, archetypes[i], scope, "k" + std::to_string(i));
    kernel.source = library.sources.size();
    source.kernels[kernel.name] = std::move(kernel.text);
    library.kernels.push_back(std::move(kernel));
  }
  library.sources.push_back(std::move(source));
}

Kernel transfer(Dice &dice, const Theme &theme, Command::Kind kind) {
  Element element{theme.element.type.with_lanes(std::bit_floor(theme.element.type.lanes))};
  if (dice.chance(25))
    element = {random_integer(dice)};
  const Pattern &own = patterns().front();
  Kernel kernel{.kind = kind, .pointers = {{Pointer::Role::output, element, &own}}};
  if (kind == Command::Kind::copy)
    kernel.pointers.push_back({Pointer::Role::input, element, &own});
  return kernel;
}

} // namespace

Library generate_library(std::uint64_t seed, const Limits &limits) {
  Dice dice(~(seed / seeds_per_library));
  Library library{random_theme(dice, limits)};
  for (std::size_t i = 0; i < programs_per_library; ++i)
    add_program(dice, library);
  if (!limits.is_for_uninitialized_check)
    for (const Command::Kind kind : {Command::Kind::fill, Command::Kind::copy})
      library.kernels.push_back(transfer(dice, library.theme, kind));
  return library;
}

} // namespace kweld::test
