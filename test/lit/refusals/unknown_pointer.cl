// RUN: %plan 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// CHECK: refusal: unknown_pointer in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global ulong *b) { *(global float *)b[get_global_id(0)] = 1; }
