// RUN: %plan 'map<256>(a,t:private)' 'map<256>(t,b)' | %check

// CHECK: refusal: promotion_conflict in 'map' and 'map', buffer 'in', at {{.*}}:[[@LINE+1]]:
kernel void map(global float *in, global float *t) { t[get_global_id(0)] = in[get_global_id(0)]; }
