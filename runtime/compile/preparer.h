#pragma once

#include "runtime/compile/demand.h"
#include "runtime/model/plan.h"

// The client of kweld-prepare, which does the slow part of making a plan in a process of its own:
// it has the plan compiled, has the driver build its code, and stores both. A driver that builds
// inside the program would hold up the program's own builds, its launches and its exit.

namespace kweld::preparer {

/// Bytes that the client may send after its request, in this order. Until then the job gets only
/// the processor time that nothing else wants. Closing the socket ends the work.
enum class Order : char { hurry_if_promising = 'p', hurry = 'h', finish_alone = 'f' };

struct Answer {
  /// An encoded `Plan` or `Inspection`.
  std::string payload;
  std::uint64_t compilations = 0;
  std::uint64_t disk_hits = 0;
  std::uint64_t shared_hits = 0;
  std::uint64_t driver_builds = 0;
};

/// These block, and give up as soon as the program is ending. Without kweld-prepare, they ask the
/// compiler directly.
Result<Plan> fuse(const FusionJob &job, Demand &demand);
Result<Inspection> inspect(const Program &program, const Device &device,
                           const std::string &directory, const Demand &demand);

} // namespace kweld::preparer
