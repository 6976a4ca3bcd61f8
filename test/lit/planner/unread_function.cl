// Only the driver knows this built-in, and that stops only the kernels that call it.
// RUN: %plan 'touch<256>(t)' 'touch<256>(t)' 'calls<256>(t)' 'itself<256>(t)' | %check
// CHECK: fused: touch touch;
// CHECK: refusal: unresolved_call in 'calls'{{.*}}helper; {{.*}}drivers_own
// CHECK: refusal: unreadable_program in 'itself'{{.*}}drivers_own
static float helper(float x) { return drivers_own(x); }
kernel void calls(global float *t) { t[get_global_id(0)] = helper(1); }
kernel void itself(global float *t) { t[get_global_id(0)] = drivers_own(1); }
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// So does a test of a macro that the driver may define otherwise, unless it can reach further.
// RUN: %plan 'touch<256>(t)' 'touch<256>(t)' 'tuned<256>(t)' --options=-DTUNED \
// RUN:   | %check --check-prefix=TUNED
// TUNED: fused: touch touch;
// TUNED: refusal: unreadable_program in 'tuned'
// RUN: %plan 'touch<256>(t)' 'touch<256>(t)' '--options=-DTUNED -DLEAKS' | %check --check-prefix=LEAKS
// LEAKS: refusal: unreadable_program in 'touch'{{.*}}__AVX2__
// RUN: %plan 'touch<256>(t)' 'touch<256>(t)' '--options=-DTUNED -DCOUNTS' | %check --check-prefix=COUNTS
// COUNTS: refusal: unreadable_program in 'touch'{{.*}}__x86_64__
#ifdef COUNTS
constant int serial = __COUNTER__;
#endif
#ifdef TUNED
kernel void tuned(global float *t) {
#ifdef __x86_64__
  t[0] = 1;
#endif
}
#endif
#ifdef LEAKS
void leaks(void) {
#ifdef __AVX2__
#define WIDTH 8
#endif
}
#endif
