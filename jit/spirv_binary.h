#pragma once

#include "cache/result.h"
#include "runtime/model/program.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kweld::jit {

struct SpecializableConstant {
  std::uint32_t id = 0;
  std::uint32_t size = 0;
  /// Where its instruction starts, in bytes.
  std::size_t position = 0;
};

struct SpirvSummary {
  /// 14 is 1.4.
  std::uint32_t version = 0;
  std::vector<std::string> extensions;
  std::vector<SpecializableConstant> specializable;
  /// What the validator found, if that is common and harmless.
  std::string complaint;
};

/// A module that breaks the rules is `build_failed`. One that is no 64-bit OpenCL module, or that
/// has extensions which the validator cannot judge, is `unsupported`.
Result<SpirvSummary> validate_spirv(std::string_view bytes);

/// The translator may add an execution mode that was asked for already. Takes only its output.
std::string without_repeated_modes(std::string_view bytes);

/// The unit's validated module, with the values that the unit gives as its constants' defaults.
Result<std::string> specialize_spirv(const TranslationUnit &unit);

} // namespace kweld::jit
