// RUN: %plan 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// CHECK: refusal: atomic_dependence in 'touch' and 'other', buffer 't', at {{.*}}:[[@LINE+1]]:
kernel void other(global int *t, global float *b) { atomic_inc(t); }
