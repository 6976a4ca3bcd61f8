// RUN: %plan 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }
float elsewhere(float);

// CHECK: refusal: unresolved_call in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global float *b) { b[0] = elsewhere(t[0]); }
