#include "runtime/model/capture.h"

#include "runtime/model/encoding.h"

namespace kweld {
namespace {

constexpr std::string_view capture_magic = "kweld capture ";
/// The encodings of the jobs belong to the format: when they change, so does the version.
constexpr std::string_view capture_version = "1\n";

} // namespace

std::string encode_capture(const Capture &capture) {
  const std::string body = encode(capture);
  return std::string(capture_magic).append(capture_version).append(digest_of(body).view()) + body;
}

Result<Capture> decode_capture(std::string_view bytes) {
  if (!bytes.starts_with(capture_magic))
    return fail(ErrorKind::damaged, "it is not a kweld capture");
  bytes.remove_prefix(capture_magic.size());
  if (!bytes.starts_with(capture_version))
    return fail(ErrorKind::unsupported, "the capture comes from a later release of kweld");
  bytes.remove_prefix(capture_version.size());

  const std::string_view checksum = bytes.substr(0, sizeof(Digest));
  bytes.remove_prefix(checksum.size());
  if (checksum != digest_of(bytes).view())
    return fail(ErrorKind::damaged, "the capture is truncated or damaged");
  KWELD_ASSIGN(Capture capture, decode<Capture>(bytes));
  if (capture.request.kind < protocol::MessageKind::inspect ||
      capture.request.kind > protocol::MessageKind::fuse)
    return fail(ErrorKind::damaged, "the capture holds no request");
  return capture;
}

} // namespace kweld
