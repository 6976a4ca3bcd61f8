// RUN: %plan 'other<256>(t)' 'other<256>(t)' | %check
#define TEN(x) x x x x x x x x x x

// CHECK: refusal: program_too_large in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t) { TEN(TEN(TEN(TEN(t[get_global_id(0)] *= t[0];)))) }
