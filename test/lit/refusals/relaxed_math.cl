// RUN: %plan --no-fast-math --options=-cl-fast-relaxed-math 'touch<256>(t)' 'touch<256>(t)' | %check
// RUN: %plan --options=-cl-opt-disable 'touch<256>(t)' 'touch<256>(t)' | %check

// CHECK: refusal: relaxed_math in 'touch', at {{.*}}:[[@LINE+1]]:
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }
