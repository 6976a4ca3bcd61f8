#pragma once

#include "runtime/backends/level_zero/session.h"

namespace kweld::level_zero {

Result<std::shared_ptr<Module>> build_spirv(const SessionPtr &session, std::string_view spirv,
                                            const std::string &options,
                                            std::span<const SpecializationConstant> constants);

Result<std::shared_ptr<Module>> load_native(const SessionPtr &session, std::string_view binary);

} // namespace kweld::level_zero
