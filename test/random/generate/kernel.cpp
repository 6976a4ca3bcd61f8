#include "test/random/generate/kernel.h"

#include "test/random/choices.h"
#include "test/random/generate/accesses.h"

#include <algorithm>
#include <cctype>

namespace kweld::test {
namespace {

using Form = Element::Form;
using Role = Pointer::Role;

/// So that any element's number fits a `short`, and 24 bits after any stride.
constexpr std::size_t largest_reach = 32'000;

bool mentions(const std::string &text, const std::string &name) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(text[at]) || text[at] == '_');
  };
  for (auto at = text.find(name); at != std::string::npos; at = text.find(name, at + 1))
    if (!is_letter(at - 1) && !is_letter(at + name.size()))
      return true;
  return false;
}

class KernelWriter {
public:
  KernelWriter(Dice &dice, const Theme &theme, Archetype archetype, Scope scope)
      : dice_(dice), theme_(theme), archetype_(archetype),
        statements_(dice, theme.limits, std::move(scope)), expressions_(statements_.expressions) {}

  Kernel write(const std::string &name) {
    choose_traversal();
    choose_pointers();
    add_scalars();
    const bool is_line = kernel_.traversal->dimensions == 1;
    Accesses accesses(dice_, theme_, kernel_, statements_,
                      {{'I', index_.name()},
                       {'i', "i"},
                       {'x', is_line ? "(i % w)" : "x"},
                       {'r', is_line ? "(i / w)" : "row"}});
    std::string code = draft(accesses);
    code += prologue();
    code += traversal(accesses);
    const std::string parameters = list_parameters(code, accesses);
    const std::string required = " __attribute__((reqd_work_group_size(" +
                                 std::to_string(theme_.required_group) + ", 1, 1)))";
    kernel_.name = name;
    kernel_.has_barrier = mentions(code, "barrier");
    kernel_.text = "kernel void " + name + "(" + parameters + ")" +
                   (kernel_.requires_group ? removable(required) : "") + " {\n" +
                   statements_.local_declarations + group_variables() + code + "}\n";
    return std::move(kernel_);
  }

private:
  [[nodiscard]] bool is_converged() const { return kernel_.traversal->is(Traversal::converged); }

  [[nodiscard]] bool is_free() const { return archetype_ == Archetype::any; }
  bool is_odd() { return is_free() && dice_.chance(theme_.oddity); }

  void choose_traversal() {
    kernel_.uses_groups = is_free() && dice_.chance(theme_.group_share);
    const std::size_t dimensions = is_odd() ? dice_.one_of({1, 1, 2, 3}) : theme_.dimensions;
    const unsigned unwanted =
        (kernel_.uses_groups ? 0 : Traversal::grouped) | (is_free() ? 0 : Traversal::repeated);
    kernel_.traversal = &random_traversal(dice_, dimensions, unwanted);
    kernel_.requires_group = kernel_.uses_groups && dice_.chance(10);
    kernel_.is_restricted = dice_.chance(20);
    kernel_.k = dice_.chance(70) ? theme_.k : dice_.between(2, 4);
    index_ = random_integer(dice_);
    if (index_.bytes < 4 && dice_.chance(index_.bytes == 1 ? 80 : 30))
      index_.bytes = 8;
    // With 32 unsigned bits, a negative stride wraps back only if it has 32 bits too.
    count_ = {dice_.one_of({int_type, int_type, uint_type}).kind,
              index_.bytes == 8 && dice_.chance(40) ? 8U : 4U};
    kernel_.max_reach = std::min(index_.largest(), largest_reach);
  }

  [[nodiscard]] bool suits(const Pattern &pattern, Role role) const {
    const bool is_aligned = is_converged() && kernel_.traversal->dimensions == 1;
    if ((pattern.is(Pattern::asks_group) && !kernel_.uses_groups) ||
        (pattern.is(Pattern::aligned) && !is_aligned))
      return false;
    if (role == Role::atomic)
      return pattern.is(Pattern::contended);
    return role < Role::output || pattern.is(Pattern::injective) || pattern.is(Pattern::for_group);
  }

  const Pattern &choose_pattern(Role role) {
    const auto is_read_only = [](const Pointer &each) { return !each.writes(); };
    if (archetype_ == Archetype::gatherer && role < Role::output &&
        std::ranges::none_of(kernel_.pointers, is_read_only))
      return dice_.weighted(patterns(), [&](const Pattern &each) {
        return suits(each, role) && !each.is(Pattern::injective);
      });
    const Pattern &usual =
        is_free() && dice_.chance(theme_.pattern_share) ? *theme_.pattern : patterns().front();
    if (suits(usual, role) && !is_odd())
      return usual;
    return dice_.weighted(patterns(), [&](const Pattern &each) { return suits(each, role); });
  }

  void add_pointer(Role role) {
    const Pattern *pattern = &choose_pattern(role);
    Element element = is_odd() ? random_element(dice_, theme_.limits) : theme_.element;
    if (role == Role::atomic)
      element = {dice_.one_of({int_type, uint_type})};
    kernel_.pointers.push_back({role, element, pattern, dice_.among(pattern->forms),
                                dice_.chance(70) ? theme_.k : dice_.between(2, 4)});
  }

  void choose_pointers() {
    for (int count = dice_.chance(15) ? 2 : 1; count > 0; --count)
      add_pointer(is_free() && dice_.chance(6) ? Role::atomic
                  : dice_.chance(15)           ? Role::update
                                               : Role::output);
    for (int count = is_free() && dice_.chance(10) ? 0 : dice_.one_of({1, 1, 1, 1, 2, 2, 2, 3});
         count > 0; --count)
      add_pointer(dice_.chance(5) ? Role::constant_input : Role::input);
  }

  void add_scalars() {
    std::vector<Expression> &values = expressions_.scope.values;
    data_ = random_type(dice_, theme_.limits);
    values.push_back({"c", uint_type});
    values.push_back({"d", data_});
    if (dice_.chance(25))
      for (std::size_t i = 0; i < theme_.parameters.fields.size(); ++i)
        values.push_back({"given.f" + std::to_string(i), theme_.parameters.fields[i]});
    const auto add_query = [&](const char *query) {
      const std::string dimension = std::to_string(dice_.chance(70) ? 0 : dice_.between(1, 2));
      values.push_back({"((uint)" + substitute(query, {{'d', dimension}}) + ")", uint_type});
    };
    if (dice_.chance(25))
      add_query(dice_.one_of(
          {"get_global_size($d)", "get_global_offset($d)", "get_global_id($d)", "get_work_dim()"}));
    if (kernel_.uses_groups)
      add_query(dice_.one_of(
          {"get_group_id($d)", "get_local_id($d)", "get_local_size($d)", "get_num_groups($d)"}));
  }

  [[nodiscard]] std::string group_variables() const {
    constexpr std::array definitions{
        "const size_t L = get_local_id(0), G = get_local_size(0);\n",
        "const size_t L = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * "
        "get_local_size(0) + get_local_id(0);\n"
        "const size_t G = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"};
    return kernel_.uses_groups ? removable(definitions[kernel_.traversal->dimensions == 1 ? 0 : 1])
                               : "";
  }

  /// Takes note of the newest variable, so that the results depend on it.
  std::string kept(std::string statement) {
    results_.push_back(expressions_.scope.values.back());
    return statement;
  }

  std::string traversal(Accesses &accesses) {
    return substitute(
        kernel_.traversal->form,
        {{'I', index_.name()}, {'k', std::to_string(kernel_.k)}, {'b', body(accesses)}});
  }

  /// An earlier pass over the same elements, whose results the last one overwrites or updates.
  std::string draft(Accesses &accesses) {
    // Two different atomic operations need not commute, and a barrier must not follow a return.
    if (!kernel_.traversal->is(Traversal::repeated) ||
        std::ranges::count(kernel_.pointers, Role::atomic, &Pointer::role) != 0 ||
        !dice_.chance(kernel_.uses_groups ? 50 : 10))
      return "";
    const std::size_t outer = expressions_.scope.values.size();
    const std::string text = "{\n" + traversal(accesses) + "}\n";
    expressions_.scope.values.resize(outer);
    results_.clear();
    return removable(text);
  }

  /// Before the traversal every item is still there, even those that have no element.
  std::string prologue() {
    if (!kernel_.uses_groups || is_converged() || dice_.chance(40))
      return "";
    const Type type = expressions_.some_type();
    return kept(statements_.exchange(
        expressions_.blend(type, {expressions_.any(type, 0), {"((uint)L)", uint_type}})));
  }

  std::string computation() {
    std::string text;
    for (int count = dice_.one_of({0, 0, 0, 0, 1, 1, 1, 2, 3}); count > 0; --count) {
      const std::size_t known = expressions_.scope.values.size();
      text += statements_.any(is_free() ? 2 : 0);
      if (expressions_.scope.values.size() > known)
        results_.push_back(expressions_.scope.values.back());
    }
    if (kernel_.uses_groups && is_converged())
      for (int count = dice_.one_of({0, 0, 1, 1, 1, 2}); count > 0; --count)
        text += kept(statements_.exchange(expressions_.some_value()));
    return text;
  }

  std::string body(Accesses &accesses) {
    expressions_.scope.values.push_back({"i", index_});
    std::string text;
    for (std::size_t i = 0; i < kernel_.pointers.size(); ++i)
      if (!kernel_.pointers[i].writes())
        text += kept(accesses.load(i));
    text += computation();
    if (dice_.chance(6))
      text += removable("if (" + expressions_.condition(0) + ") " +
                        (kernel_.traversal->is(Traversal::repeated) ? "continue;\n" : "return;\n"));
    for (std::size_t i = 0; i < kernel_.pointers.size() && kernel_.pointers[i].writes(); ++i) {
      std::vector<Expression> parts = results_;
      parts.push_back(
          expressions_.any(kernel_.pointers[i].element.type, dice_.one_of({0, 1, 1, 2})));
      if (results_.empty())
        parts.push_back({"i", index_});
      text += accesses.store(i, parts);
    }
    return text;
  }

  /// Of the scalars, only those that the code or one of its simplifications uses.
  std::string list_parameters(const std::string &code, const Accesses &accesses) {
    using Kind = Parameter::Kind;
    std::string text;
    const auto add = [&](const Parameter &parameter, const std::string &declaration) {
      kernel_.parameters.push_back(parameter);
      text += (text.empty() ? "" : ", ") + declaration;
    };
    const auto add_used = [&](const Parameter &parameter, const std::string &name) {
      if (mentions(code, name))
        add(parameter, parameter.type.name() + " " + name);
    };
    const Type offset{Type::Kind::signed_integer, count_.bytes};
    for (std::size_t i = 0; i < kernel_.pointers.size(); ++i) {
      add({Kind::pointer, {}, i}, accesses.declaration(i));
      add_used({Kind::stride, offset, i}, "a" + std::to_string(i) + "_stride");
      add_used({Kind::base, offset, i}, "a" + std::to_string(i) + "_base");
    }
    for (const auto &[kind, name] : {std::pair{Kind::n, "n"},
                                     {Kind::w, "w"},
                                     {Kind::h, "h"},
                                     {Kind::rows, "rows"},
                                     {Kind::m, "m"}})
      add_used({kind, count_}, name);
    add_used({Kind::data, uint_type}, "c");
    add_used({Kind::data, data_}, "d");
    if (mentions(code, "given"))
      add({Kind::record}, theme_.parameters.name + " given");
    if (const auto &type = statements_.scratch)
      add({Kind::scratch, *type}, "local " + type->name() + " *scratch");
    return text;
  }

  Dice &dice_;
  const Theme &theme_;
  Archetype archetype_;
  Statements statements_;
  Expressions &expressions_;
  Kernel kernel_;
  /// The types of `i`, of the sizes, and of the argument `d`.
  Type index_, count_, data_;
  std::vector<Expression> results_;
};

} // namespace

Content Element::content() const {
  if (form == Form::half)
    return Content::halves;
  if (!type.is_floating())
    return Content::bits;
  return type.bytes == 8 ? Content::doubles : Content::floats;
}

std::size_t Theme::size_of(Element of) const {
  if (of.form == Form::record)
    return record.size();
  return (of.form == Form::half ? 2 : of.type.bytes) * of.type.lanes;
}

std::size_t Theme::alignment_of(Element of) const {
  if (of.form == Form::record)
    return record.alignment();
  return size_of(of) / (of.form == Form::packed || of.form == Form::half ? of.type.lanes : 1);
}

bool Kernel::may_alias(const Pointer &written, const Pointer &read) const {
  // PoCL 7.1 repeats a load after a barrier, even past a store through another argument.
  return kind == Command::Kind::kernel && !is_restricted && !has_barrier &&
         read.role == Role::input && written.role != Role::atomic &&
         written.pattern->is(Pattern::injective) && written.element == read.element &&
         written.pattern == read.pattern && written.form == read.form && written.k == read.k;
}

Element random_element(Dice &dice, const Limits &limits) {
  const Type type = random_type(dice, limits);
  if (dice.chance(8))
    return {uint_type, Form::record};
  if (type.with_lanes(1) == float_type && dice.chance(12))
    return {type, Form::half};
  // The fourth lane of a vector of three has no certain value.
  if (type.lanes == 3 || (type.lanes > 1 && dice.chance(30)))
    return {type, Form::packed};
  return {type, type.is_floating() && dice.chance(10) ? Form::punned : Form::plain};
}

Kernel generate_kernel(Dice &dice, const Theme &theme, Archetype archetype, Scope scope,
                       const std::string &name) {
  return KernelWriter(dice, theme, archetype, std::move(scope)).write(name);
}

} // namespace kweld::test
