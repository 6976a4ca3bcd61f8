// RUN: %plan 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }
float elsewhere(float);

// CHECK: refusal: unresolved_call in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global float *b) { b[0] = elsewhere(t[0]); }

// A name that only resembles a built-in's says nothing of its effects, and a trap is no arithmetic.
// RUN: %plan 'touch<256>(t)' 'alike<256>(t)' | %check --check-prefix=ALIKE
// ALIKE: refusal: unresolved_call in 'alike', {{.*}}(native_random)
__attribute__((overloadable)) float native_random(float);
kernel void alike(global float *t) { t[get_global_id(0)] = native_random(1.0f); }

// RUN: %plan 'touch<256>(t)' 'traps<256>(t)' | %check --check-prefix=TRAPS
// TRAPS: refusal: unresolved_call in 'traps', {{.*}}(llvm.trap)
kernel void traps(global float *t) {
  if (t[get_global_id(0)] < 0)
    __builtin_trap();
}
