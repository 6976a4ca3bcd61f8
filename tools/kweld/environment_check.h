#pragma once

#include <string>
#include <vector>

namespace kweld::cli {

/// A sentence for each setting whose value is not allowed. None quotes a secret.
std::vector<std::string> mistyped_values();

/// A sentence for each variable that seems meant for kweld but is not a setting: any KWELD_ one,
/// and a SYCL_ one that is nearly a setting. It suggests the nearest setting, if one is near.
std::vector<std::string> unknown_variables();

/// Prints those sentences on standard error.
void warn_of_unknown_variables();

} // namespace kweld::cli
