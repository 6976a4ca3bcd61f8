#pragma once

#include <string_view>

// Warnings are single lines on standard error that start with "kweld: ".

namespace kweld {

/// Whether SYCL_RT_WARNING_LEVEL asks why fusions are cancelled or refused.
[[nodiscard]] bool explains_refusals();

/// Prints only if `explains_refusals()`.
void explain(std::string_view message);

/// Prints at any level.
void warn(std::string_view message);

/// Prints at any level, but only the first time that this process passes `topic`.
void warn_once(std::string_view topic, std::string_view message);

/// Lets every topic print once more.
void forget_warnings();

} // namespace kweld
