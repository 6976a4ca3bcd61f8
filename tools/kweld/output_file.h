#pragma once

#include "support/result.h"

#include <string>
#include <string_view>

namespace kweld::cli {

/// Unlike an atomic write, this also works on a pipe or a terminal.
Result<> write_output(const std::string &path, std::string_view text);
/// Whether that is likely to work. It changes nothing.
Result<> check_output(const std::string &path);

} // namespace kweld::cli
