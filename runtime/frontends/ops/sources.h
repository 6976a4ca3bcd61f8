#pragma once

/// The text of each file in kernels/.
namespace kweld::ops::sources {

extern const char *const common;
extern const char *const dot;
extern const char *const reduce;
extern const char *const rows;
extern const char *const tiled;
extern const char *const transpose;

} // namespace kweld::ops::sources
