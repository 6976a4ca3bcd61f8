// A thread of a large stencil takes four items. Of each row it loads a vector and its two ends.
// RUN: %plan --ptx --dead=t 'blur<1024x1024>(t,a,1024,1024)' 'cut<1024x1024>(b,t,1024)' \
// RUN:   --then 'blur<2048x999>(t,a,2048,999)' 'cut<2048x999>(b,t,2048)' \
// RUN:   --then 'blur<1026x1024>(t,a,1026,1024)' 'cut<1026x1024>(b,t,1026)' \
// RUN:   --then 'blur<1024x1024>(t,a,1026,1024)' 'cut<1024x1024>(b,t,1026)' \
// RUN:   --then 'blur<1026x1024>(t,a,1028,1024)' 'cut<1026x1024>(b,t,1028)' > %t
// RUN: %check --check-prefix=JOINED < %t
// RUN: grep -c 'ld.global.nc.v4' %t | grep -x 3
// RUN: grep -c 'ld.global' %t | grep -x 9
// JOINED: global: 256 1024;
// JOINED: st.global.v4
// JOINED-NOT: st.global
// JOINED: fit: best
// JOINED-NEXT: fit: best
// JOINED-COUNT-3: fit: wrong

// A clamp that is gone must not bite at a later launch.
// RUN: %plan --ptx --dead=t 'lean<1048576>(t,a,1048575)' 'cut<1048576>(b,t,0)' \
// RUN:   --then 'lean<1048576>(t,a,1048574)' 'cut<1048576>(b,t,0)' | %check --check-prefix=GUARDED
// GUARDED: global: 262144;
// GUARDED: fit: best
// GUARDED-NEXT: fit: wrong

// The map may have one dimension, and the edges may be chosen by tests.
// RUN: %plan --ptx --dead=t 'ring<1024x1024>(t,a,1024)' 'cut<1048576>(b,t,0)' \
// RUN:   | %check --check-prefix=RING
// RING: internalized: t;
// RING-NEXT: global: 256 1024;
// RING: st.global.v4
// RING-NOT: st.global

// Rows that are not aligned, and small images, keep to single loads.
// RUN: %plan --ptx --dead=t 'blur<1024x1024>(t,a,1025,1024)' 'cut<1024x1024>(b,t,1025)' \
// RUN:   | %check --check-prefix=SINGLE
// RUN: %plan --ptx --dead=t 'blur<64x64>(t,a,64,64)' 'cut<64x64>(b,t,64)' \
// RUN:   --then 'blur<1024x1024>(t,a,1024,1024)' 'cut<1024x1024>(b,t,1024)' \
// RUN:   | %check --check-prefixes=SINGLE,SMALL
// SINGLE: fused: blur cut;
// SINGLE-NOT: global{{.*}}.v4
// SINGLE: fit: best
// SMALL-NEXT: fit: right

float three(global const float *row, int x, int width) {
  return row[max(x - 1, 0)] + row[x] + row[min(x + 1, width - 1)];
}
kernel void blur(global float *out, global const float *in, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  out[y * width + x] = three(in + max(y - 1, 0) * width, x, width) +
                       three(in + y * width, x, width) +
                       three(in + min(y + 1, height - 1) * width, x, width);
}
kernel void lean(global float *out, global const float *in, int last) {
  int i = get_global_id(0);
  out[i] = in[i] + in[min(i + 1, last)];
}
kernel void ring(global float *out, global const float *in, int width) {
  size_t x = get_global_id(0), row = get_global_id(1) * width;
  out[row + x] = in[row + (x == 0 ? x : x - 1)] - in[row + (x + 1 < width ? x + 1 : 0)];
}
kernel void cut(global float *out, global const float *in, int width) {
  int i = get_global_id(1) * width + get_global_id(0);
  out[i] = fmax(in[i], 0.0f);
}
