#pragma once

#include "runtime/model/program.h"
#include "support/result.h"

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
  /// What the validator found, if the module is accepted all the same.
  std::string complaint;
};

/// A module that breaks the rules is `build_failed`, but one with a vendor's capabilities need only
/// be whole. One that is not for 64-bit OpenCL devices, or has such a capability or instruction
/// that SPIRV-Tools does not know, is `unsupported`.
Result<SpirvSummary> validate_spirv(std::string_view bytes);

/// Takes the translator's output, which may repeat a kernel's ContractionOff, and keeps one of
/// each, or none if contraction is allowed.
std::string settle_contraction(std::string_view bytes, bool allowed);

/// The kernels of a valid module that have no ContractionOff.
std::vector<std::string> contractible_kernels(const std::string &bytes);

/// The unit's validated module, with the values that the unit gives as its constants' defaults.
Result<std::string> specialize_spirv(const TranslationUnit &unit);

} // namespace kweld::jit
