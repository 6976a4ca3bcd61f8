// `noisy` cannot fuse, and comes between the group and what overwrites its temporary.
// RUN: %plan --gpu 'map<64>(a,t)' 'map<64>(t,b)' 'noisy<64>(b)' 'map<64>(b,t)' \
// RUN:   | %check --check-prefix=DROPPED
// RUN: %plan --gpu 'map<64>(a,t)' 'map<64>(t,b)' 'noisy<64>(b)' 'map<63>(b,t)' \
// RUN:   | %check --check-prefix=KEPT
// RUN: %plan --gpu 'map<64>(a,t)' 'map<64>(t,b)' 'noisy<64>(b)' 'some<64>(b,t)' \
// RUN:   | %check --check-prefix=KEPT
// RUN: %plan --gpu --dead=t 'map<64>(a,t)' 'map<64>(t,b)' 'noisy<64>(t)' \
// RUN:   | %check --check-prefix=KEPT
// RUN: %plan --gpu --dead=t 'map<64>(a,t)' 'map<32>(t,b)' | %check --check-prefix=DROPPED
// RUN: %plan --gpu --dead=t 'several<64>(a,t)' 'pick<64>(t,i,b)' | %check --check-prefix=DROPPED
// RUN: %plan --gpu --dead=t 'map<256/64>(a,t)' 'mirror<256/64>(t,b)' --ir \
// RUN:   | %check --check-prefixes=DROPPED,LOCAL
// RUN: %plan --gpu 'map<64>(a,t)' 'map<64>(t,b)' 'map<64>(b,t)' | %check --check-prefix=DROPPED
// DROPPED: internalized: t;
// KEPT: internalized:;
// LOCAL: @kweld_fused({{.*}}ptr addrspace(3)

kernel void map(global const float *in, global float *out) {
  out[get_global_id(0)] = in[get_global_id(0)] + 1;
}
kernel void some(global const float *in, global float *out) {
  if (in[get_global_id(0)] > 0)
    out[get_global_id(0)] = 1;
}
kernel void several(global const float *in, global float *out) {
  for (int k = 0; k < 4; ++k)
    out[4 * get_global_id(0) + k] = in[get_global_id(0)] + k;
}
kernel void pick(global const float *in, global const int *which, global float *out) {
  out[get_global_id(0)] = in[4 * get_global_id(0) + (which[get_global_id(0)] & 3)];
}
kernel void mirror(global const float *in, global float *out) {
  out[get_global_id(0)] = in[(get_group_id(0) + 1) * get_local_size(0) - 1 - get_local_id(0)];
}
kernel void noisy(global float *t) { printf("%f", t[get_global_id(0)] += 1); }
