// RUN: %plan --gpu --dead=c,d 'product<32x32/16x16>(a,b,c,30,20)' 'bias<600>(c,v,d,30)' \
// RUN:   'relu<600>(d,e)' | %check --check-prefix=TILED
// TILED: fused: product bias relu;
// TILED-NEXT: internalized: c d;
// TILED-NEXT: global: 32 32 in given groups;

// RUN: %plan --gpu --dead=y 'rows<640/64>(a,y)' 'relu<10>(y,e)' | %check --check-prefix=ROWS
// ROWS: fused: rows relu;
// ROWS-NEXT: internalized: y;

// A prologue may update in place, and its store stays. The host loads vectors in an unrolled loop.
// RUN: %plan --gpu --dead=y 'relu<1024>(h,h)' 'spans<128/64>(h,y,4,64,32)' 'relu<1024>(y,e)' \
// RUN:   | %check --check-prefix=BOTH
// BOTH: fused: relu spans relu;
// BOTH-NEXT: internalized: y;
// BOTH-NEXT: global: 128 in given groups;

// The map has items whose elements the host never stores.
// RUN: %plan --gpu 'rows<640/64>(a,y)' 'relu<11>(y,e)' | %check --check-prefix=APART
// The map overwrites what the host still reads.
// RUN: %plan --gpu 'rows<640/64>(a,y)' 'relu<10>(y,a)' | %check --check-prefix=APART
// APART: unfused: rows;

kernel void product(global const float *a, global const float *b, global float *c, int n, int m) {
  local float tile[16][16];
  int x = get_global_id(0), y = get_global_id(1), i = get_local_id(0), j = get_local_id(1);
  tile[j][i] = a[y * 32 + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x < n && y < m)
    c[y * n + x] = tile[i][j] * b[x];
}
kernel void rows(global const float *a, global float *y) {
  local float part[64];
  part[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    y[get_group_id(0)] = part[0] + part[63];
}
kernel void bias(global const float *in, global const float *v, global float *out, int n) {
  int i = get_global_id(0);
  out[i] = in[i] + v[i % n];
}
kernel void relu(global const float *in, global float *out) {
  out[get_global_id(0)] = fmax(in[get_global_id(0)], 0.0f);
}
kernel void spans(global const float4 *in, global float4 *out, int rows, int width, int span) {
  local float part[64];
  size_t row = get_global_id(0) / 32;
  int lane = get_global_id(0) % 32;
  float4 held[2] = {0};
  if (row < rows && lane < span)
    for (int i = 0; i < 2; ++i)
      held[i] = in[row * width + i * span + lane];
  part[get_local_id(0)] = held[0].x;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (row < rows && lane < span)
    for (int i = 0; i < 2; ++i)
      out[row * width + i * span + lane] = held[i] * part[0];
}
