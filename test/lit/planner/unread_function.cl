// Only the driver knows this built-in, and that stops only the kernels that call it.
// RUN: %plan 'touch<256>(t)' 'touch<256>(t)' 'calls<256>(t)' 'itself<256>(t)' | %check
// CHECK: fused: touch touch;
// CHECK: refusal: unresolved_call in 'calls'{{.*}}helper
// CHECK: refusal: unreadable_program in 'itself'{{.*}}drivers_own
static float helper(float x) { return drivers_own(x); }
kernel void calls(global float *t) { t[get_global_id(0)] = helper(1); }
kernel void itself(global float *t) { t[get_global_id(0)] = drivers_own(1); }
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }
