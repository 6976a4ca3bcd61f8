// RUN: %plan 'twice<256>(t)' 'twice<256>(t)' | %check
// CHECK: fused: twice twice;

constant sampler_t nearest = CLK_FILTER_NEAREST;
float at(global float *p, sampler_t unused, int i) { return p[i]; }
kernel void twice(global float *t) { t[get_global_id(0)] = 2 * at(t, nearest, get_global_id(0)); }
