// RUN: %plan --gpu --dead=t 'bounded<64x32>(a,t,50,20)' 'bounded<128x24>(t,b,50,20)' | %check
// CHECK: fused: bounded bounded;
// CHECK-NEXT: internalized: t;
// CHECK-NEXT: global: 50 20;
kernel void bounded(global const float *in, global float *out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height)
    return;
  out[mad24(y, width, x)] = in[y * width + x] + 1;
}

// RUN: %plan --gpu 'otherwise<64>(t,50)' 'otherwise<64>(t,50)' | %check --check-prefix=KEPT
// KEPT: global: 64;
kernel void otherwise(global float *t, int n) {
  int i = get_global_id(0);
  if (i < n)
    t[i] += 1;
  else
    t[i] = 0;
}
