#pragma once

#include "test/random/generate/dice.h"
#include "test/random/loop.h"

namespace kweld::test {

/// A scalar or a vector of OpenCL C.
struct Type {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating };

  Kind kind = Kind::unsigned_integer;
  /// Of one lane.
  std::size_t bytes = 4;
  std::size_t lanes = 1;

  [[nodiscard]] bool is_floating() const { return kind == Kind::floating; }
  [[nodiscard]] bool is_signed() const { return kind == Kind::signed_integer; }
  [[nodiscard]] Type with_lanes(std::size_t count) const { return {kind, bytes, count}; }
  [[nodiscard]] Type as_unsigned() const { return {Kind::unsigned_integer, bytes, lanes}; }
  /// Of an integer type, as far as a signed 64-bit number holds it.
  [[nodiscard]] std::size_t largest() const;
  [[nodiscard]] std::string name() const;
  bool operator==(const Type &) const = default;
};

inline constexpr Type uint_type;
inline constexpr Type int_type{Type::Kind::signed_integer};
inline constexpr Type float_type{Type::Kind::floating};

Type random_integer(Dice &dice);
Type random_type(Dice &dice, const Limits &limits);

Bytes bytes_of(std::int64_t number, Type type);
/// Floating-point lanes lie between -1 and 1.
Bytes random_bytes(Dice &dice, Type type);

/// A struct whose fields are named f0, f1 and so on.
struct Record {
  std::string name;
  std::vector<Type> fields;

  [[nodiscard]] std::size_t alignment() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool has_padding() const;
  [[nodiscard]] std::string definition() const;
  /// The padding is random too.
  [[nodiscard]] Bytes random_value(Dice &dice) const;
};

inline std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// Replaces `$x` by the text given for the letter x.
std::string substitute(const std::string &form, const std::map<char, std::string> &texts);

} // namespace kweld::test
