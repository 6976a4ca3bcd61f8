#include "test/random/generate/patterns.h"

#include "test/random/choices.h"

#include <algorithm>

namespace kweld::test {
namespace {

using enum Pattern::Trait;
using Taps = Pattern::Taps;

std::int64_t shift(Sizer &sizer) { return sizer.strays(12) ? sizer.sizes.between(1, 3) : 0; }

Placement all(const Domain &domain, std::size_t, Sizer &) { return {domain.n}; }
Placement whole_rows(const Domain &domain, std::size_t, Sizer &) {
  return {domain.rows * domain.w};
}
Placement one_row(const Domain &domain, std::size_t, Sizer &) { return {domain.w}; }
Placement only_k(const Domain &, std::size_t k, Sizer &) { return {k}; }
Placement k_more(const Domain &domain, std::size_t k, Sizer &) { return {domain.n + k}; }
Placement k_times(const Domain &domain, std::size_t k, Sizer &) { return {domain.n * k}; }

Placement m_times(const Domain &domain, std::size_t, Sizer &sizer) {
  return {domain.n * sizer.shape.several};
}

Placement shifted(const Domain &domain, std::size_t, Sizer &sizer) {
  const std::int64_t base = shift(sizer);
  return {domain.n + base, 0, base};
}

Placement strided(const Domain &domain, std::size_t, Sizer &sizer) {
  const std::int64_t stride =
      sizer.strays(10) ? sizer.sizes.one_of({-2, -1, 1, 2, 3}) : sizer.shape.stride;
  const std::int64_t span = std::abs(stride) * std::int64_t(domain.n - 1);
  const std::int64_t first = shift(sizer);
  return {std::size_t(first + span + 1), stride, first + (stride < 0 ? span : 0)};
}

Placement pitched(const Domain &domain, std::size_t, Sizer &sizer) {
  const auto pitch = std::int64_t(domain.w + (sizer.strays(10) ? 1 : 0));
  const std::int64_t base = shift(sizer);
  return {domain.rows * pitch + base, pitch, base};
}

/// Whether the sum wraps depends on the sizes.
Placement within_a_byte(const Domain &, std::size_t, Sizer &sizer) {
  return {256, 0, sizer.strays(30) ? std::int64_t(sizer.sizes.between(200, 256)) : 0};
}

Placement for_each_group(const Domain &domain, std::size_t, Sizer &) {
  return {domain.range.global[0] / domain.range.local[0]};
}

} // namespace

const std::vector<Pattern> &patterns() {
  static const std::vector<Pattern> table{
      {1, injective, Taps::one, {"$i"}, all},
      {6, injective, Taps::one, {"$i + $b", "(size_t)$i + $b"}, shifted},
      {8, injective, Taps::one, {"$i * $s + $b", "mad24((int)$i, (int)$s, (int)$b)"}, strided},
      {8, injective, Taps::one, {"$r * $s + $x + $b"}, pitched},
      {3, injective, Taps::one, {"$i + $k"}, k_more},
      {3, injective, Taps::one, {"n - 1 - $i"}, all},
      {2, injective, Taps::one, {"($i + $k) % n"}, all},
      {2, injective, Taps::one, {"$i ^ 1"}, k_more},
      {4, injective, Taps::one, {"$x * rows + $r"}, whole_rows},
      {2, injective, Taps::one, {"$r * w + (w - 1 - $x)", "(rows - 1 - $r) * w + $x"}, whole_rows},
      {2, injective, Taps::one, {"$i * $k", "$i * $k + $k - 1"}, k_times},
      {4, injective, Taps::k, {"$i * $k + t"}, k_times},
      {4, injective, Taps::m, {"$i * m + t"}, m_times},
      {2, injective, Taps::m, {"t * n + $i"}, m_times},
      {24,
       injective | asks_group | aligned,
       Taps::one,
       {"get_group_id(0) * G + get_global_offset(0) + (G - 1 - L)",
        "get_group_id(0) * G + get_global_offset(0) + (L + $k) % G"},
       all},
      {8, for_group | asks_group | aligned, Taps::one, {"get_group_id(0)"}, for_each_group},
      // The rest can only be read, or updated atomically.
      {5, 0, Taps::k, {"$i + t"}, k_more},
      {6,
       0,
       Taps::k,
       {"clamp((int)$i + t - 1, 0, (int)n - 1)", "min(($I)($i + t), ($I)(n - 1))",
        "$i >= t ? $i - t : 0"},
       all},
      {6,
       0,
       Taps::k,
       {"$r * w + clamp((int)$x + t - 1, 0, (int)w - 1)",
        "clamp((int)$r + t - 1, 0, (int)rows - 1) * w + $x",
        "max((int)$r - t % 2, 0) * w + min((int)$x + t / 2, (int)w - 1)"},
       whole_rows},
      {3, contended, Taps::one, {"0", "$i % $k"}, only_k},
      {2, contended, Taps::one, {"$x"}, one_row},
      {3, contended, Taps::one, {"$r", "$i / $k", "$i >> 2", "$i & ~3"}, all},
      {5, contended, Taps::one, {"$g"}, all},
      {3, 0, Taps::one, {"(uchar)$i", "(uchar)($i + $b)", "(char)($i + $b) + 128"}, within_a_byte},
      {8, unaligned, Taps::one, {"$i"}, k_more},
  };
  return table;
}

std::string respell_element(Dice &dice, const std::map<char, std::string> &texts) {
  // The index type holds 8 more than any element's number, and a `short` holds every number.
  const char *form = dice.one_of({
      "($r * w + $x)",
      "($r * w + $x)",
      "($i / $k * $k + $i % $k)",
      "($i / m * m + $i % m)",
      "(($i >> 2 << 2) | ($i & 3))",
      "min($i, ($I)(n - 1))",
      "clamp((int)$i, 0, (int)n - 1)",
      "mad24((int)$r, (int)w, (int)$x)",
      "((int)$i)",
      "((uint)$i)",
      "((long)$i)",
      "((short)$i)",
      "((ushort)$i)",
      "(($I)($i + $k) - $k)",
      "((uint)$i - 5U + 5U)",
  });
  return choice(substitute(form, texts), {texts.at('i')});
}

} // namespace kweld::test
