// `update` reads what the second kernel writes, so that one cannot compute its values again.
// SAME: {{^}}fused: update
// SAME-NEXT: internalized: t;
// UNKNOWN: refusal: unknown_index
// CROSSES: refusal: cross_item_dependence
kernel void update(global const float *y, global float *t) {
  t[get_global_id(0)] = 2 * y[get_global_id(0)];
}

// An index that is split and put together again is the index.
// RUN: %plan --dead=t 'update<512>(y,t)' 'strided<512>(t,y,8,4,16,1,8,32)' \
// RUN:   --then 'update<105>(y,t)' 'strided<105>(t,y,3,5,7,1,3,15)' \
// RUN:   --then 'update<512>(y,t)' 'strided<512>(t,y,8,4,16,4,1,32)' \
// RUN:   --then 'update<512>(y,t)' 'strided<512>(t,y,8,4,15,1,8,32)' \
// RUN:   | %check --check-prefix=STRIDED
// STRIDED: {{^}}fused: update strided;
// STRIDED: fit: best
// STRIDED-NEXT: fit: best
// STRIDED-NEXT: fit: wrong
// STRIDED-NEXT: fit: wrong
kernel void strided(global const float *t, global float *y, int n0, int n1, int n2, int s0, int s1,
                    int s2) {
  int i = get_global_id(0);
  y[i] = t[i % n0 * s0 + i / n0 % n1 * s1 + i / n0 / n1 % n2 * s2];
}

// RUN: %plan --dead=t 'update<512>(y,t)' 'fields<512>(t,y)' | %check --check-prefix=SAME
// RUN: %plan --dead=t 'update<512>(y,t)' 'overlaid<512>(t,y)' | %check --check-prefix=UNKNOWN
kernel void fields(global const float *t, global float *y) {
  uint i = get_global_id(0);
  y[i] = t[(i >> 6) << 6 | (i & 0x38) | (i & 7)];
}
kernel void overlaid(global const float *t, global float *y) {
  uint i = get_global_id(0);
  y[i] = t[(i >> 5) << 5 | (i & 63)];
}

// The parts of a sum have no forms, but they still add up, unless their roundings differ.
// RUN: %plan --dead=t 'update<512>(y,t)' 'moved<512>(t,y,5,12,12)' \
// RUN:   --then 'update<512>(y,t)' 'moved<512>(t,y,5,12,11)' | %check --check-prefixes=SAME,ONCE
// RUN: %plan --dead=t 'update<512>(y,t)' 'masked<512>(t,y,5)' \
// RUN:   --then 'update<512>(y,t)' 'masked<512>(t,y,-5)' | %check --check-prefixes=SAME,ONCE
// ONCE: fit: best
// ONCE-NEXT: fit: wrong
kernel void moved(global const float *t, global float *y, int first, int width, int pitch) {
  int i = get_global_id(0) + first;
  y[i - first] = t[i / width * pitch + i % width - first];
}
kernel void masked(global const float *t, global float *y, int first) {
  int i = get_global_id(0) + first;
  y[i - first] = t[i / 16 * 16 + (i & 15) - first];
}

// Two kernels that order their digits alike meet in one work-item.
// RUN: %plan 'shuffled<512>(t,8,4)' 'shuffled<512>(t,8,4)' | %check --check-prefix=ALIKE
// RUN: %plan 'shuffled<512>(t,8,4)' 'shuffled<512>(t,8,3)' | %check --check-prefix=CROSSES
// ALIKE: {{^}}fused: shuffled shuffled;
kernel void shuffled(global float *t, int width, int pitch) {
  int i = get_global_id(0);
  t[i % width * pitch + i / width % 4 + i / (width * 4) * 32] += 1;
}

// A clamp that the range never reaches is no clamp.
// RUN: %plan --dead=t 'update<512>(y,t)' 'clamped<512>(t,y,512)' \
// RUN:   --then 'update<512>(y,t)' 'clamped<512>(t,y,511)' | %check --check-prefixes=SAME,ONCE
// RUN: %plan --dead=t 'update<512>(y,t)' 'wrapped<512>(t,y,512)' \
// RUN:   --then 'update<512>(y,t)' 'wrapped<512>(t,y,511)' | %check --check-prefixes=SAME,ONCE
// RUN: %plan --dead=t 'update<512>(y,t)' 'clamped<512>(t,y,511)' | %check --check-prefix=UNKNOWN
kernel void clamped(global const float *t, global float *y, int n) {
  y[get_global_id(0)] = t[clamp((int)get_global_id(0), 0, n - 1)];
}
kernel void wrapped(global const float *t, global float *y, int n) {
  int i = get_global_id(0);
  y[i] = t[i < 0 || i >= n ? n / 2 : i];
}

// A loop that breaks at the end of the data still loads each element once.
// RUN: %plan --gpu 'update<2500>(y,y)' 'sums<128/64>(y,y,s,20,2500)' \
// RUN:   --then 'update<2500>(y,y)' 'sums<128/64>(y,y,s,19,2500)' | %check --check-prefix=SUMS
// RUN: %plan --gpu 'update<2500>(y,y)' 'stops<128/64>(y,s,20,2500)' | %check --check-prefix=CROSSES
// SUMS: {{^}}fused: update sums;
// SUMS: global: 128 in given groups;
// SUMS: fit: best
// SUMS-NEXT: fit: wrong
kernel void sums(global const float *x, global const float *y, global float *s, int each, int n) {
  float sum = 0;
  for (int k = 0, i = get_group_id(0) * 64 * each + get_local_id(0); k < each; ++k, i += 64) {
    if (i >= n)
      break;
    sum += x[i] * y[i];
  }
  s[get_global_id(0)] = sum;
}
kernel void stops(global const float *x, global float *s, int each, int n) {
  float sum = 0;
  for (int k = 0, i = (get_group_id(0) + 1) * 64 * each - 1 - get_local_id(0); k < each;
       ++k, i -= 64) {
    if (i >= n)
      break;
    sum += x[i];
  }
  s[get_global_id(0)] = sum;
}
