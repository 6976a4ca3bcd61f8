#pragma once

#include "runtime/model/image.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kweld::record {

/// How to read a buffer's bytes.
struct ElementType {
  std::uint32_t size = 1;
  bool floating = false;
  /// Every fourth is the padding of a vector of three, whose value is undefined.
  bool padded = false;
};

/// Of a parameter's type, such as "float4*". A vector counts as its lanes, and a struct as bytes.
ElementType element_type_of(std::string_view type_name);
/// Of one channel.
ElementType element_type_of(const ImageFormat &format);

struct Difference {
  std::uint64_t index = 0;
  /// Such as "1.5 fused, 1.25 unfused (2097152 ulps)".
  std::string values;
};

struct Tolerance {
  std::uint64_t ulps = 0;
  /// For arithmetic that may rightly differ. Floating-point values may then be off by a thousandth
  /// of the largest among them, and one element in a hundred, as behind a threshold, by any amount.
  bool approximate = false;
};

/// The first element that differs by more than the tolerance. Integers must be equal.
std::optional<Difference> first_difference(std::string_view fused, std::string_view unfused,
                                           ElementType type, Tolerance tolerance);

} // namespace kweld::record
