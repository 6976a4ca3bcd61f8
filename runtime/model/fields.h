#pragma once

#include <tuple>
#include <type_traits>

namespace kweld {

#define KWELD_BRACED(...) {__VA_ARGS__}
#define KWELD_TIE(initializers, ...)                                                               \
  if constexpr (requires { std::remove_const_t<Aggregate> KWELD_BRACED initializers; }) {          \
    auto &[__VA_ARGS__] = value;                                                                   \
    return std::tie(__VA_ARGS__);                                                                  \
  } else

/// References to every field of a plain struct. The compiler counts them, so that a new field can
/// never be left out of a cache key; a struct with too many does not compile.
template <class Aggregate> auto fields_of(Aggregate &value) {
  // clang-format off
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l, m)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h)
  KWELD_TIE(({}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g)
  KWELD_TIE(({}, {}, {}, {}, {}, {}), a, b, c, d, e, f)
  KWELD_TIE(({}, {}, {}, {}, {}), a, b, c, d, e)
  KWELD_TIE(({}, {}, {}, {}), a, b, c, d)
  KWELD_TIE(({}, {}, {}), a, b, c)
  KWELD_TIE(({}, {}), a, b)
  KWELD_TIE(({}), a)
  return std::tie();
  // clang-format on
}

#undef KWELD_TIE
#undef KWELD_BRACED

} // namespace kweld
