// RUN: %plan 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// CHECK: refusal: unspecified_group_size in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global float *b) { b[get_global_id(0)] = get_local_id(0); }
