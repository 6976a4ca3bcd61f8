#pragma once

#include "support/digest.h"

#include <string_view>

// What `kweld run` and the layer agree on, so that libraries keep only binaries whose source the
// layer has seen.

namespace kweld::record {

/// The layer stores this entry with the source of any binary. If it is gone, so are those sources.
inline Digest origins_key() { return digest_of(std::string_view("origins 1")); }

/// Begins a build option that serves only to change the key of a library's cache. The driver is not
/// given it, so that its own cache still hits.
inline constexpr std::string_view cache_option = "-DKWELD_BINARIES_";

} // namespace kweld::record
