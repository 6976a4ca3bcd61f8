#pragma once

#include "tools/kweld/layered/child.h"

namespace kweld::cli {

struct LoaderChoice {
  /// The libOpenCL that a program would load by itself. Empty if there is none.
  std::string theirs;
  /// Empty unless that one ignores layers.
  std::string replacement;
};

Result<LoaderChoice> choose_loader(const std::string &program, const Scratch &scratch);

/// If the libOpenCL that the program would load ignores layers, as the CUDA toolkit's does, gives
/// the variables that make it load ours instead, with the same drivers in the same order.
Result<Variables> ensure_loader_takes_layers(const std::string &program, const Scratch &scratch);

} // namespace kweld::cli
