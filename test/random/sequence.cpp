#include "test/random/sequence.h"

#include <algorithm>
#include <random>
#include <sstream>

namespace kweld::test {
namespace {

/// The standard's distributions differ between libraries; its engines do not.
class Dice {
public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::size_t between(std::size_t least, std::size_t most) {
    return least + engine_() % (most - least + 1);
  }
  bool chance(std::size_t percent) { return between(0, 99) < percent; }
  std::size_t one_of(std::initializer_list<std::size_t> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }

private:
  std::mt19937_64 engine_;
};

std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// `wiring_` makes the choices that a group of seeds shares, so no use of it may depend on a size.
/// Most launches follow a common shape, or else little would fuse; `strays` says which do not.
class Generator {
public:
  explicit Generator(std::uint64_t seed)
      : wiring_(seed / seeds_per_wiring), sizes_(~seed), is_first_(seed % seeds_per_wiring == 0) {
    sequence_.seed = seed;
  }

  Sequence generate() {
    choose_common_shape();
    for (std::size_t count = wiring_.between(3, 6); count > 0; --count)
      add_memory();
    for (std::size_t count = wiring_.between(2, 7); count > 0; --count)
      add_launch();
    sequence_.no_barriers = wiring_.chance(10);
    return std::move(sequence_);
  }

private:
  struct Habit {
    std::size_t offset = 0;
    bool holds_floats = true;
  };

  bool strays(std::size_t percent) {
    const bool always = wiring_.chance(percent);
    return (sizes_.chance(percent) && !is_first_) != always;
  }

  void choose_common_shape() {
    has_groups_ = wiring_.chance(35);
    has_range_offset_ = wiring_.chance(12);
    group_ = sizes_.one_of({4, 8, 16, 64});
    const std::size_t most = sizes_.chance(10) ? 900 : 40;
    box_[0] = has_groups_ ? round_up(sizes_.between(1, most), group_) : sizes_.between(1, most);
    box_[1] = sizes_.between(1, 9);
    box_[2] = wiring_.chance(30) ? sizes_.between(1, 4) : 1;
    range_offset_ = sizes_.between(1, 9);
    stride_ = static_cast<int>(sizes_.one_of({1, 1, 1, 2, 3}));
  }

  void add_memory() {
    RandomMemory memory;
    memory.is_usm = wiring_.chance(20);
    memory.lifetime = wiring_.chance(40) ? Lifetime::released : Lifetime::live;
    if (wiring_.chance(8) && !memory.is_usm)
      memory.lifetime = wiring_.chance(50) ? Lifetime::promoted_private : Lifetime::promoted_local;
    sequence_.memories.push_back(memory);
    habits_.push_back({wiring_.chance(20) ? 16 * sizes_.between(1, 5) : 0});
  }

  const PoolKernel &choose_kernel() {
    const auto pool = kernel_pool();
    for (;;) {
      const PoolKernel &candidate = pool[wiring_.between(0, pool.size() - 1)];
      const bool is_for_groups =
          candidate.style == Style::group || candidate.style == Style::group_total;
      if (wiring_.chance(candidate.weight * (is_for_groups && has_groups_ ? 16 : 8)) &&
          (has_groups_ || !is_for_groups || wiring_.chance(25)))
        return candidate;
    }
  }

  std::size_t any_memory() { return wiring_.between(0, habits_.size() - 1); }

  void choose_memories(RandomLaunch &launch) {
    auto &[out, a, b] = launch.pointers;
    const auto &earlier = sequence_.launches;
    do {
      launch.code = &choose_kernel();
      out.memory =
          !earlier.empty() && wiring_.chance(25) ? earlier.back().pointers[1].memory : any_memory();
      a.memory =
          !earlier.empty() && wiring_.chance(65) ? earlier.back().pointers[0].memory : any_memory();
      b.memory = any_memory();
    } while (launch.code->is_floating() &&
             !(habits_[a.memory].holds_floats && habits_[b.memory].holds_floats));
    habits_[out.memory].holds_floats &= launch.code->is_floating();
  }

  /// Chance seldom gives a map, and then a kernel that gathers its results over its input.
  bool choose_ping_pong(RandomLaunch &launch) {
    const std::size_t turn = sequence_.launches.size();
    if (sequence_.seed / seeds_per_wiring % 16 != 15 || turn > 1)
      return false;
    do
      launch.code = &choose_kernel();
    while (launch.code->style != (turn == 0 ? Style::direct : Style::any_input));
    auto &[out, a, b] = launch.pointers;
    out.memory = 1 - turn;
    a.memory = turn;
    b.memory = 2;
    habits_[out.memory].holds_floats = false;
    return true;
  }

  void choose_line(RandomLaunch &launch, std::size_t count, bool needs_groups, bool takes_offset) {
    if (strays(10))
      count = sizes_.between((count + 1) / 2, count + 9);
    const bool has_local = needs_groups || (has_groups_ && wiring_.chance(85));
    const std::size_t group = strays(5) ? sizes_.one_of({2, 8, 32}) : group_;
    launch.global[0] = has_local ? round_up(count, group) : count;
    if (has_local)
      launch.local = {group, 1, 1};
    if (takes_offset && has_range_offset_ != wiring_.chance(4))
      launch.offset[0] = range_offset_ + (strays(15) ? 1 : 0);
  }

  void choose_strides(RandomLaunch &launch) {
    const auto last = static_cast<int>(launch.offset[0] + launch.global[0] - 1);
    for (RandomPointer &pointer : launch.pointers) {
      const bool is_written = &pointer == launch.pointers.data();
      pointer.stride = strays(10) ? static_cast<int>(sizes_.between(0, 4)) - 1 : stride_;
      if (pointer.stride == 0 && is_written)
        pointer.stride = -1;
      const int shift = strays(12) ? static_cast<int>(sizes_.between(1, 3)) : 0;
      pointer.base = std::max(0, -pointer.stride * last) + shift;
      pointer.extent = std::max(0, pointer.stride * last) + pointer.base + 1;
    }
  }

  void choose_grid(RandomLaunch &launch) {
    const bool transposes = launch.code->style == Style::transpose;
    launch.dimensions = !transposes && wiring_.chance(35) ? 3 : 2;
    launch.global = launch.dimensions == 3 ? box_ : std::array{box_[0], box_[1] * box_[2], 1UL};
    if (strays(10))
      launch.global[1] += 1;
    if (has_groups_ && wiring_.chance(60))
      launch.local = {group_, 1, 1};
    if (wiring_.chance(15))
      launch.offset = {sizes_.between(0, 3), sizes_.between(1, 2), 0};
    const std::size_t width = launch.offset[0] + launch.global[0];
    const std::size_t height = launch.offset[1] + launch.global[1];
    for (RandomPointer &pointer : launch.pointers) {
      const bool is_turned = transposes && &pointer == launch.pointers.data();
      const std::size_t pitch = (is_turned ? height : width) + (strays(8) ? 1 : 0);
      pointer.stride = static_cast<int>(pitch);
      pointer.base = static_cast<int>(pitch * (is_turned ? width : height));
      pointer.extent = pointer.base * launch.global[2];
    }
  }

  /// Sets the range, the scalars, and each pointer's extent in elements.
  void choose_shape(RandomLaunch &launch) {
    const Style style = launch.code->style;
    if (style == Style::grid || style == Style::transpose)
      return choose_grid(launch);

    const std::size_t count = box_[0] * box_[1] * box_[2];
    const bool uses_groups =
        style == Style::group || style == Style::group_total || style == Style::ragged;
    const bool has_limit =
        style == Style::guarded || style == Style::grid_stride || style == Style::ragged;
    const bool loops = style == Style::item_loop || style == Style::row_sum;
    const std::size_t each = loops ? sizes_.between(1, 4) : 1;
    std::size_t items = (count + each - 1) / each;
    if (style == Style::grid_stride)
      items = group_ * 3;
    if (style == Style::guarded)
      items = round_up(count, 32);
    if (style == Style::ragged)
      items = (count + 3) / 4;
    choose_line(launch, items, uses_groups,
                !uses_groups && style != Style::fill && style != Style::copy);
    if (style == Style::strided)
      return choose_strides(launch);

    const std::size_t end = launch.offset[0] + launch.global[0];
    const std::size_t limit = strays(15) ? sizes_.between(1, count + 5) : count;
    launch.n = static_cast<int>(loops ? each : limit);
    auto &[out, a, b] = launch.pointers;
    out.extent = a.extent = b.extent = has_limit ? limit : end * each;
    if (style == Style::row_sum)
      out.extent = end;
    if (style == Style::stencil)
      a.extent = end + 2;
    if (style == Style::any_input)
      a.extent = limit;
    if (style == Style::any_output)
      out.extent = limit;
    if (style == Style::group_total)
      out.extent = end / launch.local[0];
  }

  static bool can_work_in_place(const PoolKernel &code) {
    return code.in_size == code.out_size &&
           (code.style == Style::direct || code.style == Style::strided ||
            code.style == Style::guarded || code.style == Style::grid_stride ||
            code.style == Style::item_loop || code.style == Style::grid);
  }

  /// An input in the output's memory is either the very same elements, or lies beyond them.
  void place_pointers(RandomLaunch &launch) {
    RandomPointer &out = launch.pointers[0];
    for (RandomPointer &pointer : launch.pointers) {
      const std::size_t element = &pointer == &out ? launch.code->out_size : launch.code->in_size;
      pointer.extent *= element;
      pointer.offset = habits_[pointer.memory].offset;
      if (pointer.offset != 0 ? strays(12) : wiring_.chance(4))
        pointer.offset += element * sizes_.between(1, 4);
      const bool in_place = wiring_.chance(75) && can_work_in_place(*launch.code);
      if (&pointer != &out && pointer.memory == out.memory) {
        if (in_place)
          pointer = out;
        else
          pointer.offset = round_up(out.offset + out.extent, 16);
      }
      std::size_t &size = sequence_.memories[pointer.memory].size;
      size = std::max(size, pointer.offset + pointer.extent);
    }
  }

  void add_launch() {
    RandomLaunch launch;
    if (!choose_ping_pong(launch))
      choose_memories(launch);
    choose_shape(launch);
    place_pointers(launch);
    launch.has_constants = wiring_.chance(10);
    launch.c = (launch.has_constants ? wiring_ : sizes_).between(0, UINT32_MAX);
    sequence_.launches.push_back(launch);
  }

  Dice wiring_;
  Dice sizes_;
  bool is_first_;
  Sequence sequence_;
  std::vector<Habit> habits_;
  bool has_groups_ = false;
  bool has_range_offset_ = false;
  std::size_t group_ = 1;
  std::array<std::size_t, 3> box_{};
  std::size_t range_offset_ = 0;
  int stride_ = 1;
};

std::ostream &operator<<(std::ostream &text, const std::array<std::size_t, 3> &extent) {
  return text << extent[0] << 'x' << extent[1] << 'x' << extent[2];
}

} // namespace

Sequence generate_sequence(std::uint64_t seed) { return Generator(seed).generate(); }

std::string to_text(const Sequence &sequence) {
  constexpr std::array lifetimes{"live", "released", "promote_private", "promote_local"};
  std::ostringstream text;
  text << "seed " << sequence.seed << (sequence.no_barriers ? ", no_barriers" : "") << '\n';
  for (std::size_t i = 0; const RandomMemory &memory : sequence.memories)
    text << "  m" << i++ << ": " << memory.size << " bytes, " << (memory.is_usm ? "USM, " : "")
         << lifetimes[static_cast<std::size_t>(memory.lifetime)] << '\n';
  for (const RandomLaunch &launch : sequence.launches) {
    text << "  " << launch.code->name << ' ' << launch.dimensions << "-D " << launch.global
         << " offset " << launch.offset << " local " << launch.local << " n=" << launch.n;
    for (const RandomPointer &pointer : launch.pointers)
      text << " (m" << pointer.memory << '+' << pointer.offset << ", " << pointer.stride << ", "
           << pointer.base << ')';
    text << (launch.has_constants ? " constant c" : "") << "\n      " << launch.code->body << '\n';
  }
  return text.str();
}

} // namespace kweld::test
