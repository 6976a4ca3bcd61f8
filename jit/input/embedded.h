#pragma once

#include <string_view>

/// What the build put into the executable. A NUL follows each.
namespace kweld::jit::embedded {

std::string_view opencl_base_header();
/// Where the build found llvm-spirv.
std::string_view translator_path();

} // namespace kweld::jit::embedded
