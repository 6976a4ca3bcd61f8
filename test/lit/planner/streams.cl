// Rows that pass through once are evicted first, so that the mask stays in the cache.
// RUN: %plan --ptx --size=a,268435456 --size=b,268435456 --size=mask,4194304 --dead=t \
// RUN:   'add<67108864>(t,a,mask,const:1048576)' 'cut<67108864>(b,t)' > %t
// RUN: %check --check-prefix=STREAMED < %t
// STREAMED-DAG: ld.global.cs.nc.b32
// STREAMED-DAG: ld.global.nc.f32
// STREAMED-DAG: st.global.cs.b32

// A mask that is small needs no help, and rows that are small may serve the next kernel.
// RUN: %plan --ptx --size=a,268435456 --size=b,268435456 --dead=t \
// RUN:   'add<67108864>(t,a,mask,const:1024)' 'cut<67108864>(b,t)' | %check --check-prefix=CACHED
// RUN: %plan --ptx --size=a,33554432 --size=b,33554432 --size=mask,1048576 --dead=t \
// RUN:   'add<8388608>(t,a,mask,const:262144)' 'cut<8388608>(b,t)' | %check --check-prefix=CACHED
// CACHED: fused: add cut;
// CACHED-NOT: global.cs

kernel void add(global float *out, global const float *in, global const float *mask, int n) {
  int i = get_global_id(0);
  out[i] = in[i] + mask[i % n];
}
kernel void cut(global float *out, global const float *in) {
  out[get_global_id(0)] = fmax(in[get_global_id(0)], 0.0f);
}
