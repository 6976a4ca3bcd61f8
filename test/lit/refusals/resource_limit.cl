// RUN: %plan 'other<256/64>(t,local:20000)' 'other<256/64>(t,local:20000)' | %check

// CHECK: refusal: resource_limit in 'other' and 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, local float *s) { t[get_global_id(0)] += s[get_local_id(0)]; }
