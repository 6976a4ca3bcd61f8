// The approximate functions, as the instructions that NVIDIA's compiler picks for them.

DEFINE(float, native_cos, float x) { return __nvvm_cos_approx_f(x); }
DEFINE(float, native_sin, float x) { return __nvvm_sin_approx_f(x); }
DEFINE(float, native_divide, float x, float y) { return __nvvm_div_approx_f(x, y); }
DEFINE(float, native_recip, float x) { return __nvvm_div_approx_f(1, x); }
DEFINE(float, native_tan, float x) { return native_divide_f(native_sin_f(x), native_cos_f(x)); }
DEFINE(float, native_exp2, float x) { return __nvvm_ex2_approx_f(x); }
DEFINE(float, native_exp, float x) { return native_exp2_f(x * 0x1.715476p0f); }
DEFINE(float, native_exp10, float x) { return native_exp2_f(x * 0x1.a934f0p1f); }
DEFINE(float, native_log2, float x) { return __nvvm_lg2_approx_f(x); }
DEFINE(float, native_log, float x) { return native_log2_f(x) * 0x1.62e430p-1f; }
DEFINE(float, native_log10, float x) { return native_log2_f(x) * 0x1.344136p-2f; }
DEFINE(float, native_powr, float x, float y) { return native_exp2_f(native_log2_f(x) * y); }
DEFINE(float, native_rsqrt, float x) { return __nvvm_rsqrt_approx_f(x); }
DEFINE(float, native_sqrt, float x) { return __nvvm_sqrt_approx_f(x); }

#define HALF_IS(name, other)                                                                       \
  DEFINE(float, half_##name, float x) { return other##_f(x); }
HALF_IS(cos, cos)
HALF_IS(sin, sin)
HALF_IS(tan, tan)
HALF_IS(exp, exp)
HALF_IS(exp2, exp2)
HALF_IS(exp10, exp10)
HALF_IS(log, log)
HALF_IS(log2, log2)
HALF_IS(log10, log10)
HALF_IS(recip, native_recip)
HALF_IS(rsqrt, native_rsqrt)
HALF_IS(sqrt, native_sqrt)
DEFINE(float, half_powr, float x, float y) { return powr_f(x, y); }

// What `x / y` becomes. LLVM has no intrinsic for it.
DEFINE(float, half_divide, float x, float y) {
  float quotient;
  __asm("div.full.f32 %0, %1, %2;" : "=f"(quotient) : "f"(x), "f"(y));
  return quotient;
}

#define FAST_GEOMETRY(Vector, code)                                                                \
  float fast_length_##code(Vector v) __asm("ocl.fast_length." #code);                              \
  float fast_length_##code(Vector v) { return native_sqrt_f(dot_##code(v, v)); }                   \
  float fast_distance_##code(Vector a, Vector b) __asm("ocl.fast_distance." #code);                \
  float fast_distance_##code(Vector a, Vector b) { return fast_length_##code(a - b); }             \
  Vector fast_normalize_##code(Vector v) __asm("ocl.fast_normalize." #code);                       \
  Vector fast_normalize_##code(Vector v) {                                                         \
    const float square = dot_##code(v, v);                                                         \
    return square == 0 ? v : v * native_rsqrt_f(square);                                           \
  }
FAST_GEOMETRY(float, f)
FAST_GEOMETRY(float2, f2)
FAST_GEOMETRY(float3, f3)
FAST_GEOMETRY(float4, f4)
