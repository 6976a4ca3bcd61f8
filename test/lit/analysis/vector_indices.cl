// Coordinates in vectors are followed lane by lane, also through `any`.
// RUN: %plan --gpu --dead=t 'scale<32x32>(a,t,30,20)' 'scale<32x32>(t,b,30,20)' | %check
// CHECK: fused: scale scale;
// CHECK-NEXT: internalized: t;
// CHECK-NEXT: global: 30 20
kernel void scale(global const float *in, global float *out, int width, int height) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  if (any(at >= (int2)(width, height)))
    return;
  const int2 parts = at * (int2)(1, width);
  out[parts.x + parts.y] = 2 * in[parts.x + parts.y];
}
