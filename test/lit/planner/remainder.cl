// A map runs at each store of a grid-stride loop and of the remainder after it.
// RUN: %plan --dead=t 'count<64>(t,1001l,3l)' 'twice<1001>(u,t)' \
// RUN:   --then 'count<64>(t,1024l,3l)' 'twice<1024>(u,t)' \
// RUN:   --then 'count<32>(t,999l,3l)' 'twice<999>(u,t)' \
// RUN:   --then 'count<64>(t,1001l,3l)' 'twice<1002>(u,t)' \
// RUN:   --then 'count<64>(t,1004l,2l)' 'twice<1004>(u,t)' | %check
// CHECK: fused: count twice;
// CHECK-NEXT: internalized: t;
// CHECK: fit: best
// CHECK-NEXT: fit: best
// CHECK-NEXT: fit: best
// CHECK-NEXT: fit: wrong
// CHECK-NEXT: fit: wrong

// This remainder has a gap.
// RUN: %plan 'count<64>(t,1004l,2l)' 'twice<1004>(u,t)' | %check --check-prefix=GAP
// GAP: unfused: count;

kernel void count(global uint *out, long n, long last) {
  uint state = get_global_id(0);
  ulong i = 4 * get_global_id(0);
  for (; i + 4 < n; i += 4 * get_global_size(0))
    vstore4((uint4)(state = state * state + 1), 0, out + i);
  if (i < n)
    out[i] = state;
  if (i + 1 < n)
    out[i + 1] = state + 1;
  if (i + 2 < n)
    out[i + 2] = state + 2;
  if (i + last < n)
    out[i + last] = state + 3;
}
kernel void twice(global uint *out, global const uint *in) {
  out[get_global_id(0)] = 2 * in[get_global_id(0)];
}
