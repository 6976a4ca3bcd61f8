#pragma once

#include <array>
#include <cstdint>

namespace kweld {

enum class ImageType : std::uint8_t { line, line_array, plane, plane_array, volume };

/// These two have OpenCL's numbers, and may hold others of them.
enum class ChannelOrder : std::uint16_t { r = 0x10B0, a, rg, ra, rgb, rgba, bgra, argb };
enum class ChannelType : std::uint16_t {
  snorm8 = 0x10D0,
  snorm16,
  unorm8,
  unorm16,
  int8 = 0x10D7,
  int16,
  int32,
  uint8,
  uint16,
  uint32,
  half,
  single,
};

struct ImageFormat {
  ImageType type = ImageType::plane;
  ChannelOrder order = ChannelOrder::rgba;
  ChannelType channel = ChannelType::single;
  /// A power of two, up to 16.
  std::uint8_t texel_bytes = 16;
  bool operator==(const ImageFormat &) const = default;
};

/// As a memory, it is its texels with no gaps, whatever the driver's own layout is.
struct Image {
  ImageFormat format;
  /// An array's layers follow its last dimension. Unused dimensions have size 1.
  std::array<std::uint32_t, 3> extent{1, 1, 1};

  [[nodiscard]] std::uint64_t bytes() const {
    return std::uint64_t{format.texel_bytes} * extent[0] * extent[1] * extent[2];
  }
  bool operator==(const Image &) const = default;
};

/// The fields of a sampler's state, which is the number that OpenCL C has for it.
namespace sampling {
inline constexpr std::uint32_t normalized = 1;
inline constexpr std::uint32_t addressing = 14;
inline constexpr std::uint32_t clamp_to_edge = 2;
inline constexpr std::uint32_t clamp_to_border = 4;
inline constexpr std::uint32_t repeat = 6;
inline constexpr std::uint32_t mirrored_repeat = 8;
inline constexpr std::uint32_t nearest = 16;
inline constexpr std::uint32_t linear = 32;
} // namespace sampling

/// What is known of a driver's images where OpenCL leaves it a choice. The defaults claim nothing.
struct ImageRules {
  /// How a normalized integer is read. Either way, it is written by rounding to the nearest even.
  enum class Scaling : std::uint8_t { unknown, by_reciprocal, by_division };
  Scaling scaling = Scaling::unknown;
  /// Whether `float` channels keep every number, and `half` ones round as `vstore_half` does.
  bool keeps_floats = false;
  bool rounds_halves = false;
  /// Against OpenCL, a format without alpha has 0 for it: in integer texels, and in the border.
  bool has_clear_integers = false;
  bool has_clear_border = false;
  /// Whether images are ordinary memory, so that a kernel may take one both to read and to write.
  bool is_coherent = false;
};

} // namespace kweld
