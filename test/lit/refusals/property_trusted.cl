// RUN: %plan --no-barriers 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// CHECK: refusal: property_trusted in 'touch' and 'other', buffer 't', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global int *b) { b[get_global_id(0)] = t[b[get_global_id(0)]]; }
