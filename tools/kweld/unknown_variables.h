#pragma once

#include <string>
#include <vector>

namespace kweld::cli {

/// A sentence for each KWELD_ variable that is set but means nothing to kweld. It suggests the
/// nearest setting, if one is near.
std::vector<std::string> unknown_variables();

} // namespace kweld::cli
