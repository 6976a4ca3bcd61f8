#include "runtime/model/program.h"

#include "runtime/model/encoding.h"

#include <cstring>

namespace kweld {

std::vector<ByteRange> bytes_to_fix(const Parameter *parameter, std::size_t size) {
  if (parameter != nullptr && parameter->size == size && !parameter->significant.empty())
    return parameter->significant;
  return {{0, static_cast<std::uint32_t>(size)}};
}

std::optional<std::uint32_t> spirv_version(std::string_view bytes) {
  constexpr std::uint32_t magic = 0x07230203;
  std::array<std::uint32_t, 5> header{};
  if (bytes.size() < sizeof header || bytes.size() % sizeof magic != 0)
    return std::nullopt;
  std::memcpy(header.data(), bytes.data(), sizeof header);
  if (header[0] != magic)
    return std::nullopt;
  return (header[1] >> 16 & 0xff) * 10 + (header[1] >> 8 & 0xff);
}

Digest digest_of(const Program &program) { return digest_of(encode(program)); }

} // namespace kweld
