#pragma once

#include "runtime/level_zero/session.h"

namespace kweld::level_zero {

/// The version in a module's header (14 is 1.4), or nothing if the bytes are not SPIR-V.
std::optional<std::uint32_t> spirv_version(std::string_view bytes);

Result<std::shared_ptr<Module>> build_spirv(const SessionPtr &session, std::string_view spirv,
                                            const std::string &options,
                                            std::span<const SpecializationConstant> constants);

Result<std::shared_ptr<Module>> load_native(const SessionPtr &session, std::string_view binary);

} // namespace kweld::level_zero
