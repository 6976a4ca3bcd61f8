// RUN: %plan 'other<256/64>(t)' 'other<256/32>(t)' | %check

// CHECK: refusal: incompatible_ranges in 'other' and 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t) { t[get_global_id(0)] += get_local_id(0); }

// PoCL miscompiles a barrier under a test of the range.
// RUN: %plan 'other<256/64>(t)' 'waits<128/64>(t)' | %check --check-prefix=BARRIER
// RUN: %plan 'other<128/64>(t)' 'waits<256/64>(t)' | %check --check-prefix=LARGEST
// RUN: %plan 'other<256/64>(u)' 'waits<128/64>(t)' | %check --check-prefix=UNRELATED
// BARRIER: refusal: incompatible_ranges {{.*}}must have the largest range
// LARGEST: {{^}}fused: other waits;
// UNRELATED: unfused: other;
kernel void waits(global float *t) {
  barrier(CLK_LOCAL_MEM_FENCE);
  t[get_global_id(0)] += 1;
}
