#pragma once

#include <concepts>
#include <cstdint>

namespace kweld {
namespace detail {

template <int Bit> struct flag {
  static constexpr std::uint64_t mask = std::uint64_t{1} << Bit;
};

template <class T>
concept is_property = requires {
  { T::mask } -> std::same_as<const std::uint64_t &>;
};

} // namespace detail

namespace property {

namespace queue {
struct in_order : detail::flag<0> {};
struct enable_profiling : detail::flag<1> {};
struct enable_fusion : detail::flag<2> {};
} // namespace queue

/// Of an accessor: the old content is not needed.
struct no_init : detail::flag<3> {};

/// Of a buffer or an accessor: each element is used by one work-item, or by one work-group, and
/// its value is not needed after the fusion.
struct promote_private : detail::flag<4> {};
struct promote_local : detail::flag<5> {};

/// Of `complete_fusion`: no work-item needs what another of its group wrote in an earlier kernel.
struct no_barriers : detail::flag<6> {};
/// Of `complete_fusion`: fuse now, wherever it is safe, even if it seems not to pay.
struct force_fusion : detail::flag<7> {};
/// Of `complete_fusion`: arithmetic may be rearranged across kernels, which changes last bits.
struct relaxed_math : detail::flag<8> {};

} // namespace property

inline constexpr property::no_init no_init;

class property_list {
public:
  template <detail::is_property... Properties>
  constexpr property_list(Properties... /*properties*/)
      : flags_((std::uint64_t{0} | ... | Properties::mask)) {}

  template <detail::is_property Property> [[nodiscard]] constexpr bool has_property() const {
    return (flags_ & Property::mask) != 0;
  }

private:
  std::uint64_t flags_;
};

} // namespace kweld
