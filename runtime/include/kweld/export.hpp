#pragma once

#define KWELD_API __attribute__((visibility("default")))

namespace kweld::detail {

/// The library's way into the private parts of the public classes.
struct internals;

} // namespace kweld::detail
