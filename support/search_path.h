#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kweld {

/// The entries of a variable that separates them with colons, as PATH does. None is empty.
std::vector<std::string> entries_of_variable(const char *name);

/// The path of `name` in the first of the folders where it may be executed.
std::optional<std::string> find_executable(const std::string &name,
                                           const std::vector<std::string> &folders);

} // namespace kweld
