#include "runtime/config/stats.h"

#include <kweld/statistics.hpp>

namespace kweld {
namespace {

template <class To, class From> To convert_counts(const From &from) {
  To to;
  to.kernels_submitted = from.kernels_submitted;
  to.kernels_launched = from.kernels_launched;
  to.compilations = from.compilations;
  to.memory_hits = from.memory_hits;
  to.disk_hits = from.disk_hits;
  to.shared_hits = from.shared_hits;
  to.buffers_internalized = from.buffers_internalized;
  to.refusals = from.refusals;
  return to;
}

} // namespace

statistics get_statistics() { return convert_counts<statistics>(current_stats()); }

statistics operator-(const statistics &later, const statistics &earlier) {
  return convert_counts<statistics>(convert_counts<Stats>(later) - convert_counts<Stats>(earlier));
}

} // namespace kweld
