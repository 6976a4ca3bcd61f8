#include "runtime/frontends/c_api/formula_text.h"

namespace kweld::c_api {
namespace {

/// Formulas share their parts, so without names their text could grow exponentially.
constexpr std::size_t longest_unnamed_part = 160;

std::string subscript(const std::string &name, std::size_t index) {
  return name + "[" + std::to_string(index) + "]";
}

/// Every formula that has a value is at least this.
bool is_least_number(const FormulaNode &node) {
  return node.op == FormulaOp::constant && node.number == undefined_number + 1;
}

/// The name of a function, or an operator.
std::string symbol_of(FormulaOp op) {
  static const std::map<FormulaOp, const char *> symbols{
      {FormulaOp::add, "+"},           {FormulaOp::subtract, "-"},
      {FormulaOp::multiply, "*"},      {FormulaOp::divide, "/"},
      {FormulaOp::remainder, "%"},     {FormulaOp::minimum, "min"},
      {FormulaOp::maximum, "max"},     {FormulaOp::bit_and, "&"},
      {FormulaOp::bit_or, "|"},        {FormulaOp::bit_xor, "^"},
      {FormulaOp::equal, "=="},        {FormulaOp::less_equal, "<="},
      {FormulaOp::wrap_signed, "int"}, {FormulaOp::wrap_unsigned, "uint"}};
  return symbols.at(op);
}

} // namespace

FormulaText::FormulaText(const Request &request, std::span<const FormulaNode> formulas)
    : request_(request), formulas_(formulas), memories_(request.memories.size()),
      texts_(formulas.size()) {
  for (std::size_t i = 0; i < request.launches.size(); ++i)
    name_fields(request.launches[i], subscript("launch", i));
}

void FormulaText::name_fields(const LaunchShape &launch, const std::string &name) {
  for (const auto &[start, part] : {std::pair{std::optional(launch.global_at), ".global"},
                                    {launch.offset_at, ".offset"},
                                    {launch.local_at, ".local"}})
    for (std::uint32_t d = 0; start && d < launch.dimensions; ++d)
      fields_[*start + 8 * d] = {subscript(name + part, d), 8};

  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const ArgumentShape &shape = launch.arguments[i];
    const std::string argument = subscript(name + ".argument", i);
    if (shape.kind == ArgumentKind::pointer)
      name_pointer(shape.pointer, argument);
    else if (shape.kind == ArgumentKind::local)
      fields_[shape.value.position] = {argument + ".size", 8};
    else if (shape.kind == ArgumentKind::value)
      fields_[shape.value.position] = {argument, shape.value.size, true};
    for (const EmbeddedShape &inner : shape.embedded)
      name_pointer(inner.pointer, subscript(argument + ".pointer", inner.position));
  }
}

void FormulaText::name_pointer(const PointerShape &pointer, const std::string &name) {
  if (pointer.offset_at)
    fields_[*pointer.offset_at] = {name + ".offset", 8};
  if (!memories_[pointer.memory].empty())
    return;
  memories_[pointer.memory] = name + ".memory";
  fields_[request_.memories[pointer.memory].size_at] = {name + ".memory.size", 8};
}

std::string FormulaText::bytes_at(std::uint32_t position, std::uint32_t size, bool load) const {
  const auto &[start, field] = *std::prev(fields_.upper_bound(position));
  std::string text = field.name;
  if (position != start || size != field.size)
    text += ".bytes[" + std::to_string(position - start) + ":" +
            std::to_string(position - start + size) + "]";
  if (load && (field.is_argument || size != field.size))
    return "int" + std::to_string(8 * size) + "(" + text + ")";
  return text;
}

std::string FormulaText::spell(const FormulaNode &node) {
  if (node.op == FormulaOp::constant)
    return std::to_string(node.number);
  if (node.op == FormulaOp::load)
    return bytes_at(node.left, node.right, true);
  if (node.op == FormulaOp::less_equal && is_least_number(formulas_[node.left]))
    return std::string("defined(").append(of(node.right)) + ")";
  const std::string symbol = symbol_of(node.op);
  const bool is_operator = symbol.size() <= 2;
  const std::string left = is_operator ? operand(node.left) : of(node.left);
  if (operand_count(node.op) == 1)
    return symbol + std::to_string(node.number) + "(" + left + ")";
  if (is_operator)
    return "(" + left + " " + symbol + " " + operand(node.right) + ")";
  return symbol + "(" + left + ", " + of(node.right) + ")";
}

const std::string &FormulaText::operand(Formula formula) {
  std::string &text = texts_[formula];
  if (!text.empty())
    return text;
  text = spell(formulas_[formula]);
  if (text.size() > longest_unnamed_part) {
    const std::string name = std::string("t").append(std::to_string(definitions_.size()));
    definitions_.push_back(name + " = " + of(formula));
    text = name;
  }
  return text;
}

std::string FormulaText::of(Formula formula) {
  const std::string &text = operand(formula);
  return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
}

std::string FormulaText::of(const ArgumentSource &source) {
  if (source.kind == SourceKind::memory)
    return memories_[source.index];
  return source.kind == SourceKind::bytes ? bytes_at(source.index, source.size, false)
                                          : of(source.index);
}

} // namespace kweld::c_api
