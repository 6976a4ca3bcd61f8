// RUN: %plan --gpu --dead=t 'map<1024>(a,t)' 'stencil<1024>(t,b,1024)' | %check --check-prefix=STENCIL
// STENCIL: fused: map stencil;
// STENCIL-NEXT: internalized: t;

// The producers go too, so the kernel has only the reduction's items.
// RUN: %plan --gpu --dead=t,u 'map<1024>(a,t)' 'map<1024>(t,u)' 'sum<64>(u,b,1024)' \
// RUN:   | %check --check-prefix=SUM
// SUM: fused: map map sum;
// SUM-NEXT: internalized: t u;
// SUM-NEXT: global: 64;

// RUN: %plan --gpu 'map<1024>(a,t)' 'gather<100>(t,i,b)' | %check --check-prefix=GATHER
// GATHER: fused: map gather;
// GATHER-NEXT: internalized:;

// Not where the consumer overwrites the producer's input, or may read what it did not write.
// RUN: %plan --gpu 'map<1024>(a,t)' 'stencil<1024>(t,a,1024)' | %check --check-prefix=APART
// RUN: %plan --gpu 'map<1000>(a,t)' 'gather<100>(t,i,b)' | %check --check-prefix=APART
// Nor where each element would be computed thousands of times.
// RUN: %plan 'map<1024>(a,t)' 'all_pairs<1024>(t,b,1024)' | %check --check-prefix=APART
// APART: unfused: map;

kernel void map(global const float *in, global float *out) {
  out[get_global_id(0)] = in[get_global_id(0)] * 3;
}
kernel void stencil(global const float *in, global float *out, int n) {
  int i = get_global_id(0);
  out[i] = in[max(i - 1, 0)] + in[min(i + 1, n - 1)];
}
kernel void sum(global const float *in, global float *out, int n) {
  float total = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    total += in[i];
  out[get_global_id(0)] = total;
}
kernel void gather(global const float *in, global const int *index, global float *out) {
  out[get_global_id(0)] = in[index[get_global_id(0)]];
}
kernel void all_pairs(global const float *in, global float *out, int n) {
  float total = 0;
  for (int j = 0; j < n; ++j)
    total += in[j] * get_global_id(0);
  out[get_global_id(0)] = total;
}
