// Simulations: a few kernels over fields on one grid, repeated for some steps.
#include "test/random/generate/generate.h"

#include "test/random/generate/expressions.h"
#include "test/random/generate/step_grid.h"

#include <algorithm>

namespace kweld::test {
namespace {

constexpr std::size_t most_commands = 24;
/// How a coordinate `$c` that may lie outside `$n` is brought back.
constexpr std::array edge_rules{"clamp($c, 0, $n - 1)",
                                "($c < 0 ? 0 : $c >= $n ? $n - 1 : $c)",
                                "(($c + $n) % $n)",
                                "($c < 0 ? $c + $n : $c >= $n ? $c - $n : $c)",
                                "($c < 0 ? -$c : $c >= $n ? 2 * $n - 2 - $c : $c)",
                                "(($c % $n + $n) % $n)",
                                "min((int)abs($c), $n - 1)"};

enum class Edge : std::uint8_t { ruled, ghosts, skipped, copied, zero };
struct Field {
  Type type;
  /// The ghost cells on each side.
  std::size_t pad = 0;
};

struct StepKernel {
  std::string name;
  Items items;
  /// Its fields. After those it takes the sums, the sizes, a place and the step's number.
  std::vector<std::size_t> fields;
};

class Simulation {
public:
  Simulation(std::uint64_t seed, const Limits &limits)
      : dice_(seed), limits_(limits), grid_{dice_.one_of<std::size_t>({1, 2, 2, 2, 2, 3})},
        rule_(dice_.among(edge_rules)), is_flat_(dice_.chance(25)), swaps_(dice_.chance(60)),
        loops_over_planes_(dice_.chance(30)) {
    for (std::size_t count = dice_.between(2, 4); count > 0; --count)
      fields_.push_back(
          {dice_.one_of({float_type, float_type, uint_type, random_type(dice_, limits)}),
           dice_.one_of<std::size_t>({0, 0, 0, 2})});
    for (Field &field : fields_)
      field.type.lanes =
          std::min<std::size_t>(field.type.lanes, limits.is_for_uninitialized_check ? 1 : 2);
    fields_[1] = fields_[0];
    if (dice_.chance(30))
      dice_.chance(50) ? add_staged_stencil(1, 0) : add_looping_stencil(1, 0);
    else
      add_stencil(1, 0);
    const bool only_tiles = dice_.chance(70);
    for (std::size_t count = dice_.between(swaps_ ? 0 : 1, 3); count > 0; --count)
      add_any(dice_.between(0, only_tiles ? 10 : 13));
    if (!swaps_)
      add_stencil(0, 1);
    steps_ = dice_.between(3, most_commands / kernels_.size() + 1);
  }

  Loop take() {
    Loop loop{{source_}};
    const std::size_t side = std::array{300, 40, 14}[grid_.dimensions - 1];
    Triple size{1, 1, 1};
    while (loop.sequences.size() < limits_.sequences) {
      for (std::size_t d = 0; d < grid_.dimensions; ++d)
        if (loop.sequences.empty() || dice_.chance(50))
          size[d] = dice_.between(dice_.chance(85) ? side * 2 / 3 : 3, side);
      loop.sequences.push_back(sequence_for(size));
    }
    return loop;
  }

private:
  std::size_t any_field() { return dice_.between(0, fields_.size() - 1); }
  std::size_t other_field(std::size_t than) {
    return (than + dice_.between(1, fields_.size() - 1)) % fields_.size();
  }

  [[nodiscard]] std::string cell(const char *pointer, std::size_t field,
                                 const std::array<std::string, 3> &at) const {
    const std::string pad = std::to_string(fields_[field].pad);
    std::string index = "0";
    for (std::size_t d = grid_.dimensions; d-- > 0;)
      index = substitute("($i) * ($n + 2 * $p) + $c + $p",
                         {{'i', index}, {'n', extents[d]}, {'p', pad}, {'c', at[d]}});
    return std::string(pointer) + "[" + index + "]";
  }

  [[nodiscard]] std::string own_cell(const char *pointer, std::size_t field) const {
    return cell(pointer, field, {"x", "y", "z"});
  }

  std::string mixed(Type type, std::vector<Expression> parts) {
    Expressions expressions(dice_, limits_, {parts});
    if (dice_.chance(30))
      parts.push_back(expressions.any(type, 1));
    return expressions.storable(expressions.blend(type, parts)).text;
  }

  Items items_for_grid() {
    if (dice_.chance(is_flat_ ? 90 : 10))
      return Items::flat;
    if (grid_.dimensions == 3 && loops_over_planes_)
      return Items::planes;
    return dice_.one_of(
        {Items::exact, Items::exact, Items::padded, Items::from_groups, Items::transposed});
  }

  void add_kernel(Items items, const std::vector<std::size_t> &fields, const std::string &body) {
    const std::string name = "k" + std::to_string(kernels_.size());
    std::string text = "kernel void " + name + "(";
    for (std::size_t i = 0; i < fields.size(); ++i)
      text += "global " + fields_[fields[i]].type.name() + (i == 0 ? " *out, " : " *in, ");
    source_.kernels[name] = text +
                            "global uint *sums, int w, int h, int d, int at, uint time) {\n" +
                            grid_.find_coordinates(items) + body + "}\n";
    kernels_.push_back({name, items, fields});
  }

  /// Only `in` is read at other cells than the item's own, so there is no race.
  void add_stencil(std::size_t out, std::size_t in) {
    const std::size_t radius = dice_.one_of({1, 1, 2});
    const Edge edge = fields_[in].pad != 0
                          ? Edge::ghosts
                          : dice_.one_of({Edge::ruled, Edge::ruled, Edge::ruled, Edge::skipped,
                                          Edge::copied, Edge::zero});
    std::vector<Expression> taps;
    for (std::size_t count = dice_.between(2, 5); count > 0; --count) {
      std::array<std::string, 3> at{"x", "y", "z"};
      for (std::size_t d = 0; d < grid_.dimensions; ++d)
        if (dice_.chance(60)) {
          at[d] = "(" + at[d] + dice_.one_of({" - ", " + "}) +
                  std::to_string(dice_.between(1, radius)) + ")";
          if (edge == Edge::ruled)
            at[d] = substitute(rule_, {{'c', at[d]}, {'n', extents[d]}});
        }
      const std::string tap = cell("in", in, at);
      taps.push_back({edge == Edge::zero ? "(" + grid_.is_inside(at, 0) + " ? " + tap + " : (" +
                                               fields_[in].type.name() + ")0)"
                                         : tap,
                      fields_[in].type, largest_stored});
    }
    if (dice_.chance(40))
      taps.push_back({own_cell("out", out), fields_[out].type, largest_stored});
    const char *form = edge == Edge::skipped  ? "if ($t) $o = $v;\n"
                       : edge == Edge::copied ? "$o = $t ? $v : $e;\n"
                                              : "$o = $v;\n";
    add_kernel(
        items_for_grid(), {out, in},
        substitute(form, {{'t', grid_.is_inside({"x", "y", "z"}, radius)},
                          {'o', own_cell("out", out)},
                          {'v', mixed(fields_[out].type, taps)},
                          {'e', mixed(fields_[out].type,
                                      {{own_cell("in", in), fields_[in].type, largest_stored}})}}));
  }

  /// A loop over the neighbours in one dimension, whose radius the sizes may decide.
  void add_looping_stencil(std::size_t out, std::size_t in) {
    const std::size_t d = dice_.between(0, grid_.dimensions - 1);
    std::array<std::string, 3> at{"x", "y", "z"};
    at[d] = substitute(rule_, {{'c', "(" + at[d] + " + j)"}, {'n', extents[d]}});
    const Type type = fields_[out].type;
    add_kernel(
        items_for_grid(), {out, in},
        substitute(
            "{\nconst int r = $r;\n$t sum = $o;\nfor ($l)\n"
            "sum = $v;\n$o = sum;\n}\n",
            {{'r', dice_.one_of({"1", "2", "1 + w % 2", "w % 3"})},
             {'l',
              dice_.chance(70)
                  ? "int j = -r; j <= r; ++j"
                  : substitute(
                        "int c = max($c - r, 0), j = c - $c; c <= min($c + r, $n - 1); ++c, ++j",
                        {{'c', std::array{"x", "y", "z"}[d]}, {'n', extents[d]}})},
             {'t', type.name()},
             {'o', own_cell("out", out)},
             {'v', mixed(type, {{"sum", type, largest_stored},
                                {cell("in", in, at), fields_[in].type, largest_stored}})}}));
  }

  void add_update(Items items, std::size_t out, std::size_t in, const Expression &other) {
    add_kernel(items, {out, in},
               own_cell("out", out) + " = " +
                   mixed(fields_[out].type,
                         {{own_cell("out", out), fields_[out].type, largest_stored}, other}) +
                   ";\n");
  }

  /// Copies along both pairs of edges, from the opposite side or from the next cell. Corners stay.
  void add_border(std::size_t field) {
    const bool is_periodic = dice_.chance(50);
    std::string body;
    for (std::size_t d = 0; d < std::min<std::size_t>(grid_.dimensions, 2); ++d) {
      const auto at = [&](const char *place) {
        std::array<std::string, 3> where{"i", "i", "z"};
        where[d] = substitute(place, {{'n', extents[d]}});
        return cell("out", field, where);
      };
      body += substitute("if ($t) {\n$a = $b;\n$c = $d;\n}\n",
                         {{'t', grid_.dimensions == 1
                                    ? "i == 0"
                                    : substitute("i >= 1 && i < $n - 1", {{'n', extents[1 - d]}})},
                          {'a', at("0")},
                          {'b', at(is_periodic ? "($n - 2)" : "1")},
                          {'c', at("($n - 1)")},
                          {'d', at(is_periodic ? "1" : "($n - 2)")}});
    }
    add_kernel(Items::border, {field}, body);
  }

  /// Records one cell in each step, at a place that moves.
  void add_probe(std::size_t field) {
    add_kernel(
        Items::one, {field},
        "sums[8 + time] = " +
            mixed(uint_type, {{cell("out", field, {"(x + time) % w", "(y + 7 * time) % h", "z"}),
                               fields_[field].type, largest_stored}}) +
            ";\n");
  }

  /// A stencil along the rows that stages them in local memory, in groups of 8 by 2.
  void add_staged_stencil(std::size_t out, std::size_t in) {
    const auto tap = [&](const char *x) {
      return cell("in", in, {substitute("clamp($x, 0, w - 1)", {{'x', x}}), "min(y, h - 1)", "z"});
    };
    std::vector<Expression> taps;
    for (const char *each : {"row[l - 1]", "row[l]", "row[l + 1]"})
      taps.push_back({each, fields_[in].type, largest_stored});
    const std::string loads =
        dice_.chance(50) ? "row[l] = $c;\nif (get_local_id(0) == 0) row[l - 1] = $l;\n"
                           "if (get_local_id(0) == 7) row[l + 1] = $r;\n"
                         : "for (int j = get_local_id(0); j < 10; j += get_local_size(0))\n"
                           "row[get_local_id(1) * 10 + j] = $j;\n";
    add_kernel(
        Items::staged, {out, in},
        substitute(
            "local $t row[20];\nconst int l = get_local_id(1) * 10 + get_local_id(0) + 1;\n" +
                loads + "barrier(CLK_LOCAL_MEM_FENCE);\nif ($i) $o = $v;\n",
            {{'t', fields_[in].type.name()},
             {'j', tap("(int)get_group_id(0) * 8 + j - 1")},
             {'c', tap("x")},
             {'l', tap("x - 1")},
             {'r', tap("x + 1")},
             {'i', grid_.is_inside({"x", "y", "z"}, 0)},
             {'o', own_cell("out", out)},
             {'v', mixed(fields_[out].type, taps)}}));
  }

  /// Floats are added as such, so that their order shows.
  void add_sum(std::size_t field) {
    const std::string tree =
        "local float part[32];\nconst int l = get_local_id(0);\npart[l] = sum;\n"
        "for (int s = 16; s > 0; s /= 2) {\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
        "if (l < s) part[l] += part[l + s];\n}\n";
    add_kernel(Items::sums, {field},
               "float sum = 0;\nfor (int i = get_global_id(0); i < w * h * d; i += "
               "get_global_size(0))\nsum += " +
                   mixed(float_type, {{"out[i]", fields_[field].type, largest_stored}}) + ";\n" +
                   tree + "if (l == 0) sums[1 + get_group_id(0)] = as_uint(part[0]);\n");
    add_kernel(
        Items::total, {},
        "const float sum = get_local_id(0) < 3 ? as_float(sums[1 + get_local_id(0)]) : 0;\n" +
            tree + "if (l == 0) sums[0] = as_uint(part[0]);\n");
  }

  void add_any(std::size_t kind) {
    const std::size_t out = any_field();
    const std::size_t in = other_field(out);
    const Type &type = fields_[in].type;
    if (kind <= 2) {
      add_stencil(out, in);
    } else if (kind <= 4) {
      add_update(items_for_grid(), out, in, {own_cell("in", in), type, largest_stored});
    } else if (kind <= 7) {
      add_update(kind == 7 ? Items::column : Items::one, out, in, {"time", uint_type});
    } else if (kind == 8) {
      add_border(out);
    } else if (kind == 9) {
      add_probe(in);
    } else if (kind == 10) {
      add_staged_stencil(out, in);
    } else if (kind == 11) {
      add_update(items_for_grid(), out, in,
                 {"in[(sums[4 + x % 4] + x) % (w * h * d)]", type, largest_stored});
    } else {
      add_sum(in);
      add_update(items_for_grid(), out, in, {"sums[0]", uint_type});
    }
  }

  Sequence sequence_for(const Triple &size) {
    Sequence sequence;
    for (const auto &[type, pad] : fields_) {
      std::size_t bytes = type.bytes * type.lanes;
      for (std::size_t d = 0; d < grid_.dimensions; ++d)
        bytes *= size[d] + 2 * pad;
      const Content content = !type.is_floating() ? Content::bits
                              : type.bytes == 8   ? Content::doubles
                                                  : Content::floats;
      sequence.memories.push_back(
          {.size = bytes, .content = content, .seed = dice_.between(0, 999'999)});
    }
    sequence.memories.push_back({.size = 4 * (8 + steps_), .content = Content::floats});
    const auto pointer = [&](std::size_t memory) {
      return Argument{Argument::Kind::pointer, memory, 0, sequence.memories[memory].size};
    };
    const std::size_t place = dice_.between(0, 9999);
    for (std::size_t step = 0; step < steps_; ++step)
      for (const StepKernel &kernel : kernels_) {
        Command command{.kernel = kernel.name, .range = grid_.range_of(kernel.items, size)};
        for (const std::size_t field : kernel.fields)
          command.arguments.push_back(pointer(swaps_ && field < 2 ? field ^ step % 2 : field));
        command.arguments.push_back(pointer(fields_.size()));
        for (const std::size_t number : {size[0], size[1], size[2], place, step})
          command.arguments.push_back(
              {.bytes = bytes_of(static_cast<std::int64_t>(number), int_type)});
        sequence.commands.push_back(std::move(command));
      }
    return sequence;
  }

  Dice dice_;
  Limits limits_;
  StepGrid grid_;
  const char *rule_;
  bool is_flat_;
  /// Whether the first two fields change places after each step.
  bool swaps_;
  /// Whether, in three dimensions, an item has a whole column of cells.
  bool loops_over_planes_;
  std::size_t steps_ = 0;
  std::vector<Field> fields_;
  std::vector<StepKernel> kernels_;
  Source source_{"-w"};
};

} // namespace

Loop generate_simulation(std::uint64_t seed, const Limits &limits) {
  return Simulation(seed, limits).take();
}

} // namespace kweld::test
