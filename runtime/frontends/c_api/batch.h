#pragma once

#include "runtime/frontends/c_api/context.h"

struct kweld_batch {
  std::shared_ptr<kweld::c_api::Host> host;
  kweld::Batch batch;
  kweld::c_api::MemoryNames names;

  /// The argument with which the caller would name the start of one of the batch's allocations.
  [[nodiscard]] kweld_argument argument_for(const kweld::Memory &memory) const;
};

namespace kweld::c_api {

/// From the flags of `kweld_queue_submit` and `kweld_compile`.
Result<FusionOptions> options_from(std::uint32_t flags);

} // namespace kweld::c_api
