// A plan serves every size and stride that its proof covers, and no other.
// RUN: %plan --gpu 'scale<100>(t,2,0)' 'scale<100>(t,2,0)' \
// RUN:   --then 'scale<7>(t,3,5)' 'scale<7>(t,3,5)' \
// RUN:   --then 'scale<100>(t,2,0)' 'scale<100>(t,2,2)' \
// RUN:   --then 'scale<100>(t,2,0)' 'scale<100>(t,3,0)' \
// RUN:   --then 'scale<100>(t,0,0)' 'scale<100>(t,0,0)' \
// RUN:   --then 'scale<100>(t,100000000,0)' 'scale<100>(t,100000000,0)' | %check
// CHECK: fused: scale scale;
// CHECK: fit: best
// CHECK-NEXT: fit: best
// CHECK-COUNT-4: fit: wrong

// A refusal lasts only as long as its reason.
// RUN: %plan --gpu 'scale<100>(t,1,0)' 'scale<100>(t,1,1)' \
// RUN:   --then 'scale<200>(t,1,0)' 'scale<200>(t,1,1)' \
// RUN:   --then 'scale<100>(t,1,1)' 'scale<100>(t,1,1)' | %check --check-prefix=REFUSED
// REFUSED: unfused: scale;
// REFUSED: fit: best
// REFUSED-NEXT: fit: best
// REFUSED-NEXT: fit: right
kernel void scale(global float *t, uint stride, uint first) {
  t[(uint)get_global_id(0) * stride + first] *= 2;
}
