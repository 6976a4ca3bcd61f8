// Math, common, relational and geometric functions of the floating-point type T, over libdevice.

#define NV(name) SUFFIXED(__nv_##name)
#define LLVM(name) SUFFIXED(__builtin_##name)
#define IS_FLOAT (sizeof(T) == 4)

#define FROM_LIBDEVICE_1(name)                                                                     \
  T NV(name)(T);                                                                                   \
  DEFINE(T, name, T x) { return NV(name)(x); }
#define FROM_LIBDEVICE_2(name, Second)                                                             \
  T NV(name)(T, Second);                                                                           \
  DEFINE(T, name, T x, Second y) { return NV(name)(x, y); }
#define FROM_LLVM_1(name)                                                                          \
  DEFINE(T, name, T x) { return LLVM(name)(x); }
#define FROM_LLVM_2(name, llvm_name)                                                               \
  DEFINE(T, name, T x, T y) { return LLVM(llvm_name)(x, y); }

FROM_LIBDEVICE_1(acos) FROM_LIBDEVICE_1(acosh) FROM_LIBDEVICE_1(asin) FROM_LIBDEVICE_1(asinh)
FROM_LIBDEVICE_1(atan) FROM_LIBDEVICE_1(atanh) FROM_LIBDEVICE_1(cbrt) FROM_LIBDEVICE_1(cos)
FROM_LIBDEVICE_1(cosh) FROM_LIBDEVICE_1(cospi) FROM_LIBDEVICE_1(erf) FROM_LIBDEVICE_1(erfc)
FROM_LIBDEVICE_1(exp) FROM_LIBDEVICE_1(exp10) FROM_LIBDEVICE_1(exp2) FROM_LIBDEVICE_1(expm1)
FROM_LIBDEVICE_1(lgamma) FROM_LIBDEVICE_1(log) FROM_LIBDEVICE_1(log10) FROM_LIBDEVICE_1(log1p)
FROM_LIBDEVICE_1(log2) FROM_LIBDEVICE_1(logb) FROM_LIBDEVICE_1(round) FROM_LIBDEVICE_1(rsqrt)
FROM_LIBDEVICE_1(sin) FROM_LIBDEVICE_1(sinh) FROM_LIBDEVICE_1(sinpi) FROM_LIBDEVICE_1(tan)
FROM_LIBDEVICE_1(tanh) FROM_LIBDEVICE_1(tgamma)
FROM_LIBDEVICE_2(atan2, T) FROM_LIBDEVICE_2(fdim, T) FROM_LIBDEVICE_2(fmod, T)
FROM_LIBDEVICE_2(frexp, int *) FROM_LIBDEVICE_2(hypot, T) FROM_LIBDEVICE_2(ldexp, int)
FROM_LIBDEVICE_2(modf, T *) FROM_LIBDEVICE_2(nextafter, T) FROM_LIBDEVICE_2(pow, T)
FROM_LIBDEVICE_2(remainder, T)
FROM_LLVM_1(ceil) FROM_LLVM_1(fabs) FROM_LLVM_1(floor) FROM_LLVM_1(rint) FROM_LLVM_1(sqrt)
FROM_LLVM_1(trunc)
FROM_LLVM_2(copysign, copysign) FROM_LLVM_2(fmax, fmax) FROM_LLVM_2(fmin, fmin)
FROM_LLVM_2(max, fmax) FROM_LLVM_2(min, fmin)

int NV(ilogb)(T);
void NV(sincos)(T, T *, T *);

#define ONE_OVER_PI ((T)0x1.45f306dc9c883p-2)
#define NOT_A_NUMBER LLVM(nan)("")
#define INFINITE LLVM(inf)()

DEFINE(T, fma, T a, T b, T c) { return LLVM(fma)(a, b, c); }
DEFINE(T, mad, T a, T b, T c) { return LLVM(fma)(a, b, c); }
DEFINE(T, acospi, T x) { return OWN(acos)(x) * ONE_OVER_PI; }
DEFINE(T, asinpi, T x) { return OWN(asin)(x) * ONE_OVER_PI; }
DEFINE(T, atanpi, T x) { return OWN(atan)(x) * ONE_OVER_PI; }
DEFINE(T, atan2pi, T y, T x) { return OWN(atan2)(y, x) * ONE_OVER_PI; }
DEFINE(T, tanpi, T x) { return OWN(sinpi)(x) / OWN(cospi)(x); }
DEFINE(int, ilogb, T x) { return NV(ilogb)(x); }

// OpenCL wants seven bits of the quotient, and libdevice's own function gives three.
DEFINE(T, remquo, T x, T y, int *quotient) {
  const T divisor = OWN(fabs)(y), low = OWN(fmod)(OWN(fabs)(x), 128 * divisor);
  const T whole = OWN(rint)(low / divisor - OWN(remainder)(low, divisor) / divisor);
  const int bits = whole == whole ? (int)whole & 127 : 0;
  *quotient = (x < 0) == (y < 0) ? bits : -bits;
  return OWN(remainder)(x, y);
}

DEFINE(T, sincos, T x, T *cosine) {
  T sine;
  NV(sincos)(x, &sine, cosine);
  return sine;
}

DEFINE(T, fract, T x, T *whole) {
  *whole = OWN(floor)(x);
  const T below_one = __builtin_astype(__builtin_astype((T)1, BITS) - 1, T);
  return x != x ? x : OWN(fmin)(OWN(fmax)(x - *whole, 0), below_one);
}

DEFINE(T, lgamma_r, T x, int *sign) {
  const T below = OWN(floor)(x);
  if (x > 0)
    *sign = 1;
  else if (x == below || x != x)
    *sign = 0;
  else
    *sign = 2 * OWN(floor)(below / 2) == below ? 1 : -1;
  return OWN(lgamma)(x);
}

DEFINE(T, maxmag, T x, T y) {
  return OWN(fabs)(x) > OWN(fabs)(y) ? x : OWN(fabs)(y) > OWN(fabs)(x) ? y : OWN(fmax)(x, y);
}
DEFINE(T, minmag, T x, T y) {
  return OWN(fabs)(x) < OWN(fabs)(y) ? x : OWN(fabs)(y) < OWN(fabs)(x) ? y : OWN(fmin)(x, y);
}

DEFINE(T, powr, T x, T y) {
  const bool is_undefined = !(x >= 0) || y != y || (y == 0 && (x == 0 || x == INFINITE)) ||
                            (x == 1 && OWN(fabs)(y) == INFINITE);
  return is_undefined ? NOT_A_NUMBER : OWN(pow)(OWN(fabs)(x), y);
}

// A float cannot hold every exponent, nor its inverse closely enough.
double __nv_pow(double, double);

DEFINE(T, pown, T x, int n) {
  return !IS_FLOAT || (n > -(1 << 24) && n < 1 << 24) ? OWN(pow)(x, n) : (T)__nv_pow(x, n);
}

DEFINE(T, rootn, T x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0))
    return NOT_A_NUMBER;
  const double inverse = 1.0 / n;
  double root = __nv_pow(OWN(fabs)(x), inverse);
  if (!IS_FLOAT && root != 0 && root < INFINITE)
    root += root * (__builtin_fma(-inverse, n, 1) * inverse * OWN(log)(OWN(fabs)(x)));
  return n % 2 == 0 ? (T)root : OWN(copysign)(root, x);
}

DEFINE(T, clamp, T x, T low, T high) { return OWN(fmin)(OWN(fmax)(x, low), high); }
DEFINE(T, degrees, T x) { return x * (IS_FLOAT ? (T)0x1.ca5dc0p5 : (T)0x1.ca5dc1a63c1f8p5); }
DEFINE(T, radians, T x) { return x * (T)0x1.1df46a2529d39p-6; }
DEFINE(T, mix, T x, T y, T a) { return x + (y - x) * a; }
DEFINE(T, step, T edge, T x) { return x < edge ? 0 : 1; }
DEFINE(T, sign, T x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

float half_divide_f(float, float) __asm("ocl.half_divide.f");
static T OWN(divide)(T x, T y) { return IS_FLOAT ? half_divide_f(x, y) : x / y; }

DEFINE(T, smoothstep, T low, T high, T x) {
  const T t = OWN(clamp)(OWN(divide)(x - low, high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

DEFINE(int, isequal, T x, T y) { return x == y; }
DEFINE(int, isnotequal, T x, T y) { return x != y; }
DEFINE(int, isgreater, T x, T y) { return x > y; }
DEFINE(int, isgreaterequal, T x, T y) { return x >= y; }
DEFINE(int, isless, T x, T y) { return x < y; }
DEFINE(int, islessequal, T x, T y) { return x <= y; }
DEFINE(int, islessgreater, T x, T y) { return x < y || x > y; }
DEFINE(int, isordered, T x, T y) { return x == x && y == y; }
DEFINE(int, isunordered, T x, T y) { return x != x || y != y; }
DEFINE(int, isfinite, T x) { return OWN(fabs)(x) < INFINITE; }
DEFINE(int, isinf, T x) { return OWN(fabs)(x) == INFINITE; }
DEFINE(int, isnan, T x) { return x != x; }
DEFINE(int, isnormal, T x) { return __builtin_isnormal(x); }
DEFINE(int, signbit, T x) { return __builtin_astype(x, BITS) >> (8 * sizeof(T) - 1); }

DEFINE(T, dot, T a, T b) { return a * b; }
DEFINE(T, length, T x) { return OWN(fabs)(x); }
DEFINE(T, distance, T a, T b) { return OWN(fabs)(a - b); }
DEFINE(T, normalize, T x) { return x != x ? x : OWN(sign)(x); }

#define WIDE(Result, name, n, ...)                                                                 \
  Result JOIN(OWN(name), n)(__VA_ARGS__) __asm("ocl." #name "." TEXT(CODE) #n);                    \
  Result JOIN(OWN(name), n)(__VA_ARGS__)
#define EACH_LANE(i, first, n) _Pragma("unroll") for (int i = first; i < n; ++i)

// Lengths are scaled by the largest element, so that the squares neither overflow nor vanish.
#define GEOMETRY(Vector, n)                                                                        \
  typedef T Vector __attribute__((ext_vector_type(n)));                                            \
  WIDE(T, dot, n, Vector a, Vector b) {                                                            \
    T sum = OWN(fma)(a[0], b[0], a[1] * b[1]);                                                     \
    EACH_LANE(i, 2, n) sum = OWN(fma)(a[i], b[i], sum);                                            \
    return sum;                                                                                    \
  }                                                                                                \
  static T JOIN(largest, Vector)(Vector v) {                                                       \
    T largest = OWN(fabs)(v[0]);                                                                   \
    EACH_LANE(i, 1, n)                                                                             \
      largest = v[i] != v[i] || OWN(fabs)(v[i]) > largest ? OWN(fabs)(v[i]) : largest;             \
    return largest;                                                                                \
  }                                                                                                \
  WIDE(T, length, n, Vector v) {                                                                   \
    const T largest = JOIN(largest, Vector)(v);                                                    \
    if (largest == 0 || largest == INFINITE)                                                       \
      return largest;                                                                              \
    T sum = n == 2 ? 1 : 0;                                                                        \
    EACH_LANE(i, (n == 2), n) {                                                                    \
      const T element = n == 2 ? OWN(minmag)(v[0], v[1]) : v[i];                                   \
      const T scaled = OWN(divide)(OWN(fabs)(element), largest);                                   \
      sum = OWN(fma)(scaled, scaled, sum);                                                         \
    }                                                                                              \
    return largest * OWN(sqrt)(sum);                                                               \
  }                                                                                                \
  WIDE(T, distance, n, Vector a, Vector b) { return JOIN(OWN(length), n)(a - b); }                 \
  WIDE(Vector, normalize, n, Vector v) {                                                           \
    const T largest = JOIN(largest, Vector)(v);                                                    \
    if (largest == 0)                                                                              \
      return v;                                                                                    \
    EACH_LANE(i, 0, n)                                                                             \
      v[i] = OWN(isinf)(v[i]) && largest == INFINITE ? OWN(sign)(v[i]) : v[i] / largest;           \
    return v / OWN(sqrt)(JOIN(OWN(dot), n)(v, v));                                                 \
  }

#define CROSS(Vector, n)                                                                           \
  WIDE(Vector, cross, n, Vector a, Vector b) {                                                     \
    Vector product = 0;                                                                            \
    EACH_LANE(i, 0, 3) {                                                                           \
      const int j = (i + 1) % 3, k = (i + 2) % 3;                                                  \
      product[i] = OWN(fma)(a[j], b[k], -(a[k] * b[j]));                                           \
    }                                                                                              \
    return product;                                                                                \
  }

GEOMETRY(JOIN(T, 2), 2)
GEOMETRY(JOIN(T, 3), 3)
GEOMETRY(JOIN(T, 4), 4)
CROSS(JOIN(T, 3), 3)
CROSS(JOIN(T, 4), 4)
