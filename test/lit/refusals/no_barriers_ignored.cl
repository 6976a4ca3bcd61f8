// RUN: %plan --no-barriers 'touch<256/64>(t)' 'other<256/64>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// CHECK: refusal: no_barriers_ignored in 'touch' and 'other', buffer 't', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global float *b) { b[get_global_id(0)] = t[get_group_id(0) * 64]; }
