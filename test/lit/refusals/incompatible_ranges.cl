// RUN: %plan 'other<256/64>(t)' 'other<256/32>(t)' | %check

// CHECK: refusal: incompatible_ranges in 'other' and 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t) {
  local float first;
  if (get_local_id(0) == 0)
    first = t[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  t[get_global_id(0)] += first;
}
