#include <kweld/ops.hpp>

#include <bit>

namespace kweld::ops {

half::half(float value) : bits(std::bit_cast<std::uint16_t>(static_cast<_Float16>(value))) {}

half::operator float() const { return std::bit_cast<_Float16>(bits); }

} // namespace kweld::ops
