// Gives a wiring its sizes, offsets and scalars.
#include "test/random/generate/generate.h"

#include "test/random/generate/statements.h"
#include "test/random/generate/wiring.h"

#include <algorithm>
#include <bit>

namespace kweld::test {
namespace {

/// What every device allows behind a `constant` pointer.
constexpr std::size_t max_constant_bytes = 64 << 10;

Shape random_shape(Dice habits, Dice &sizes, const Theme &theme, std::size_t most) {
  Shape shape;
  shape.has_groups = habits.chance(theme.group_share + 15);
  shape.group = {std::min(most, sizes.chance(50) ? theme.required_group
                                                 : sizes.one_of<std::size_t>({3, 4, 8, 16, 32})),
                 sizes.one_of<std::size_t>({1, 1, 2}), 1};
  const bool is_large = most > 100;
  shape.box = {sizes.between(is_large ? most / 2 : 1, most),
               sizes.between(1, std::min<std::size_t>(is_large ? 1 : 5, most)),
               habits.chance(30) && !is_large ? sizes.between(1, std::min(3UL, most)) : 1};
  // Whole vectors have paths of their own.
  if (habits.chance(50))
    shape.box[0] = round_up(shape.box[0], 4);
  if (shape.has_groups)
    for (std::size_t d = 0; d < 2; ++d)
      shape.box[d] = round_up(shape.box[d], shape.group[d]);
  if (habits.chance(10))
    shape.offset = {sizes.between(1, 9), sizes.between(0, 2), 0};
  shape.stride = sizes.one_of({1, 1, 1, 2, 3, -1});
  shape.several = sizes.between(1, 4);
  return shape;
}

class SequenceBuilder {
public:
  SequenceBuilder(const Theme &theme, const Wiring &wiring, const Shape &shape, Dice habits,
                  Dice &sizes, bool is_first)
      : theme_(theme), shape_(shape), sizes_(sizes), is_first_(is_first),
        sequence_{wiring.memories, {}, wiring.iterations, wiring.no_barriers} {
    for (Memory &memory : sequence_.memories) {
      memory.size = 0;
      memory.seed = sizes.between(0, 999'999);
      starts_.push_back(habits.chance(15) ? aligned(32 * sizes.between(1, 5), 1) : 0);
    }
    for (const WiredCommand &command : wiring.commands)
      add_command(command);
  }

  /// Nothing, if the sizes are too large for some kernel.
  std::optional<Sequence> take() {
    for (const std::size_t memory : constant_memories_)
      fits_ &= sequence_.memories[memory].size <= max_constant_bytes / 4;
    return fits_ ? std::optional(std::move(sequence_)) : std::nullopt;
  }

private:
  [[nodiscard]] std::size_t aligned(std::size_t offset, std::size_t alignment) const {
    return round_up(offset, std::max(alignment, theme_.limits.alignment));
  }

  Triple group_for(const Kernel &kernel, Sizer &sizer) const {
    if (kernel.requires_group)
      return {theme_.required_group, 1, 1};
    if (!kernel.uses_groups && !(shape_.has_groups && sizer.habits.chance(85)))
      return {};
    const std::size_t width = sizer.strays(3) ? sizer.sizes.one_of({2, 8, 32}) : shape_.group[0];
    if (kernel.traversal->dimensions == 1)
      return {width, 1, 1};
    return {width, std::min(shape_.group[1], largest_group / width), 1};
  }

  Domain domain_of(const Kernel &kernel, Sizer &sizer) {
    if (kernel.kind != Command::Kind::kernel) {
      const std::size_t count = shape_.box[0] * shape_.box[1] * shape_.box[2];
      return {.n = sizer.strays(15) ? sizer.sizes.between(1, count + 5) : count};
    }
    const Domain domain = kernel.traversal->lay_out(kernel.k, group_for(kernel, sizer), sizer);
    fits_ &= domain.reach <= kernel.max_reach;
    return domain;
  }

  /// A pointer into a memory that the command writes has the very same elements, or lies beyond.
  void place_pointers(const WiredCommand &wired, const Domain &domain, Sizer &sizer) {
    const Kernel &kernel = *wired.kernel;
    pointers_.clear();
    placements_.clear();
    for (const Pointer &pointer : kernel.pointers) {
      const std::size_t memory = wired.memories[pointers_.size()];
      const std::size_t alignment = theme_.alignment_of(pointer.element);
      Placement placement = pointer.pattern->place(domain, pointer.k, sizer);
      Argument argument{Argument::Kind::pointer, memory, starts_[memory],
                        placement.extent * theme_.size_of(pointer.element)};
      if (argument.offset != 0 ? sizer.strays(12) : sizer.habits.chance(4))
        argument.offset += aligned(alignment * sizes_.between(1, 4), 1);

      std::vector<std::size_t> writers;
      for (std::size_t i = 0; i < pointers_.size(); ++i)
        if (pointers_[i].memory == memory && kernel.pointers[i].writes())
          writers.push_back(i);
      if (sizer.habits.chance(80) && !writers.empty() &&
          kernel.may_alias(kernel.pointers[writers[0]], pointer)) {
        argument = pointers_[writers[0]];
        placement = placements_[writers[0]];
      } else if (!writers.empty()) {
        const Argument &last = pointers_[writers.back()];
        argument.offset = aligned(last.offset + last.size, 32);
      }

      std::size_t &size = sequence_.memories[memory].size;
      size = std::max(size, argument.offset + argument.size);
      if (pointer.role == Pointer::Role::constant_input)
        constant_memories_.push_back(memory);
      pointers_.push_back(argument);
      placements_.push_back(placement);
    }
  }

  Argument argument_for(const Parameter &parameter, const Domain &domain, Sizer &sizer) {
    using Kind = Parameter::Kind;
    const auto number = [&](auto value) {
      return Argument{.bytes = bytes_of(std::int64_t(value), parameter.type)};
    };
    const Triple &group = domain.range.local;
    switch (parameter.kind) {
    case Kind::pointer:
      return pointers_[parameter.pointer];
    case Kind::stride:
      return number(placements_[parameter.pointer].stride);
    case Kind::base:
      return number(placements_[parameter.pointer].base);
    case Kind::n:
      return number(domain.n);
    case Kind::w:
      return number(domain.w);
    case Kind::h:
      return number(domain.h);
    case Kind::rows:
      return number(domain.rows);
    case Kind::m:
      return number(shape_.several);
    case Kind::scratch:
      return {.kind = Argument::Kind::local,
              .size =
                  group[0] * group[1] * parameter.type.bytes * std::bit_ceil(parameter.type.lanes)};
    default:
      const bool is_constant = sizer.habits.chance(10);
      Dice &dice = is_constant ? sizer.habits : sizes_;
      return {.kind = is_constant ? Argument::Kind::constant : Argument::Kind::value,
              .bytes = parameter.kind == Kind::record ? theme_.parameters.random_value(dice)
                                                      : random_bytes(dice, parameter.type)};
    }
  }

  void add_command(const WiredCommand &wired) {
    const Kernel &kernel = *wired.kernel;
    Sizer sizer{shape_, Dice(wired.habits), sizes_, is_first_};
    const Domain domain = domain_of(kernel, sizer);
    place_pointers(wired, domain, sizer);
    Command command{kernel.kind, kernel.source, kernel.name, domain.range};
    for (const Parameter &parameter : kernel.parameters)
      command.arguments.push_back(argument_for(parameter, domain, sizer));
    if (kernel.kind != Command::Kind::kernel)
      command.arguments = pointers_;
    if (kernel.kind == Command::Kind::fill)
      command.arguments.push_back({.bytes = random_bytes(sizes_, kernel.pointers[0].element.type)});
    sequence_.commands.push_back(std::move(command));
  }

  const Theme &theme_;
  const Shape &shape_;
  Dice &sizes_;
  bool is_first_;
  Sequence sequence_;
  bool fits_ = true;
  /// Where the pointers into each memory usually start.
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> constant_memories_;
  /// Of the command in hand.
  std::vector<Argument> pointers_;
  std::vector<Placement> placements_;
};

/// Sizes shrink until every kernel's index type holds them.
std::optional<Sequence> size_wiring(const Theme &theme, const Wiring &wiring, std::uint64_t habits,
                                    Dice &sizes, std::size_t most, bool is_first) {
  for (; most > 0; most = most * 3 / 4) {
    const Shape shape = random_shape(Dice(habits), sizes, theme, most);
    if (auto sequence =
            SequenceBuilder(theme, wiring, shape, Dice(~habits), sizes, is_first).take())
      return sequence;
  }
  return std::nullopt;
}

} // namespace

Loop generate_loop(std::uint64_t seed, const Limits &limits) {
  const Library library = generate_library(seed, limits);
  Dice dice(seed);
  Loop loop{library.sources};
  while (loop.sequences.size() < limits.sequences) {
    loop.sequences.clear();
    const Wiring wiring = generate_wiring(dice, library);
    const std::uint64_t habits = dice.bits();
    // A thread takes several items only in rows of some hundreds.
    const std::size_t large_turn = dice.between(0, 5 * limits.sequences - 1);
    for (std::size_t turn = 0; turn < limits.sequences; ++turn)
      if (auto sequence = size_wiring(library.theme, wiring, habits, dice,
                                      turn == large_turn ? 1300 : 32, turn == 0))
        loop.sequences.push_back(std::move(*sequence));
  }
  return loop;
}

} // namespace kweld::test
