// The two kernels reach the same bytes by different arithmetic, and the value stays in a register.
// RUN: %plan --ir --dead=t 'in_bytes<256>(t,64)' 'in_elements<256>(t,b,16l)' | %check
// CHECK: internalized: t;
// CHECK: define {{.*}}@kweld_fused
// CHECK-NOT: load
// CHECK: store float
// CHECK-NOT: store
kernel void in_bytes(global char *t, int offset) {
  uint i = get_global_id(0);
  *(global float *)(t + offset + 4 * i) = i;
}
kernel void in_elements(global const float *t, global float *out, long first) {
  out[get_global_id(0)] = t[first + get_global_id(0)];
}
