#pragma once

#include <cstdio>
#include <cstdlib>

namespace kweld {

/// States what a phase promises. It is checked in every build: a compiler that stops costs one
/// fusion, and one that goes on may cost a result.
inline void ensure(bool kept, const char *promise) {
  if (kept)
    return;
  std::fprintf(stderr, "it broke its promise that %s\n", promise);
  std::abort();
}

} // namespace kweld
