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
