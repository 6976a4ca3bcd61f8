#pragma once

#include "runtime/backends/level_zero/stream.h"

namespace kweld::level_zero {

Result<std::shared_ptr<DriverQueue>> open_queue(const SessionPtr &session,
                                                const QueueProperties &properties,
                                                const std::optional<BorrowedList> &borrowed = {});

} // namespace kweld::level_zero
