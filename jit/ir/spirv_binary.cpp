#include "jit/ir/spirv_binary.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <spirv-tools/libspirv.hpp>
#include <spirv/unified1/spirv.hpp11>

#include <cstring>
#include <map>
#include <set>

namespace kweld::jit {
namespace {

constexpr std::size_t header_bytes = 20;
constexpr std::uint32_t first_vendor_capability = 5000;

struct SpirvInstruction {
  spv::Op op;
  llvm::ArrayRef<std::uint32_t> words;
  /// In bytes.
  std::size_t position;

  template <class Enum> [[nodiscard]] bool has(std::size_t word, Enum value) const {
    return words[word] == static_cast<std::uint32_t>(value);
  }
};

/// Gives the parser's complaint, if it has one.
std::string parse(const std::vector<std::uint32_t> &words,
                  llvm::function_ref<void(const SpirvInstruction &)> visit) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  spv_diagnostic diagnostic = nullptr;
  std::size_t position = header_bytes;
  const bool parsed = tools.Parse(
      words, [](spv_endianness_t, const spv_parsed_header_t &) { return SPV_SUCCESS; },
      [&](const spv_parsed_instruction_t &each) {
        visit({spv::Op{each.opcode}, {each.words, each.num_words}, position});
        position += std::size_t{4} * each.num_words;
        return SPV_SUCCESS;
      },
      &diagnostic);
  const std::string complaint = parsed ? "" : diagnostic ? diagnostic->error : "it is damaged";
  spvDiagnosticDestroy(diagnostic);
  return complaint;
}

std::vector<std::uint32_t> words_of(std::string_view bytes) {
  std::vector<std::uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), 4 * words.size());
  return words;
}

class SpirvScan {
public:
  void read(const SpirvInstruction &instruction) {
    using enum spv::Op;
    const auto &[op, words, position] = instruction;
    if (op == OpExtension)
      summary.extensions.emplace_back(reinterpret_cast<const char *>(&words[1]));
    else if (op == OpCapability)
      is_extended |= words[1] >= first_vendor_capability;
    else if (op == OpMemoryModel)
      is_64_bit = instruction.has(1, spv::AddressingModel::Physical64);
    else if (op == OpDecorate && instruction.has(2, spv::Decoration::SpecId))
      spec_ids_[words[1]] = words[3];
    else if (op == OpTypeBool || op == OpTypeInt || op == OpTypeFloat)
      type_sizes_[words[1]] = op == OpTypeBool ? 1 : words[2] / 8;
    else if (op >= OpSpecConstantTrue && op <= OpSpecConstant && spec_ids_.contains(words[2]))
      summary.specializable.push_back({spec_ids_[words[2]], type_sizes_[words[1]], position});
    else if (op == OpFunction || op == OpFunctionEnd)
      ends_whole = op == OpFunctionEnd;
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

/// DPC++ tells by these how the host names a device global. SPIRV-Tools does not know the first
/// form, and all that matters here is that such a variable is no constant.
std::string without_host_access(const std::string &bytes) {
  constexpr std::uint32_t capability = 6146, host_access = 6147, last_decoration = 6149;
  const std::vector<std::uint32_t> words = words_of(bytes);
  std::vector<SpirvInstruction> all;
  std::set<std::uint32_t> reached;
  const auto decoration_of = [](const SpirvInstruction &each) {
    return each.op == spv::Op::OpDecorate && each.words.size() > 2 ? each.words[2] : 0;
  };
  for (std::size_t at = header_bytes / 4; at < words.size(); at += all.back().words.size()) {
    const std::size_t length = words[at] >> spv::WordCountShift;
    if (length == 0 || length > words.size() - at)
      return bytes;
    all.push_back({spv::Op{words[at] & spv::OpCodeMask}, {&words[at], length}, 4 * at});
    if (const std::uint32_t decoration = decoration_of(all.back());
        decoration == host_access ||
        spv::Decoration{decoration} == spv::Decoration::HostAccessINTEL)
      reached.insert(words[at + 1]);
  }
  if (reached.empty())
    return bytes;
  std::string kept = bytes.substr(0, header_bytes);
  for (const SpirvInstruction &each : all) {
    const std::uint32_t decoration = decoration_of(each);
    if (!(each.op == spv::Op::OpCapability && each.words.back() == capability) &&
        !(decoration >= host_access && decoration <= last_decoration) &&
        !(spv::Decoration{decoration} == spv::Decoration::Constant &&
          reached.contains(each.words[1])))
      kept.append(bytes, each.position, 4 * each.words.size());
  }
  return kept;
}

void set_default(char *instruction, const std::string &bytes) {
  constexpr std::size_t literal_position = 12;
  if (*instruction == static_cast<char>(spv::Op::OpSpecConstant))
    bytes.copy(instruction + literal_position, bytes.size());
  else
    *instruction = static_cast<char>(bytes[0] != 0 ? spv::Op::OpSpecConstantTrue
                                                   : spv::Op::OpSpecConstantFalse);
}

} // namespace

Result<SpirvSummary> validate_spirv(std::string_view bytes) {
  if (bytes.size() % 4 != 0 || bytes.size() < header_bytes)
    return invalid_spirv("it is truncated");
  const std::vector<std::uint32_t> words = words_of(bytes);
  if (words[0] != spv::MagicNumber)
    return invalid_spirv("its magic number is wrong");

  SpirvScan scan;
  scan.summary.version = 10 * (words[1] >> 16 & 0xff) + (words[1] >> 8 & 0xff);
  const std::string fault = parse(words, [&](const SpirvInstruction &each) { scan.read(each); });
  // A driver may know a vendor's newer words, but crashes on a module that is cut off.
  constexpr auto function_end =
      1U << spv::WordCountShift | static_cast<unsigned>(spv::Op::OpFunctionEnd);
  if (fault.starts_with("Invalid ") && words.back() == function_end &&
      (scan.is_extended || fault.starts_with("Invalid capability")))
    return fail(ErrorKind::unsupported, "the SPIR-V module is newer than kweld: " + fault);
  if (!fault.empty())
    return invalid_spirv("it is truncated or damaged: " + fault);

  const std::string &complaint = scan.summary.complaint = validator_complaint(words);
  if (!complaint.empty() && !(scan.ends_whole && (scan.is_extended || is_harmless(complaint))))
    return invalid_spirv(complaint);
  if (!scan.is_64_bit)
    return fail(ErrorKind::unsupported, "the SPIR-V module is not for 64-bit OpenCL devices");
  return scan.summary;
}

std::string settle_contraction(std::string_view bytes, bool allowed) {
  std::string kept(bytes.substr(0, header_bytes));
  std::set<std::uint32_t> kernels;
  const std::string fault = parse(words_of(bytes), [&](const SpirvInstruction &each) {
    const bool forbids =
        each.op == spv::Op::OpExecutionMode && each.has(2, spv::ExecutionMode::ContractionOff);
    if (!forbids || (!allowed && kernels.insert(each.words[1]).second))
      kept += bytes.substr(each.position, 4 * each.words.size());
  });
  return fault.empty() ? kept : std::string(bytes);
}

std::vector<std::string> contractible_kernels(const std::string &bytes) {
  std::map<std::uint32_t, std::string> kernels;
  parse(words_of(without_host_access(bytes)), [&](const SpirvInstruction &each) {
    if (each.op == spv::Op::OpEntryPoint)
      kernels[each.words[2]] = reinterpret_cast<const char *>(&each.words[3]);
    if (each.op == spv::Op::OpExecutionMode && each.has(2, spv::ExecutionMode::ContractionOff))
      kernels.erase(each.words[1]);
  });
  const auto names = llvm::make_second_range(kernels);
  return {names.begin(), names.end()};
}

Result<std::string> specialize_spirv(const TranslationUnit &unit) {
  std::string code = without_host_access(unit.code);
  KWELD_ASSIGN(const SpirvSummary summary, validate_spirv(code));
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
