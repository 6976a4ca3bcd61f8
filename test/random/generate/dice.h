#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace kweld::test {

/// The standard's distributions differ between libraries; its engines do not. Compilers evaluate
/// operands in any order, so two throws share an expression only inside a braced list.
class Dice {
public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  std::size_t between(std::size_t least, std::size_t most) {
    return least + bits() % (most - least + 1);
  }
  bool chance(std::size_t percent) { return between(0, 99) < percent; }

  template <class T> T one_of(std::initializer_list<T> choices) { return among(choices); }
  template <class List> const auto &among(const List &list) {
    return std::data(list)[between(0, std::size(list) - 1)];
  }

  /// One of the rows that suit, in proportion to its `weight`. Some row must.
  template <class Rows, class Suits> const auto &weighted(const Rows &rows, Suits suits) {
    std::size_t total = 0;
    for (const auto &row : rows)
      total += suits(row) ? row.weight : 0;
    std::size_t left = between(0, total - 1);
    for (auto row = std::begin(rows);; ++row) {
      const std::size_t weight = suits(*row) ? row->weight : 0;
      if (left < weight)
        return *row;
      left -= weight;
    }
  }

private:
  std::mt19937_64 engine_;
};

} // namespace kweld::test
