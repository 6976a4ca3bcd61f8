// RUN: %plan --options=-cl-std=CL3.0 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }
global float total;

// CHECK: refusal: program_variable in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global float *b) { total += t[get_global_id(0)]; }
