#include "runtime/layer/origins.h"

#include "runtime/engine/engine.h"
#include "runtime/engine/stored_compiler.h"
#include "runtime/model/encoding.h"

namespace kweld::layer {
namespace {

/// Unlike a plan, an origin cannot be made again, so it must outlast the compiler's build. The
/// number is that of `Program`'s encoding.
Digest origin_key(std::string_view binary) {
  return digest_of("origin 1 " + digest_of(binary).hex());
}

} // namespace

void remember_origin(std::string_view binary, const Program &program) {
  default_compiler()->store().save({.key = origin_key(binary),
                                    .kind = "origin",
                                    .label = "the source of a driver binary",
                                    .payload = encode(program)});
}

std::optional<Program> recall_origin(std::string_view binary) {
  const auto payload = default_compiler()->store().load(origin_key(binary));
  Program program;
  if (!payload || !Decoder(*payload).read_whole(program))
    return std::nullopt;
  return program;
}

} // namespace kweld::layer
