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

/// The variables that load the OpenCL layer. If the libOpenCL that the program would load ignores
/// layers, as the CUDA toolkit's does, it gets ours instead, with the same drivers in the same
/// order.
Result<Variables> load_layer(const std::string &program, const Scratch &scratch);

/// Where the program would find each of these libraries. Empty for one that it would not.
std::vector<std::string> find_libraries(const std::vector<std::string> &names,
                                        const std::string &program, const Scratch &scratch);

/// The path of a library of ours, for a variable that is split at `separator`: a colon or a comma.
Result<std::string> own_library(const std::string &name, char separator);

} // namespace kweld::cli
