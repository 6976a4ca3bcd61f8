#include "runtime/frontends/level_zero_proxy/spirv_interface.h"

#include <cstring>
#include <span>
#include <unordered_map>

namespace kweld::proxy {
namespace {

// NOLINTNEXTLINE(performance-enum-size): these are the specification's numbers.
enum Opcode : std::uint32_t {
  entry_point = 15,
  execution_mode = 16,
  capability = 17,
  type_int = 21,
  type_float = 22,
  type_vector = 23,
  type_array = 28,
  type_struct = 30,
  type_pointer = 32,
  type_function = 33,
  spec_constant_true = 48,
  spec_constant_false = 49,
  spec_constant = 50,
  function = 54,
  decorate = 71,
  type_untyped_pointer = 4417,
};
constexpr std::uint32_t spec_id_decoration = 1;
constexpr std::uint32_t built_in_decoration = 11;
constexpr std::uint32_t sub_group_size_mode = 35;
constexpr std::size_t header_words = 5;

bool is_within(std::uint32_t number, std::uint32_t first, std::uint32_t last) {
  return number >= first && number <= last;
}

/// The sub-groups' built-in variables, and the operations of groups, whose sums follow sub-groups.
bool shows_sub_groups(std::uint32_t opcode, std::span<const std::uint32_t> operands) {
  if (opcode == decorate)
    return operands[1] == built_in_decoration &&
           (is_within(operands.back(), 36, 41) || is_within(operands.back(), 4416, 4420));
  return is_within(opcode, 261, 271) || is_within(opcode, 333, 366) ||
         is_within(opcode, 4421, 4432) || is_within(opcode, 5571, 5578) ||
         is_within(opcode, 6401, 6408);
}

/// Calls `visit(opcode, operands, end)` for each instruction. `end` is in bytes.
void for_each_instruction(std::string_view spirv, auto visit) {
  std::vector<std::uint32_t> words(spirv_version(spirv) ? spirv.size() / 4 : 0);
  spirv.copy(reinterpret_cast<char *>(words.data()), 4 * words.size());
  for (std::size_t at = header_words, length = 0; at < words.size(); at += length) {
    length = words[at] >> 16U;
    if (length == 0 || length > words.size() - at)
      break;
    visit(words[at] & 0xffffU, std::span(words).subspan(at + 1, length - 1), 4 * (at + length));
  }
}

ParameterKind kind_of_pointer(std::uint32_t storage_class) {
  constexpr std::uint32_t constant = 0, workgroup = 4, global = 5, by_value = 7;
  return storage_class == constant || storage_class == global ? ParameterKind::global_pointer
         : storage_class == workgroup                         ? ParameterKind::local_pointer
         : storage_class == by_value                          ? ParameterKind::value
                                                              : ParameterKind::opaque;
}

/// Names, decorations and types come before what they describe, so one pass does.
class InterfaceReader {
public:
  /// There are at least two operands.
  void read(std::uint32_t opcode, std::span<const std::uint32_t> operands) {
    shows_sub_groups_ = shows_sub_groups_ || shows_sub_groups(opcode, operands);
    switch (opcode) {
    case execution_mode:
      if (operands[1] == sub_group_size_mode)
        found_.without_sub_group_size.erase(operands[0]);
      break;
    case entry_point: {
      const auto name = std::as_bytes(operands.subspan(2));
      const auto *start = reinterpret_cast<const char *>(name.data());
      const std::string kernel(start, strnlen(start, name.size()));
      names_.emplace(operands[1], kernel);
      found_.without_sub_group_size[operands[1]] = kernel;
      break;
    }
    case decorate:
      if (operands[1] == spec_id_decoration && operands.size() > 2)
        constant_ids_[operands[0]] = operands[2];
      break;
    case type_int:
    case type_float:
      sizes_[operands[0]] = operands[1] / 8;
      [[fallthrough]];
    case type_vector:
    case type_array:
    case type_struct:
      kinds_[operands[0]] = ParameterKind::value;
      break;
    case type_pointer:
    case type_untyped_pointer:
      kinds_[operands[0]] = kind_of_pointer(operands[1]);
      break;
    case type_function:
      for (const std::uint32_t type : operands.subspan(2))
        signatures_[operands[0]].push_back(kinds_.contains(type) ? kinds_[type]
                                                                 : ParameterKind::opaque);
      break;
    case spec_constant_true:
    case spec_constant_false:
    case spec_constant:
      if (const auto id = constant_ids_.find(operands[1]); id != constant_ids_.end())
        found_.constant_sizes[id->second] = opcode == spec_constant ? sizes_[operands[0]] : 1;
      break;
    case function:
      for (auto [name, end] = names_.equal_range(operands[1]); name != end; ++name)
        found_.kernels[name->second] = signatures_[operands.back()];
      break;
    default:
      break;
    }
  }

  SpirvInterface take() {
    if (!shows_sub_groups_)
      found_.without_sub_group_size.clear();
    return std::move(found_);
  }

private:
  SpirvInterface found_;
  bool shows_sub_groups_ = false;
  std::unordered_multimap<std::uint32_t, std::string> names_;
  std::unordered_map<std::uint32_t, std::uint32_t> constant_ids_;
  std::unordered_map<std::uint32_t, std::size_t> sizes_;
  std::unordered_map<std::uint32_t, ParameterKind> kinds_;
  std::unordered_map<std::uint32_t, std::vector<ParameterKind>> signatures_;
};

} // namespace

SpirvInterface read_interface(std::string_view spirv) {
  InterfaceReader reader;
  for_each_instruction(spirv, [&](std::uint32_t opcode, auto operands, std::size_t /*end*/) {
    if (operands.size() >= 2)
      reader.read(opcode, operands);
  });
  return reader.take();
}

void require_sub_group_sizes(std::string &spirv,
                             const std::map<std::uint32_t, std::uint32_t> &sizes) {
  constexpr std::uint32_t sub_group_dispatch = 58;
  constexpr std::size_t minor_version_byte = 5;
  if (sizes.empty())
    return;
  std::size_t after_entry_points = 0;
  for_each_instruction(spirv, [&](std::uint32_t opcode, auto /*operands*/, std::size_t end) {
    after_entry_points = opcode == entry_point ? end : after_entry_points;
  });
  const auto insert = [&](std::size_t at, std::uint32_t opcode, auto... operands) {
    const std::array<std::uint32_t, 1 + sizeof...(operands)> words{
        static_cast<std::uint32_t>(1 + sizeof...(operands)) << 16U | opcode, operands...};
    spirv.insert(at, reinterpret_cast<const char *>(words.data()), sizeof words);
  };
  for (const auto &[kernel, size] : sizes)
    insert(after_entry_points, execution_mode, kernel, sub_group_size_mode, size);
  insert(4 * header_words, capability, sub_group_dispatch);
  spirv[minor_version_byte] = std::max<char>(spirv[minor_version_byte], 1);
}

} // namespace kweld::proxy
