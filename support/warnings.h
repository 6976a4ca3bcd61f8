#pragma once

#include <string_view>

// Warnings are single lines on standard error that start with "kweld: ".

namespace kweld {

void warn(std::string_view message);

/// Prints only the first time that this process passes `topic`.
void warn_once(std::string_view topic, std::string_view message);

} // namespace kweld
