#include "runtime/record/origins.h"

#include "runtime/compile/default_compiler.h"
#include "runtime/model/encoding.h"
#include "runtime/record/library_caches.h"

#include <map>
#include <mutex>

namespace kweld::record {
namespace {

std::mutex origins_mutex;

/// Unlike a plan, an origin cannot be made again, so it must outlast the compiler's build. The
/// number is that of `Program`'s encoding.
Digest origin_key(const Digest &binary) { return digest_of("origin 1 " + binary.hex()); }

/// A library may load a binary again before the background has stored its origin.
auto &latest_origins = *new std::map<Digest, Program>;

} // namespace

void remember_origin(const Digest &binary, const Program &program) {
  constexpr std::size_t max_kept = 16;
  save_in_background({.key = origin_key(binary),
                      .kind = "origin",
                      .label = "the source of a driver binary",
                      .payload = encode(program)});
  const std::lock_guard lock(origins_mutex);
  if (latest_origins.empty())
    save_in_background({.key = origins_key(),
                        .kind = "origin",
                        .label = "that the sources of libraries' binaries are known"});
  if (latest_origins.size() == max_kept)
    latest_origins.erase(latest_origins.begin());
  latest_origins[binary] = program;
}

std::optional<Program> recall_origin(const Digest &binary) {
  auto stored = default_compiler()->load<Program>(origin_key(binary));
  const std::lock_guard lock(origins_mutex);
  return latest_origins.contains(binary) ? latest_origins[binary] : std::move(stored);
}

} // namespace kweld::record
