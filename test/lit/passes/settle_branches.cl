// The loop that the options choose becomes the range. Options that choose it too share the plan.
// RUN: %plan --gpu --dead=t 'scale<64>(a,t,1000,0)' 'scale<64>(t,b,1000,2)' \
// RUN:   --then 'scale<64>(a,t,77,1)' 'scale<64>(t,b,77,3)' \
// RUN:   --then 'scale<64>(a,t,1000,2)' 'scale<64>(t,b,1000,2)' | %check
// CHECK: internalized: t;
// CHECK-NEXT: global: 1000;
// CHECK-NEXT: fit: best
// CHECK-NEXT: fit: best
// CHECK-NEXT: fit: wrong
kernel void scale(global const float *in, global float *out, uint n, uint options) {
  const float factor = options & 1 ? -3 : 3;
  if (options & 2)
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
      out[i] = in[i] / factor;
  else
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
      out[i] = in[i] * factor;
}

// RUN: %plan --gpu 'modes<64>(t,1000,5)' 'modes<64>(t,1000,9)' \
// RUN:   --then 'modes<64>(t,1000,7)' 'modes<64>(t,1000,9)' | %check --check-prefix=SWITCH
// SWITCH: global: 1000;
// SWITCH-NEXT: fit: best
// SWITCH-NEXT: fit: wrong
#define EACH for (int i = get_global_id(0); i < n; i += get_global_size(0))
kernel void modes(global float *t, int n, int mode) {
  switch (mode) {
  case 5: EACH t[i] += 1; break;
  case 7: EACH t[i] *= 3; break;
  default: EACH t[i] = -t[i];
  }
}

// What memory holds is not known before the launch.
// RUN: %plan --gpu 'loaded<64>(t,a,1000)' 'loaded<64>(t,a,1000)' | %check --check-prefix=LOADED
// LOADED: global: 64;
kernel void loaded(global float *t, global const int *mode, int n) {
  if (*mode)
    EACH t[i] += 1;
  else
    EACH t[i] *= 3;
}
