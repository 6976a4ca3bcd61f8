#include "runtime/model/capture.h"

#include "runtime/model/encoding.h"
#include "runtime/model/request.h"

namespace kweld {
namespace {

constexpr std::string_view capture_magic = "kweld capture ";
/// The encodings of the jobs belong to the format: when they change, so does the version.
constexpr std::string_view capture_version = "2\n";

template <std::size_t Count> bool read_first_fields(Decoder &decoder, auto &value) {
  return [&]<std::size_t... Field>(std::index_sequence<Field...>) {
    return decoder.read(std::get<Field>(fields_of(value))...);
  }(std::make_index_sequence<Count>());
}

/// In format 1, `FusionOptions` ended with `relaxed_math`, a `Request` with `values_size`, and a
/// `Device` with `cache_bytes`.
Result<> migrate_from_format_1(protocol::Message &request) {
  FusionJob job;
  Program program;
  const bool is_fusion = request.kind == protocol::MessageKind::fuse;
  constexpr std::size_t end_of_options = 2 * sizeof(Digest) + 2;
  if (is_fusion) {
    request.payload.insert(std::min(end_of_options, request.payload.size()), encode(false));
    Request old;
    if (Decoder start(request.payload); read_first_fields<8>(start, old))
      request.payload.insert(request.payload.size() - start.rest().size(), encode(old.images));
  }
  Decoder decoder(request.payload);
  if (!(is_fusion ? decoder.read(job.request, job.variant, job.sample) : decoder.read(program)) ||
      !read_first_fields<17>(decoder, job.device))
    return fail(ErrorKind::damaged, "the capture is truncated or damaged");
  request.payload.insert(request.payload.size() - decoder.rest().size(),
                         encode(job.device.address_bits) + encode(job.device.chosen_format));
  return {};
}

} // namespace

std::string encode_capture(const Capture &capture) {
  const std::string body = encode(capture);
  return std::string(capture_magic).append(capture_version).append(digest_of(body).view()) + body;
}

Result<Capture> decode_capture(std::string_view bytes) {
  if (!bytes.starts_with(capture_magic))
    return fail(ErrorKind::damaged, "it is not a kweld capture");
  bytes.remove_prefix(capture_magic.size());
  const bool is_format_1 = bytes.starts_with("1\n");
  if (!is_format_1 && !bytes.starts_with(capture_version))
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
  if (is_format_1)
    KWELD_TRY(migrate_from_format_1(capture.request));
  return capture;
}

} // namespace kweld
