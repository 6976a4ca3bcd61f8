#include "jit/spirv_binary.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <spirv-tools/libspirv.hpp>

#include <cstring>
#include <map>
#include <set>

namespace kweld::jit {
namespace {

constexpr std::uint32_t spirv_magic = 0x07230203;
constexpr std::size_t spirv_header_words = 5;
constexpr std::uint32_t physical_64_addressing = 2;
constexpr std::uint32_t first_vendor_capability = 5000;
constexpr std::uint32_t spec_id_decoration = 1;

enum SpirvOpcode : std::uint16_t {
  op_extension = 10,
  op_memory_model = 14,
  op_execution_mode = 16,
  op_capability = 17,
  op_type_bool = 20,
  op_type_int = 21,
  op_type_float = 22,
  op_spec_constant_true = 48,
  op_spec_constant_false = 49,
  op_spec_constant = 50,
  op_function = 54,
  op_function_end = 56,
  op_decorate = 71,
};

class SpirvScan {
public:
  void read(std::uint16_t opcode, llvm::ArrayRef<std::uint32_t> operands, std::size_t position) {
    const auto operand = [operands](std::size_t i) {
      return i < operands.size() ? operands[i] : 0;
    };
    switch (opcode) {
    case op_extension: {
      const auto *name = reinterpret_cast<const char *>(operands.data());
      summary.extensions.emplace_back(name, strnlen(name, 4 * operands.size()));
      break;
    }
    case op_capability:
      is_extended |= operand(0) >= first_vendor_capability;
      break;
    case op_memory_model:
      is_64_bit = operand(0) == physical_64_addressing;
      break;
    case op_decorate:
      if (operand(1) == spec_id_decoration)
        spec_ids_[operand(0)] = operand(2);
      break;
    case op_type_bool:
    case op_type_int:
    case op_type_float:
      type_sizes_[operand(0)] = opcode == op_type_bool ? 1 : operand(1) / 8;
      break;
    case op_spec_constant_true:
    case op_spec_constant_false:
    case op_spec_constant:
      if (spec_ids_.contains(operand(1)))
        summary.specializable.push_back({spec_ids_[operand(1)], type_sizes_[operand(0)], position});
      break;
    case op_function:
    case op_function_end:
      ends_whole = opcode == op_function_end;
      break;
    }
  }

  SpirvSummary summary;
  bool is_64_bit = false;
  bool ends_whole = false;
  /// The validator rejects much that vendors' compilers write, DPC++ among them.
  bool is_extended = false;

private:
  std::map<std::uint32_t, std::uint32_t> spec_ids_;
  std::map<std::uint32_t, std::uint32_t> type_sizes_;
};

tl::unexpected<Error> invalid_spirv(const std::string &why) {
  return fail(ErrorKind::build_failed, "the SPIR-V module is invalid: " + why);
}

/// Empty if the validator accepts the module.
std::string validator_complaint(const std::vector<std::uint32_t> &words) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  std::string complaint = "the validator gave no reason";
  tools.SetMessageConsumer([&](spv_message_level_t, const char *, const spv_position_t &,
                               const char *message) { complaint = message; });
  return tools.Validate(words) ? "" : llvm::StringRef(complaint).rtrim().str();
}

/// The translator itself writes such modules, and every reader copes.
bool is_harmless(llvm::StringRef complaint) {
  return complaint.contains("appears in the binary before its dominator") ||
         complaint.contains("OpLoopMerge") || complaint.contains("specified multiple times");
}

void set_default(char *instruction, const std::string &bytes) {
  constexpr std::size_t literal_position = 12;
  if (*instruction == op_spec_constant)
    bytes.copy(instruction + literal_position, bytes.size());
  else
    *instruction =
        static_cast<char>(bytes[0] != 0 ? op_spec_constant_true : op_spec_constant_false);
}

} // namespace

Result<SpirvSummary> validate_spirv(std::string_view bytes) {
  if (bytes.size() % 4 != 0 || bytes.size() < 4 * spirv_header_words)
    return invalid_spirv("it is truncated");
  std::vector<std::uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != spirv_magic)
    return invalid_spirv("its magic number is wrong");

  SpirvScan scan;
  scan.summary.version = 10 * (words[1] >> 16 & 0xff) + (words[1] >> 8 & 0xff);
  for (auto rest = llvm::ArrayRef(words).drop_front(spirv_header_words); !rest.empty();) {
    const std::size_t length = rest[0] >> 16;
    if (length == 0 || length > rest.size())
      return invalid_spirv("it is truncated or damaged");
    scan.read(rest[0] & 0xffff, rest.slice(1, length - 1), 4 * (words.size() - rest.size()));
    rest = rest.drop_front(length);
  }

  const std::string &complaint = scan.summary.complaint = validator_complaint(words);
  if (!complaint.empty() && !(scan.ends_whole && (scan.is_extended || is_harmless(complaint))))
    return invalid_spirv(complaint);
  if (!scan.is_64_bit)
    return fail(ErrorKind::unsupported, "the SPIR-V module is not for 64-bit OpenCL devices");
  return scan.summary;
}

std::string settle_contraction(std::string_view bytes, bool allowed) {
  std::string kept(bytes.substr(0, 4 * spirv_header_words));
  std::set<std::uint32_t> kernels;
  for (bytes.remove_prefix(kept.size()); !bytes.empty();) {
    std::uint32_t words[3] = {};
    std::memcpy(words, bytes.data(), std::min(sizeof words, bytes.size()));
    const std::string_view instruction = bytes.substr(0, 4 * (words[0] >> 16));
    const bool forbids =
        (words[0] & 0xffff) == op_execution_mode && words[2] == contraction_off_mode;
    if (!forbids || (!allowed && kernels.insert(words[1]).second))
      kept += instruction;
    bytes.remove_prefix(instruction.size());
  }
  return kept;
}

Result<std::string> specialize_spirv(const TranslationUnit &unit) {
  KWELD_ASSIGN(const SpirvSummary summary, validate_spirv(unit.code));
  std::string code = unit.code;
  for (const auto &[id, bytes] : unit.specializations) {
    const std::string name = "specialization constant " + std::to_string(id);
    bool found = false;
    for (const SpecializableConstant &constant : summary.specializable) {
      if (constant.id != id)
        continue;
      if (constant.size != bytes.size())
        return fail(ErrorKind::build_failed, name + " has " + std::to_string(constant.size) +
                                                 " bytes, not " + std::to_string(bytes.size()));
      set_default(&code[constant.position], bytes);
      found = true;
    }
    if (!found)
      return fail(ErrorKind::build_failed, "the SPIR-V module has no " + name);
  }
  return code;
}

} // namespace kweld::jit
