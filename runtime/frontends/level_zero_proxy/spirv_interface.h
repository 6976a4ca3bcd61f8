#pragma once

#include "runtime/model/program.h"

#include <map>

// Level Zero says neither what a kernel's parameters are nor how long a specialization constant is.

namespace kweld::proxy {

/// By the kernel's name.
using KernelParameters = std::map<std::string, std::vector<ParameterKind>, std::less<>>;

struct SpirvInterface {
  KernelParameters kernels;
  /// In bytes, by the constant's id.
  std::map<std::uint32_t, std::size_t> constant_sizes;
  /// The kernels that leave their sub-groups' size to the driver, by id, if any could tell it.
  std::map<std::uint32_t, std::string> without_sub_group_size;
};

/// What is damaged or cut short is left out.
SpirvInterface read_interface(std::string_view spirv);

/// Has kernels require these sizes of sub-groups, by id.
void require_sub_group_sizes(std::string &spirv,
                             const std::map<std::uint32_t, std::uint32_t> &sizes);

} // namespace kweld::proxy
