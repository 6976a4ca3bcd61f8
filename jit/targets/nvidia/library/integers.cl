// T is the type, U its unsigned twin, and WIDE a type of twice the width.
#define INTEGER_FUNCTIONS(T, U, WIDE, lowest, highest)                                             \
  static T OWN(saturate)(WIDE x) { return x > highest ? highest : x < lowest ? lowest : x; }       \
  DEFINE(T, max, T a, T b) { return a > b ? a : b; }                                               \
  DEFINE(T, min, T a, T b) { return a < b ? a : b; }                                               \
  DEFINE(T, clamp, T x, T low, T high) { return OWN(min)(OWN(max)(x, low), high); }                \
  DEFINE(U, abs, T x) { return x > 0 ? (U)x : -(U)x; }                                             \
  DEFINE(U, abs_diff, T a, T b) { return a > b ? (U)a - (U)b : (U)b - (U)a; }                      \
  DEFINE(T, add_sat, T a, T b) { return OWN(saturate)((WIDE)a + b); }                              \
  DEFINE(T, sub_sat, T a, T b) { return lowest == 0 && a < b ? 0 : OWN(saturate)((WIDE)a - b); }   \
  DEFINE(T, mad_sat, T a, T b, T c) { return OWN(saturate)((WIDE)a * b + c); }                     \
  DEFINE(T, hadd, T a, T b) { return (a >> 1) + (b >> 1) + (a & b & 1); }                          \
  DEFINE(T, rhadd, T a, T b) { return (a >> 1) + (b >> 1) + ((a | b) & 1); }                       \
  DEFINE(T, mul_hi, T a, T b) { return (WIDE)a * b >> 8 * sizeof(T); }                             \
  DEFINE(T, mad_hi, T a, T b, T c) { return (U)OWN(mul_hi)(a, b) + (U)c; }                         \
  DEFINE(T, clz, T x) { return __builtin_clzg((U)x, 8 * (int)sizeof(T)); }                         \
  DEFINE(T, ctz, T x) { return __builtin_ctzg((U)x, 8 * (int)sizeof(T)); }                         \
  DEFINE(T, popcount, T x) { return __builtin_popcountg((U)x); }                                   \
  DEFINE(T, rotate, T x, T by) {                                                                   \
    const uint mask = 8 * sizeof(T) - 1;                                                           \
    return (U)x << (by & mask) | (U)x >> (-(U)by & mask);                                          \
  }

#define UPSAMPLE(T, U, WIDE)                                                                       \
  DEFINE(WIDE, upsample, T high, U low) { return (WIDE)((ulong)high << 8 * sizeof(T) | low); }

#define MULTIPLY_24(T, multiply)                                                                   \
  DEFINE(T, mul24, T a, T b) { return multiply(a, b); }                                            \
  DEFINE(T, mad24, T a, T b, T c) { return (uint)a * (uint)b + (uint)c; }

#define CODE c
INTEGER_FUNCTIONS(char, uchar, int, -128, 127)
UPSAMPLE(char, uchar, short)
#undef CODE
#define CODE h
INTEGER_FUNCTIONS(uchar, uchar, uint, 0, 255)
UPSAMPLE(uchar, uchar, ushort)
#undef CODE
#define CODE s
INTEGER_FUNCTIONS(short, ushort, int, -32768, 32767)
UPSAMPLE(short, ushort, int)
#undef CODE
#define CODE t
INTEGER_FUNCTIONS(ushort, ushort, uint, 0, 65535)
UPSAMPLE(ushort, ushort, uint)
#undef CODE
#define CODE i
INTEGER_FUNCTIONS(int, uint, long, -__INT_MAX__ - 1, __INT_MAX__)
UPSAMPLE(int, uint, long)
MULTIPLY_24(int, __nvvm_mul24_i)
#undef CODE
#define CODE j
INTEGER_FUNCTIONS(uint, uint, ulong, 0, ~0U)
UPSAMPLE(uint, uint, ulong)
MULTIPLY_24(uint, __nvvm_mul24_ui)
DEFINE(float, nan, uint payload) { return __builtin_astype(0x7fffffff, float); }
#undef CODE
#define CODE l
INTEGER_FUNCTIONS(long, ulong, __int128, -__LONG_MAX__ - 1, __LONG_MAX__)
#undef CODE
#define CODE m
INTEGER_FUNCTIONS(ulong, ulong, unsigned __int128, 0, ~0UL)
DEFINE(double, nan, ulong payload) { return __builtin_astype(0xfff8000000000000, double); }
#undef CODE
