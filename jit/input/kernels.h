#pragma once

#include "jit/context.h"

#include <map>

namespace kweld::jit {

/// One kernel of one program, before any launch is bound to it.
struct LoadedKernel {
  /// Null if the program could not be read.
  llvm::Function *function = nullptr;
  std::optional<Obstacle> obstacle;
  std::string location;
  bool exact_division = false;
  /// Whether it computes with floats, and its build options leave their bits open.
  bool has_fast_math = false;
};

using LoadedKernels = std::map<std::pair<std::uint32_t, std::string>, LoadedKernel>;

inline constexpr std::size_t max_kernel_instructions = 20'000;

/// Each kernel that the request launches, as one function.
struct Kernels {
  std::unique_ptr<llvm::Module> module;
  LoadedKernels by_name;
};

Kernels read_kernels(Context &context);

} // namespace kweld::jit
