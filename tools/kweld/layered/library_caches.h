#pragma once

#include "tools/kweld/layered/child.h"

namespace kweld::cli {

/// A binary that a library kept from a plain run cannot be fused. These variables have libraries
/// keep other binaries, which they build from source once, in the layer's sight. Where kweld's
/// cache is off or unusable, those last only as long as `scratch`.
Variables redirect_library_caches(const Scratch &scratch);

} // namespace kweld::cli
