// kweld's own built-ins. They are part of the library, and also precede the OpenCL C that it writes.

#ifndef OWN_FUNCTION
#define OWN_FUNCTION(Result, name, code, parameters) static Result name parameters
#define OWN_GLOBAL __global
#endif

// What `1 / x` and `x / y + z` become. LLVM has no intrinsics for them.
OWN_FUNCTION(float, __kweld_recip, f, (float x)) {
  float inverse;
  __asm("rcp.approx.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  return inverse;
}
OWN_FUNCTION(float, __kweld_divide_add, f, (float x, float y, float z)) {
  float sum;
  __asm("{ .reg .f32 q; div.full.f32 q, %1, %2; add.f32 %0, q, %3; }"
        : "=f"(sum)
        : "f"(x), "f"(y), "f"(z));
  return sum;
}
OWN_FUNCTION(float, __kweld_native_divide_add, f, (float x, float y, float z)) {
  float sum;
  __asm("{ .reg .f32 q; div.approx.f32 q, %1, %2; add.f32 %0, q, %3; }"
        : "=f"(sum)
        : "f"(x), "f"(y), "f"(z));
  return sum;
}

// Rounded once and correctly, whatever stands around them and whatever the build options say.
OWN_FUNCTION(float, __kweld_rounded_add, f, (float x, float y)) {
  float sum;
  __asm("add.rn.f32 %0, %1, %2;" : "=f"(sum) : "f"(x), "f"(y));
  return sum;
}
OWN_FUNCTION(float, __kweld_rounded_divide, f, (float x, float y)) {
  float quotient;
  __asm("div.rn.f32 %0, %1, %2;" : "=f"(quotient) : "f"(x), "f"(y));
  return quotient;
}
OWN_FUNCTION(float, __kweld_rounded_sqrt, f, (float x)) {
  float root;
  __asm("sqrt.rn.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}

// For resident kernels, from sm_70 on. The driver's OpenCL C has no ordered atomics.
OWN_FUNCTION(uint, __kweld_signal, j, (OWN_GLOBAL uint *counter)) {
  uint before;
  __asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;"
                 : "=r"(before)
                 : "l"((ulong)counter)
                 : "memory");
  return before;
}
OWN_FUNCTION(void, __kweld_release, j, (OWN_GLOBAL uint *counter)) {
  __asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"((ulong)counter) : "memory");
}
OWN_FUNCTION(uint, __kweld_acquire, j, (OWN_GLOBAL uint *counter)) {
  uint seen;
  __asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                 : "=r"(seen)
                 : "l"((ulong)counter)
                 : "memory");
  return seen;
}
OWN_FUNCTION(void, __kweld_barrier_of, j, (uint items)) {
  __asm volatile("bar.sync 1, %0;" ::"r"(items) : "memory");
}
