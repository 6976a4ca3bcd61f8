#include "runtime/frontends/ops/variants.h"

#include "runtime/execute/group_size.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/api/stream.h"
#include "runtime/frontends/ops/sources.h"
#include "runtime/frontends/ops/tuning.h"

#include <map>

namespace kweld::ops {
namespace {

std::string options_of(const Variant &variant) {
  std::string options;
  const auto define = [&](const char *name, std::uint32_t value) {
    options.append(" -D").append(name).append("=").append(std::to_string(value));
  };
  define("THREADS", variant.threads);
  define("TEAM", variant.team_size);
  define("WIDTH", variant.width);
  define("HELD", variant.held);
  define("PARTS", variant.parts);
  define("RUN", variant.run);
  define("RAGGED", variant.ragged);
  define("MAXIMUM", variant.maximum);
  define("TRANSPOSE_A", variant.transpose_a);
  define("TRANSPOSE_B", variant.transpose_b);
  define("HALF", variant.half);
  return options;
}

std::optional<kernel> build_if_it_fits(const Call &call, const Variant &variant) {
  kernel code =
      program::from_source(call.commands().get_device(),
                           std::string(sources::common) + variant.source, options_of(variant))
          .get_kernel(variant.name);
  // Asking makes the driver compile the source, which a fused run has no other use for.
  if (variant.threads <= profile_of(call.device()).safe_group_items)
    return code;
  const auto built = detail::internals::state_of(code)->built->driver_kernel();
  // Some drivers refuse to build a kernel whose required group does not fit.
  if (!built && built.error().kind == ErrorKind::build_failed && variant.threads > 1)
    return std::nullopt;
  const KernelLimits &limits = detail::checked(built)->limits();
  const Extent group = limits.required_group.value_or(Extent{variant.threads, 1, 1});
  if (!group_fits(call.device(), limits, group) ||
      limits.local_memory_bytes > call.device().local_memory_bytes)
    return std::nullopt;
  return code;
}

} // namespace

const kernel *build(const Call &call, Variant variant) {
  static std::mutex mutex;
  // Like the devices, it lasts as long as the process.
  static auto &builds = *new std::map<std::pair<const Device *, Variant>, std::optional<kernel>>;
  variant.half = call.is_half();
  const std::pair key(&call.device(), variant);

  std::unique_lock lock(mutex);
  auto found = builds.find(key);
  if (found == builds.end()) {
    lock.unlock();
    std::optional<kernel> built = build_if_it_fits(call, variant);
    lock.lock();
    found = builds.try_emplace(key, std::move(built)).first;
  }
  const std::optional<kernel> &code = found->second;
  return code ? &*code : nullptr;
}

bool are_few(std::size_t rows, const Device &device) {
  return rows < std::size_t{2} * device.compute_units;
}

std::uint32_t team_size_for(std::size_t vectors, std::uint32_t threads) {
  constexpr std::size_t narrowest_team = 8;
  return std::min<std::size_t>(std::max(std::bit_ceil(vectors) / 4, narrowest_team), threads);
}

nd_range<1> teams_of(const Variant &variant, std::size_t rows) {
  return {rounded_up(rows * variant.team_size, variant.threads), variant.threads};
}

event nothing_to_do(const Call &call) {
  const auto &stream = detail::stream_of(call.commands());
  return detail::make_event(stream->marker(), stream);
}

} // namespace kweld::ops

void kweld::detail::try_schedule(const device &target, const Schedule &schedule) {
  use_schedule(internals::state_of(target)->description(), schedule);
}
