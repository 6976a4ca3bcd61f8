#pragma once

#include "runtime/execute/backend.h"

namespace kweld {

/// Sets `size` bytes to copies of `pattern`.
Launch fill_launch(std::shared_ptr<Memory> target, std::uint64_t offset, std::uint64_t size,
                   std::string_view pattern);
Launch copy_launch(std::shared_ptr<Memory> target, std::uint64_t target_offset,
                   std::shared_ptr<Memory> source, std::uint64_t source_offset, std::uint64_t size);

/// Finds what a driver would reject, without building anything: the count, kinds and sizes of
/// arguments (`kernel_argument`); work-group sizes, local memory, and a fill's or copy's bounds
/// (`invalid_argument`). A queue does not call this: a front end does, before it records.
Result<> check_launch(const Launch &launch, const Device &device);

} // namespace kweld
