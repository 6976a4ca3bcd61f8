#include "test/random/generate/accesses.h"

#include "test/random/choices.h"

namespace kweld::test {
namespace {

using Form = Element::Form;
using Role = Pointer::Role;

std::string name_of(std::size_t pointer) { return "a" + std::to_string(pointer); }

std::string lanes_of(Type type) { return type.lanes == 1 ? "" : std::to_string(type.lanes); }

std::string space_of(const Pointer &pointer) {
  if (pointer.role == Role::constant_input)
    return "constant ";
  return pointer.writes() ? "global " : "global const ";
}

} // namespace

std::string Accesses::declaration(std::size_t pointer) const {
  const auto &[type, form] = kernel_.pointers[pointer].element;
  const std::array pointees{type.name(), type.with_lanes(1).name(), type.as_unsigned().name(),
                            std::string("half"), theme_.record.name};
  return space_of(kernel_.pointers[pointer]) + pointees.at(static_cast<std::size_t>(form)) +
         (kernel_.is_restricted ? " *restrict " : " *") + name_of(pointer);
}

std::string Accesses::index(std::size_t pointer) {
  const Pointer &used = kernel_.pointers[pointer];
  std::map<char, std::string> texts = indices_;
  texts['k'] = std::to_string(used.k);
  texts['s'] = name_of(pointer) + "_stride";
  texts['b'] = name_of(pointer) + "_base";
  texts['g'] = expressions_.below("n");
  // A 32-bit unsigned number would not wrap back if it met a negative stride of 64 bits.
  if (dice_.chance(14) && std::string_view(used.form).find("$s") == std::string_view::npos)
    texts['i'] = respell_element(dice_, texts);
  return substitute(used.form, texts);
}

std::string Accesses::for_each_tap(std::size_t pointer, const std::string &body) {
  const Pointer &used = kernel_.pointers[pointer];
  if (used.pattern->taps == Pattern::Taps::one)
    return body;
  if (used.pattern->taps == Pattern::Taps::m)
    return "for (int t = 0; t < m; ++t) {\n" + body + "}\n";
  if (dice_.chance(40))
    return substitute("$ufor (int t = 0; t < $k; ++t) {\n$b}\n",
                      {{'u', dice_.one_of({"", "_Pragma(\"unroll\") "})},
                       {'k', std::to_string(used.k)},
                       {'b', body}});
  std::string text;
  for (std::size_t tap = 0; tap < used.k; ++tap)
    text += removable("{\nconst int t = " + std::to_string(tap) + ";\n" + body + "}\n");
  return text;
}

Expression Accesses::read_unaligned(std::size_t pointer, const std::string &index) {
  const Pointer &used = kernel_.pointers[pointer];
  const Type type = used.element.type;
  const std::size_t size = theme_.size_of(used.element);
  const std::map<char, std::string> texts{{'a', name_of(pointer)},
                                          {'i', index},
                                          {'S', space_of(used)},
                                          {'n', std::to_string(size)},
                                          {'o', std::to_string(dice_.between(0, 2 * size - 1))}};
  if (used.element == Element{type.with_lanes(1)} && dice_.chance(60))
    return expressions_.blend(type,
                              {{substitute("vload2(0, $a + $i).s0", texts), type, largest_stored},
                               {substitute("vload2(0, $a + $i).s1", texts), type, largest_stored}});
  return {substitute("(($Suchar *)$a)[(size_t)$i * $n + $o]", texts),
          {Type::Kind::unsigned_integer, 1}};
}

Expression Accesses::read(std::size_t pointer, const std::string &index) {
  const auto &[type, form] = kernel_.pointers[pointer].element;
  const std::map<char, std::string> texts{
      {'a', name_of(pointer)}, {'i', index}, {'n', lanes_of(type)}, {'T', type.name()}};
  if (form == Form::record) {
    std::vector<Expression> fields;
    for (std::size_t i = 0; i < theme_.record.fields.size(); ++i)
      if (i == 0 || dice_.chance(70))
        fields.push_back(
            {substitute("$a[$i].f", texts) + std::to_string(i), theme_.record.fields[i]});
    return expressions_.blend(uint_type, fields);
  }
  const std::array forms{dice_.chance(90) ? "$a[$i]" : "(*($a + ($i)))", "vload$n($i, $a)",
                         "as_$T($a[$i])", "vload_half$n($i, $a)"};
  return {substitute(forms.at(static_cast<std::size_t>(form)), texts), type, largest_stored};
}

std::string Accesses::load(std::size_t pointer) {
  const Pattern &pattern = *kernel_.pointers[pointer].pattern;
  const std::string at = index(pointer);
  Expression value =
      pattern.is(Pattern::unaligned) ? read_unaligned(pointer, at) : read(pointer, at);
  const Expression constant = expressions_.literal(value.type);
  if (pattern.taps == Pattern::Taps::one) {
    if (dice_.chance(6))
      value.text =
          "(" + expressions_.condition(0) + " ? " + value.text + " : " + constant.text + ")";
    value.text = choice(value.text, {constant.text});
    return statements_.declare(value);
  }
  const std::string start = statements_.declare(constant);
  const Expression total = expressions_.scope.values.back();
  const Expression next = expressions_.storable(expressions_.blend(total.type, {total, value}));
  return start + removable(for_each_tap(pointer, total.text + " = " + next.text + ";\n"));
}

std::string Accesses::write(std::size_t pointer, const std::string &index,
                            std::vector<Expression> parts) {
  const Pointer &used = kernel_.pointers[pointer];
  const auto &[type, form] = used.element;
  if (used.role == Role::update)
    parts.push_back(read(pointer, index));
  const auto value = [&](Type of) {
    return expressions_.storable(expressions_.blend(of, parts)).text;
  };
  std::map<char, std::string> texts{{'a', name_of(pointer)},   {'i', index},
                                    {'n', lanes_of(type)},     {'U', type.as_unsigned().name()},
                                    {'R', theme_.record.name}, {'v', value(type)}};
  // Only the result of one commutative operation is certain, and not what each call returns.
  if (used.role == Role::atomic)
    return substitute(std::string("atomic_") +
                          dice_.one_of({"add", "add", "sub", "xor", "min", "max", "or"}) +
                          "(&$a[$i], $v);\n",
                      texts);
  constexpr std::array forms{"$a[$i] = $v;\n", "vstore$n($v, $i, $a);\n", "$a[$i] = as_$U($v);\n",
                             "vstore_half$n($v, $i, $a);\n"};
  if (form != Form::record)
    return substitute(forms.at(static_cast<std::size_t>(form)), texts);

  const bool is_whole = !theme_.record.has_padding() && dice_.chance(60);
  std::string text = is_whole ? "{\n$R whole;\n" : "";
  for (std::size_t i = 0; i < theme_.record.fields.size(); ++i)
    if (is_whole || i == 0 || dice_.chance(85))
      text += (is_whole ? "whole.f" : "$a[$i].f") + std::to_string(i) + " = " +
              value(theme_.record.fields[i]) + ";\n";
  return substitute(text + (is_whole ? "$a[$i] = whole;\n}\n" : ""), texts);
}

std::string Accesses::store(std::size_t pointer, const std::vector<Expression> &parts) {
  const Pointer &used = kernel_.pointers[pointer];
  std::vector<Expression> own = parts;
  if (used.pattern->taps != Pattern::Taps::one)
    own.push_back({"t", int_type});
  std::string text = write(pointer, index(pointer), own);
  if (used.role != Role::atomic && dice_.chance(8)) {
    const std::string at = index(pointer);
    const std::string again =
        write(pointer, at, {read(pointer, at), expressions_.any(uint_type, 1)});
    text += removable(
        dice_.chance(50) ? again : "if (" + expressions_.condition(0) + ") {\n" + again + "}\n");
  }
  text = for_each_tap(pointer, text);
  if (dice_.chance(10))
    text = choice("if (" + expressions_.condition(1) + ") {\n" + text + "}\n", {text});
  return removable(used.pattern->is(Pattern::for_group) ? "if (L == 0) {\n" + text + "}\n" : text);
}

} // namespace kweld::test
