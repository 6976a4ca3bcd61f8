// Where the driver tells no signature, a null pointer arrives as eight bytes that are zero.
// RUN: %plan --dead=t 'scale<64>(a,t,0l)' 'scale<64>(t,a,0l)' \
// RUN:   --then 'scale<64>(a,t,0l)' 'scale<64>(t,a,4096l)' | %check --check-prefixes=FUSED,GUARDED
// RUN: %plan --dead=t 'scale<64>(a,t,w)' 'scale<64>(t,a,0l)' | %check --check-prefix=FUSED
// RUN: %plan 'scale<64>(a,t,0l)' 'scale<64>(t,a,4096l)' | %check --check-prefix=UNKNOWN
// FUSED: {{^}}fused: scale scale;
// FUSED-NEXT: internalized: t;
// UNKNOWN: refusal: unknown_pointer

// The guard stays for a launch that runs unfused, since others move past it.
// RUN: %plan 'scale<64>(a,t,w)' 'mirror<64>(t,a,0l)' \
// RUN:   --then 'scale<64>(a,t,w)' 'mirror<64>(t,a,4096l)' | %check --check-prefixes=ALONE,GUARDED
// ALONE: unfused: mirror;
// GUARDED: fit: best
// GUARDED-NEXT: fit: wrong
kernel void scale(global const float *in, global float *out, global const float *weights) {
  size_t i = get_global_id(0);
  out[i] = in[i] * (weights == 0 ? 2 : weights[i]);
}
kernel void mirror(global const float *in, global float *out, global const float *weights) {
  size_t i = get_global_id(0);
  out[i] = in[63 - i] + in[i] * (weights == 0 ? 2 : weights[i]);
}
