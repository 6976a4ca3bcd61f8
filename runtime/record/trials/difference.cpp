#include "runtime/record/trials/difference.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace kweld::record {
namespace {

double half_value(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10U & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

double floating_value(std::uint64_t bits, std::uint32_t size) {
  if (size == sizeof(double))
    return std::bit_cast<double>(bits);
  return size == sizeof(float) ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                               : half_value(bits);
}

/// Numbers the values in order, with -0 just below +0.
std::uint64_t rank_of(std::uint64_t bits, std::uint32_t size) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * size - 1);
  return (bits & sign) != 0 ? sign - 1 - (bits & ~sign) : sign + bits;
}

std::optional<std::string> compare_elements(std::uint64_t fused, std::uint64_t unfused,
                                            ElementType type, std::uint64_t tolerance) {
  std::array<char, 128> text{};
  if (!type.floating) {
    std::snprintf(text.data(), text.size(), "%#lx fused, %#lx unfused", fused, unfused);
    return text.data();
  }
  const double a = floating_value(fused, type.size);
  const double b = floating_value(unfused, type.size);
  const auto [low, high] = std::minmax({rank_of(fused, type.size), rank_of(unfused, type.size)});
  // OpenCL leaves a NaN's sign and payload open.
  if (std::isnan(a) || std::isnan(b) ? std::isnan(a) && std::isnan(b) : high - low <= tolerance)
    return std::nullopt;
  const int digits = type.size == sizeof(double) ? 17 : 9;
  std::snprintf(text.data(), text.size(), "%.*g fused, %.*g unfused (%lu ulps)", digits, a, digits,
                b, high - low);
  return text.data();
}

std::uint64_t element_at(std::string_view bytes, std::size_t at, std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data() + at, std::min(size, bytes.size() - at));
  return bits;
}

bool is_padding(std::size_t at, ElementType type) { return type.padded && at / type.size % 4 == 3; }

bool is_approximately_equal(std::string_view fused, std::string_view unfused, ElementType type) {
  const auto value_at = [&](std::string_view bytes, std::size_t at) {
    return floating_value(element_at(bytes, at, type.size), type.size);
  };
  double largest = 0;
  for (std::size_t at = 0; type.floating && at < unfused.size(); at += type.size)
    if (const double value = value_at(unfused, at); std::isfinite(value))
      largest = std::max(largest, std::abs(value));
  const double slack = largest / (type.size == 2 ? 100 : 1000);
  std::size_t outliers = 0;
  for (std::size_t at = 0; at < fused.size(); at += type.size) {
    if (element_at(fused, at, type.size) == element_at(unfused, at, type.size) ||
        is_padding(at, type))
      continue;
    const double a = type.floating ? value_at(fused, at) : 0;
    const double b = type.floating ? value_at(unfused, at) : INFINITY;
    outliers += std::abs(a - b) <= slack || (std::isnan(a) && std::isnan(b)) ? 0 : 1;
  }
  return outliers * 100 <= fused.size() / type.size;
}

} // namespace

ElementType element_type_of(std::string_view type_name) {
  constexpr std::pair<std::string_view, ElementType> types[] = {
      {"half", {2, true}}, {"float", {4, true}}, {"double", {8, true}}, {"short", {2}},
      {"ushort", {2}},     {"int", {4}},         {"uint", {4}},         {"long", {8}},
      {"ulong", {8}},      {"char", {1}},        {"uchar", {1}}};
  const std::size_t end = type_name.find_last_not_of("0123456789* ") + 1;
  const bool padded = type_name.substr(end, 2) == "3*" || type_name.substr(end, 2) == "3 ";
  type_name = type_name.substr(0, end);
  type_name.remove_prefix(type_name.rfind(' ') + 1);
  for (const auto &[name, type] : types)
    if (name == type_name)
      return {type.size, type.floating, padded};
  return {};
}

ElementType element_type_of(const ImageFormat &format) {
  using enum ChannelType;
  if (format.channel == single || format.channel == int32 || format.channel == uint32)
    return {4, format.channel == single};
  const bool is_short =
      std::ranges::count(std::array{snorm16, unorm16, int16, uint16, half}, format.channel) != 0;
  return {is_short ? 2U : 1U, format.channel == half};
}

std::optional<Difference> first_difference(std::string_view fused, std::string_view unfused,
                                           ElementType type, Tolerance tolerance) {
  // A buffer that kernels take as bytes may hold floating-point values too.
  constexpr ElementType guesses[] = {{sizeof(float), true}, {sizeof(double), true}};
  const auto is_close_as = [&](ElementType each) {
    return is_approximately_equal(fused, unfused, each);
  };
  if (tolerance.approximate &&
      (is_close_as(type) || (type.size == 1 && std::ranges::any_of(guesses, is_close_as))))
    return std::nullopt;
  for (std::size_t at = 0; at < fused.size(); at += type.size) {
    const std::uint64_t a = element_at(fused, at, type.size);
    const std::uint64_t b = element_at(unfused, at, type.size);
    const bool is_whole = at + type.size <= fused.size();
    if (a == b || is_padding(at, type))
      continue;
    if (auto values = compare_elements(a, b, is_whole ? type : ElementType{}, tolerance.ulps))
      return Difference{at / type.size, *std::move(values)};
  }
  return std::nullopt;
}

} // namespace kweld::record
