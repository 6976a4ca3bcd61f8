#pragma once

#include <string_view>

/// What the build put into the executable. A NUL follows each.
namespace kweld::jit::embedded {

std::string_view opencl_base_header();
/// builtins/ptx.cl, as bitcode.
std::string_view ptx_builtins();
/// NVIDIA's math library. Empty if the build did not find it.
std::string_view libdevice();
/// Where the build found llvm-spirv.
std::string_view translator_path();

} // namespace kweld::jit::embedded
