#pragma once

#include <string_view>

namespace kweld::jit::embedded {

/// library/ptx.cl, as bitcode.
std::string_view ptx_builtins();

/// NVIDIA's math library. Empty if the build did not find it.
std::string_view libdevice();

} // namespace kweld::jit::embedded
