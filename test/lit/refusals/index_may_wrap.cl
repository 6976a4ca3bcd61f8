// RUN: %plan 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// CHECK: refusal: index_may_wrap in 'touch' and 'other', buffer 't', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global float *b) { t[(char)get_global_id(0) + 128] = 0; }
