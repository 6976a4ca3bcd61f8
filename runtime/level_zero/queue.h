#pragma once

#include "runtime/level_zero/session.h"

namespace kweld::level_zero {

Result<std::shared_ptr<DriverQueue>> open_queue(const SessionPtr &session,
                                                const QueueProperties &properties);

} // namespace kweld::level_zero
