#pragma once

#include "jit/targets/target.h"

#include <string>
#include <vector>

namespace kweld::jit {

/// What the options of clBuildProgram ask for.
struct BuildOptions {
  /// Each is a whole argument of Clang's front end, which cannot be taken for another option.
  std::vector<std::string> clang_arguments;
  /// 120 is OpenCL C 1.2.
  unsigned language_version = 120;
  bool relaxed_math = false;
  /// The driver's code then differs in ways that the program does not allow ours to.
  bool unoptimized = false;
  bool exact_division = false;
  bool warnings_are_errors = false;
  /// The first option whose meaning is not known.
  std::string unknown;
};

Result<BuildOptions> parse_build_options(const std::string &text, const Dialect &dialect);

} // namespace kweld::jit
