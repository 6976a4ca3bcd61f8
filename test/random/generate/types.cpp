#include "test/random/generate/types.h"

#include <algorithm>
#include <bit>

namespace kweld::test {
namespace {

/// Where each field starts, and last where they end.
std::vector<std::size_t> offsets_of(const Record &record) {
  std::vector<std::size_t> offsets{0};
  for (const Type &field : record.fields) {
    offsets.back() = round_up(offsets.back(), field.bytes * field.lanes);
    offsets.push_back(offsets.back() + field.bytes * field.lanes);
  }
  return offsets;
}

std::int64_t random_lane(Dice &dice, Type type) {
  const auto bits = static_cast<std::int64_t>(dice.bits());
  if (!type.is_floating())
    return bits;
  const double fraction = static_cast<double>(bits) * 0x1p-63;
  return type.bytes == 8 ? std::bit_cast<std::int64_t>(fraction)
                         : std::bit_cast<std::int32_t>(static_cast<float>(fraction));
}

} // namespace

std::size_t Type::largest() const {
  return std::min<std::size_t>(UINT64_MAX >> (64 - 8 * bytes + (is_signed() ? 1 : 0)), INT64_MAX);
}

std::string Type::name() const {
  constexpr std::array integers{"char", "short", "int", "long"};
  std::string text = is_signed() ? "" : "u";
  text += integers.at(std::countr_zero(bytes));
  if (is_floating())
    text = bytes == 8 ? "double" : "float";
  return lanes == 1 ? text : text + std::to_string(lanes);
}

Type random_integer(Dice &dice) {
  return {dice.one_of({Type::Kind::unsigned_integer, Type::Kind::signed_integer}),
          dice.one_of<std::size_t>({1, 2, 4, 4, 4, 8})};
}

Type random_type(Dice &dice, const Limits &limits) {
  Type type = random_integer(dice);
  if (dice.chance(30))
    type = {Type::Kind::floating, dice.chance(20) && limits.has_double ? 8U : 4U};
  if (dice.chance(22) && !limits.is_for_uninitialized_check)
    type.lanes = dice.one_of<std::size_t>({2, 2, 3, 4, 4, 4, 8, 16});
  // Wider ones are slow to build, and passed differently on each processor.
  type.lanes = std::min(type.lanes, 32 / type.bytes);
  return type;
}

Bytes bytes_of(std::int64_t number, Type type) {
  const auto all = std::bit_cast<std::array<unsigned char, 8>>(number);
  return {all.begin(), all.begin() + type.bytes};
}

Bytes random_bytes(Dice &dice, Type type) {
  Bytes bytes;
  for (std::size_t lane = 0; lane < std::bit_ceil(type.lanes); ++lane)
    std::ranges::copy(bytes_of(random_lane(dice, type), type), std::back_inserter(bytes));
  return bytes;
}

std::size_t Record::alignment() const {
  std::size_t most = 1;
  for (const Type &field : fields)
    most = std::max(most, field.bytes * field.lanes);
  return most;
}

std::size_t Record::size() const { return round_up(offsets_of(*this).back(), alignment()); }

bool Record::has_padding() const {
  std::size_t used = 0;
  for (const Type &field : fields)
    used += field.bytes * field.lanes;
  return used != size();
}

std::string Record::definition() const {
  std::string text = "typedef struct {";
  for (std::size_t i = 0; i < fields.size(); ++i)
    text += " " + fields[i].name() + " f" + std::to_string(i) + ";";
  return text + " } " + name + ";\n";
}

Bytes Record::random_value(Dice &dice) const {
  Bytes bytes(size());
  for (unsigned char &byte : bytes)
    byte = dice.bits();
  const std::vector<std::size_t> offsets = offsets_of(*this);
  for (std::size_t i = 0; i < fields.size(); ++i)
    std::ranges::copy(random_bytes(dice, fields[i]), &bytes[offsets[i]]);
  return bytes;
}

std::string substitute(const std::string &form, const std::map<char, std::string> &texts) {
  std::string text;
  for (std::size_t at = 0; at < form.size(); ++at)
    if (form[at] == '$')
      text += texts.at(form.at(++at));
    else
      text += form[at];
  return text;
}

} // namespace kweld::test
