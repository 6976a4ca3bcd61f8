#include "runtime/frontends/layer/origins.h"

#include "runtime/compile/default_compiler.h"
#include "runtime/execute/engine.h"
#include "runtime/model/encoding.h"

#include <deque>
#include <mutex>

namespace kweld::layer {
namespace {

std::mutex origins_mutex;

/// Unlike a plan, an origin cannot be made again, so it must outlast the compiler's build. The
/// number is that of `Program`'s encoding.
Digest origin_key(const Digest &binary) { return digest_of("origin 1 " + binary.hex()); }

/// A library may load a binary again before the background has stored its origin.
std::map<Digest, std::string> &latest_origins() {
  static auto &origins = *new std::map<Digest, std::string>;
  return origins;
}

} // namespace

void remember_origin(const Digest &binary, const Program &program) {
  constexpr std::size_t most_kept = 16;
  const std::string payload = encode(program);
  save_in_background({.key = origin_key(binary),
                      .kind = "origin",
                      .label = "the source of a driver binary",
                      .payload = payload});
  const std::lock_guard lock(origins_mutex);
  if (latest_origins().size() == most_kept)
    latest_origins().erase(latest_origins().begin());
  latest_origins()[binary] = payload;
}

std::optional<Program> recall_origin(const Digest &binary) {
  auto payload = default_compiler()->store().load(origin_key(binary));
  if (const std::lock_guard lock(origins_mutex); latest_origins().contains(binary))
    payload = latest_origins()[binary];
  Program program;
  if (!payload || !Decoder(*payload).read_whole(program))
    return std::nullopt;
  return program;
}

} // namespace kweld::layer
