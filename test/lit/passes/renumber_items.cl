// Ids that only make an index tie no kernel to its groups.
// RUN: %plan --gpu 'pairs<512/64>(t,64)' 'pairs<512/32>(u,32)' \
// RUN:   --then 'pairs<256/64>(t,64)' 'pairs<256/32>(u,32)' \
// RUN:   --then 'pairs<512/64>(t,64)' 'pairs<512/16>(u,16)' | %check --check-prefix=APART
// APART: {{^}}fused: pairs pairs;
// APART: global: 1024;
// APART: fit: best
// APART-NEXT: fit: best
// APART-NEXT: fit: wrong
// RUN: %plan --gpu 'pairs<512/32>(t,32)' 'pairs<512/64>(t,64)' | %check --check-prefix=BARRIER
// BARRIER: {{^}}fused: pairs pairs;
// BARRIER: global: 512 in given groups;
kernel void pairs(global float *t, int size) {
  int k = get_group_id(0) * 2 * size + get_local_id(0);
  t[k] += 1;
  t[k + size] += 2;
}

// Items are numbered as the buffer's elements are.
// RUN: %plan --gpu --dead=t 'line<1024>(y,t)' 'tiles<128x8/8x8>(t,y)' | %check --check-prefix=TILES
// RUN: %plan --gpu --dead=t 'tiles<128x8/8x8>(y,t)' 'line<1024>(t,y)' | %check --check-prefix=TILES
// RUN: %plan --gpu --dead=t 'cubes<16x8x8/4x2x8>(y,t)' 'tiles<128x8/8x8>(t,y)' \
// RUN:   | %check --check-prefix=TILES
// TILES: {{^}}fused:
// TILES-NEXT: internalized: t;
// TILES-NEXT: global: 1024;
kernel void line(global const float *in, global float *out) {
  out[get_global_id(0)] = 2 * in[get_global_id(0)];
}
kernel void tiles(global const float *in, global float *out) {
  int k = get_group_id(0) * 64 + get_local_id(1) * 8 + get_local_id(0);
  out[k] = in[k] + get_local_id(1);
}
kernel void cubes(global const float *in, global float *out) {
  int k = get_group_id(0) * 256 + get_group_id(1) * 64 + get_local_id(2) * 8 +
          get_local_id(1) * 4 + get_local_id(0);
  out[k] = in[k] + 1;
}

// Items with few elements are merged until they have as many as the other kernel's.
// RUN: %plan --gpu --dead=t 'twos<384>(y,t)' 'threes<256>(t,y)' | %check --check-prefix=MERGED
// MERGED: {{^}}fused: twos threes;
// MERGED-NEXT: internalized: t;
// MERGED-NEXT: global: 128;
kernel void twos(global const float2 *in, global float2 *out) {
  out[get_global_id(0)] = in[get_global_id(0)].yx;
}
kernel void threes(global const float *in, global float *out) {
  vstore3(vload3(get_global_id(0), in).zxy, get_global_id(0), out);
}

// A fence or a scoped atomic may speak of the group.
// RUN: %plan --gpu 'fenced<512/64>(t)' 'fenced<512/32>(t)' | %check --check-prefix=KEPT
// KEPT: refusal: incompatible_ranges
kernel void fenced(global float *t) {
  t[get_global_id(0)] += get_local_id(0);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
}
