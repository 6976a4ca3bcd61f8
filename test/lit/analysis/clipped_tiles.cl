// Each item stores four rows, as far as the matrix has them.
// RUN: %plan --gpu --dead=c 'tiles<16x8/8x8>(a,c,30,13,1)' 'relu<390>(c,e)' \
// RUN:   --then 'tiles<24x16/8x8>(a,c,61,17,1)' 'relu<1037>(c,e)' \
// RUN:   --then 'tiles<16x8/8x8>(a,c,33,13,1)' 'relu<429>(c,e)' \
// RUN:   --then 'tiles<16x8/8x8>(a,c,30,13,2)' 'relu<390>(c,e)' | %check --check-prefix=TILES
// TILES: fused: tiles relu;
// TILES-NEXT: internalized: c;
// TILES-COUNT-2: fit: best
// TILES-COUNT-2: fit: wrong

// The tiles stop short of the last row, or leave gaps and overlap.
// RUN: %plan --gpu 'tiles<16x8/8x8>(a,c,33,13,1)' 'relu<429>(c,e)' | %check --check-prefix=APART
// RUN: %plan --gpu 'tiles<16x8/8x8>(a,c,30,13,2)' 'relu<390>(c,e)' | %check --check-prefix=APART
// APART: unfused: relu;

// A first draft of each element does not count, but a later correction does. Each item has too
// many elements for those of `relu` to be merged instead.
// RUN: %plan --gpu 'draft<64/8>(a,c,0)' 'relu<1280>(c,e)' | %check --check-prefix=DRAFT
// DRAFT: fused: draft relu;
// RUN: %plan --gpu 'corrected<64/8>(a,c,0)' 'relu<1280>(c,e)' | %check --check-prefix=APART
// RUN: %plan --gpu 'draft<64/8>(a,c,0)' 'relu<1280>(c,c)' | %check --check-prefix=APART

// The ids cancel out of this test, which leaves a condition on the scalars.
// RUN: %plan 'relu<24>(a,c)' 'relu<24>(c,e)' 'noisy<1>(e)' 'pairs<12>(c,e,const:3,1)' \
// RUN:   --then 'relu<24>(a,c)' 'relu<24>(c,e)' 'noisy<1>(e)' 'pairs<12>(c,e,const:3,0)' \
// RUN:   | %check --check-prefix=CANCELLED
// CANCELLED: internalized: c;
// CANCELLED: fit: best
// CANCELLED-NEXT: fit: wrong

kernel void noisy(global float *e) { printf("%f", *e += 1); }
kernel void pairs(global float *c, global const float *e, int k, int s) {
  int i = get_global_id(0);
  if (i - i % 3 < i / 3 * k + s)
    c[2 * i] = c[2 * i + 1] = e[i];
}
float shared(global const float *a, local float *tile) {
  tile[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  return tile[7 - get_local_id(0)];
}
kernel void tiles(global const float *a, global float *c, int m, int n, int step) {
  local float tile[8];
  float value = shared(a, tile);
  int x = get_global_id(0), y = 4 * get_global_id(1);
  for (int i = 0; i < 4; ++i)
    if (y + i * step < m && x < n)
      c[(y + i * step) * n + x] = value + i;
}
kernel void draft(global const float *a, global float *c, int place) {
  local float tile[8];
  global float *own = c + 20 * get_global_id(0);
  if (a[place] > 0)
    own[place & 3] = 1;
  float value = shared(a, tile) + own[0];
  for (int i = 0; i < 20; ++i)
    own[i] = value + i;
}
kernel void corrected(global const float *a, global float *c, int place) {
  local float tile[8];
  global float *own = c + 20 * get_global_id(0);
  float value = shared(a, tile);
  for (int i = 0; i < 20; ++i)
    own[i] = value + i;
  if (a[place] > 0)
    own[place & 3] = 1;
}
kernel void relu(global const float *in, global float *out) {
  out[get_global_id(0)] = fmax(in[get_global_id(0)], 0.0f);
}
