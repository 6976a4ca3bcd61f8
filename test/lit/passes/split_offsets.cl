// A vector's four elements of a repeating pattern come in one load, if its length is a power of two.
// RUN: %plan --ptx --dead=t 'bias<1024>(t,a,p,const:64)' 'total<256/8>(b,t)' | %check
// CHECK: fused: bias total;
// CHECK-COUNT-2: ld.global.nc.v4.f32
// CHECK-NOT: ld.global

// A pattern that is shorter than the vector starts again inside it.
// RUN: %plan --ptx --dead=t 'bias<1024>(t,a,p,const:2)' 'total<256/8>(b,t)' \
// RUN:   | %check --check-prefix=SHORT
// SHORT-DAG: ld.global.nc.v4.f32
// SHORT-DAG: ld.global.nc.v2.f32
// SHORT-NOT: ld.global

kernel void bias(global float *out, global const float *in, global const float *pattern, uint n) {
  size_t i = get_global_id(0);
  out[i] = in[i] + pattern[(uint)i % n];
}
kernel void total(global float *out, global const float4 *in) {
  local float sums[8];
  float4 own = in[get_global_id(0)];
  sums[get_local_id(0)] = own.x + own.y + own.z + own.w;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = sums[7 - get_local_id(0)];
}
