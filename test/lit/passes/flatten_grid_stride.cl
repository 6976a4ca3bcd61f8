// RUN: %plan --gpu --dead=t 'strided<64/16>(a,0l,t,1000l)' 'strided<128/32>(t,0l,b,1000l)' \
// RUN:   --then 'strided<64/16>(a,8l,t,7l)' 'strided<128/32>(t,0l,b,7l)' \
// RUN:   --then 'strided<64/16>(a,0l,t,1000l)' 'strided<128/32>(t,4l,b,1000l)' | %check
// CHECK: fused: strided strided;
// CHECK-NEXT: internalized: t;
// CHECK-NEXT: global: 1000;
// CHECK-NEXT: fit: best
// CHECK-NEXT: fit: best
// CHECK-NEXT: fit: wrong
kernel void strided(global const char *base, long offset, global float *out, long n) {
  global const float *in = (global const float *)(base + offset);
  int start = get_local_size(0) * get_group_id(0), lid = get_local_id(0), step = get_global_size(0);
  for (long i = start + lid; i < n; i += step)
    out[i] = in[i] * 2;
}

// An item's iterations depend on each other, so they stay in one item.
// RUN: %plan --gpu 'carried<64>(t,1000)' 'carried<64>(u,1000)' | %check --check-prefix=KEPT
// RUN: %plan --gpu 'uses_id<64>(t,1000)' 'uses_id<64>(t,1000)' | %check --check-prefix=ID
// KEPT: global: 320;
// ID: global: 64;
kernel void carried(global float *t, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    t[i + 64] = t[i] + 1;
}
kernel void uses_id(global float *t, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    t[i] += get_global_id(0);
}

// RUN: %plan --gpu --dead=t 'chunked<2/1>(a,t,1001)' 'chunked<4/1>(t,b,1001)' \
// RUN:   | %check --check-prefix=CHUNKED
// CHUNKED: internalized: t;
// CHUNKED-NEXT: global: 1001;
kernel void chunked(global const float *in, global float *out, uint n) {
  uint length = (uint)ceil((float)n / get_global_size(0));
  uint i = get_global_id(0) * length, end = min(n, i + length);
  for (; i < end; ++i)
    out[i] = in[i] * 2;
}

// Any arithmetic in floating point serves, where no step rounds.
// RUN: %plan --gpu --dead=t 'halves<2/1>(a,t,1001)' 'halves<2/1>(t,b,1001)' \
// RUN:   | %check --check-prefix=CHUNKED
// RUN: %plan --gpu --dead=t 'chunked<3/1>(a,t,1001)' 'chunked<3/1>(t,b,1001)' \
// RUN:   | %check --check-prefix=ROUNDED
// ROUNDED: refusal: unknown_index
kernel void halves(global const float *in, global float *out, uint n) {
  float half_of_n = n * 0.5f;
  uint length = floor(half_of_n + 0.5f);
  uint i = get_global_id(0) * length, end = min(n, i + length);
  for (; i < end; ++i)
    out[i] = in[i] * 2;
}

// Private memory is no obstacle if each iteration writes it before it reads it.
// RUN: %plan --gpu --dead=t 'waves<64>(a,t,1001)' 'waves<32>(t,a,1001)' \
// RUN:   | %check --check-prefix=CHUNKED
// RUN: %plan --gpu --dead=t 'looks_up<64>(a,t,1001)' 'looks_up<32>(t,a,1001)' \
// RUN:   | %check --check-prefix=CHUNKED
// RUN: %plan --gpu 'remembers<64>(a,t,1001)' 'remembers<64>(t,a,1001)' | %check --check-prefix=ID
kernel void waves(global const float *in, global float *out, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
    float c, s = sincos(in[i], &c);
    out[i] = s + c;
  }
}
kernel void looks_up(global const float *in, global float *out, int n) {
  float table[4] = {n, 1, 2, 3};
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    out[i] = table[(int)in[i] & 3];
}
kernel void remembers(global const float *in, global float *out, int n) {
  float c = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
    float s = in[i] > 0 ? sincos(in[i], &c) : 0;
    out[i] = s + c;
  }
}

// Nor would it pay to fill a table anew for each element.
// RUN: %plan --gpu 'tabulates<64>(a,t,1001)' 'tabulates<64>(t,a,1001)' | %check --check-prefix=ID
kernel void tabulates(global const float *in, global float *out, int n) {
  float table[64];
  for (int k = 0; k < 64; ++k)
    table[k] = k * n;
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    out[i] = table[(int)in[i] & 63];
}
