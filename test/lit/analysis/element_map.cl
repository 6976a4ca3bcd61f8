// A map that is moved into its neighbour needs its row and column only if it uses them apart.
// RUN: %plan --gpu 'rows<640/64>(a,y)' 'twice<5x2>(y,e)' --ir | %check --check-prefixes=CHECK,NUMBER
// RUN: %plan --gpu 'rows<640/64>(a,y)' 'weigh<5x2>(y,e)' --ir | %check --check-prefixes=CHECK,COLUMN
// RUN: %plan --gpu 'rows<640/64>(a,y)' 'pick<5x2>(y,e,p,q)' --ir | %check --check-prefixes=CHECK,COLUMN
// CHECK: {{^}}fused: rows
// CHECK: @kweld_fused
// NUMBER-NOT: urem
// COLUMN: urem
kernel void rows(global const float *a, global float *y) {
  local float part[64];
  part[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    y[get_group_id(0)] = part[0] + part[63];
}
kernel void twice(global const float *in, global float *out) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  out[i] = in[i] * 2;
}
constant float weights[5] = {1, 2, 3, 4, 5};
kernel void weigh(global const float *in, global float *out) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  out[i] = in[i] * weights[get_global_id(0)];
}
kernel void pick(global const float *in, global float *out, global float *p, global float *q) {
  size_t row = get_global_id(1) * get_global_size(0), x = get_global_id(0);
  out[row + x] = (in[row + x] > 0 ? p : q)[row + (x & 7)];
}

// An element may have fields, which the map takes one by one.
// RUN: %plan --gpu --dead=t 'halves<64>(a,t)' 'quarter_turn<128>(t,b)' | %check --check-prefix=FIELDS
// RUN: %plan --gpu --dead=t 'quarter_turn<128>(a,t)' 'halves<64>(t,b)' | %check --check-prefix=FIELDS
// FIELDS: {{^}}fused:
// FIELDS-NEXT: internalized: t;
// RUN: %plan --gpu 'halves<64>(a,t)' 'overlaps<128>(t,a)' | %check --check-prefix=OVERLAPS
// OVERLAPS: refusal: cross_item_dependence
kernel void halves(global const float2 *in, global float2 *out) {
  size_t i = get_global_id(0), half_way = get_global_size(0);
  float2 low = in[i], high = in[i + half_way];
  out[i] = low + high;
  out[i + half_way] = low - high;
}
kernel void quarter_turn(global const float *in, global float *out) {
  size_t i = 2 * get_global_id(0);
  float real = in[i], imaginary = in[i + 1];
  out[i] = -imaginary;
  out[i + 1] = real;
}
kernel void overlaps(global const float *in, global float *out) {
  size_t i = 2 * get_global_id(0);
  out[i] = in[i] + in[i + 2];
}
