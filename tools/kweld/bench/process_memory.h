#pragma once

#include <string>
#include <vector>

// Sizes are in bytes, as /proc gives them.

namespace kweld::bench {

/// Without the libraries whose file names start with one of `except`.
double resident_memory(const std::vector<std::string> &except = {});

/// The compiler detaches itself from the program that starts it. This keeps it our child.
void adopt_orphans();

/// The highest peak among this process's live children.
double peak_memory_of_children();

} // namespace kweld::bench
