// A plan says whether its bytes may rightly differ from those of a plain run.
#define I get_global_id(0)
kernel void map(global float *t) { t[I] = exp(t[I]); }
kernel void whole(global int *t) { t[I] += 1; }

// RUN: %plan 'map<256>(t)' 'counts<256>(t,n,m)' | %check --check-prefix=SAME
// SAME: may differ:;
kernel void counts(global float *t, global int *n, global int *m) {
  atomic_inc(n), atomic_sub(n + 1, I), atomic_max(m, (int)t[I]);
}

// RUN: %plan 'map<256>(t)' 'appends<256>(t,n,m)' | %check --check-prefix=ORDER
// RUN: %plan 'map<256>(t)' 'exchanges<256>(t,n)' | %check --check-prefix=ORDER
// RUN: %plan 'map<256>(t)' 'mixes<256>(t,n)' | %check --check-prefix=ORDER
// RUN: %plan 'map<256>(t)' 'ranks<256/64>(n)' | %check --check-prefix=ORDER
// RUN: %plan 'map<256>(t)' 'prints<256>(n)' | %check --check-prefix=ORDER
// RUN: %plan --options=-unknown 'map<256>(t)' 'map<256>(t)' | %check --check-prefix=ORDER
// ORDER: may differ: order;
kernel void appends(global float *t, global int *n, global float *m) { m[atomic_inc(n)] = t[I]; }
kernel void exchanges(global float *t, global float *n) { atomic_xchg(n, t[I]); }
kernel void mixes(global float *t, global int *n) { atomic_add(n, I), atomic_xor(n, I); }
kernel void ranks(global int *n) {
  local int next;
  next = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  n[I] = atomic_inc(&next);
}
kernel void prints(global int *n) { printf("%d", atomic_cmpxchg(n, 0, I)); }

// RUN: %plan --ptx 'map<256>(t)' 'angle<256>(t)' | %check --check-prefix=SOURCE
// SOURCE: acos(
// SOURCE: may differ:;
// RUN: %plan --ptx --exported 'map<256>(t)' 'angle<256>(t)' | %check --check-prefix=BITS
// RUN: %plan --relaxed 'map<256>(t)' 'map<256>(t)' | %check --check-prefix=BITS
// BITS: may differ: last bits;
// RUN: %plan --ptx --only-ptx 'map<256>(t)' 'map<256>(t)' 'angle<256/64>(u)' 'whole<256>(v)' \
// RUN:   | %check --check-prefix=BITS
// RUN: %plan --ptx 'map<256>(t)' 'map<256>(t)' | %check --check-prefix=SAME
// RUN: %plan --ptx --only-ptx 'angle<256>(t)' | %check --check-prefix=SAME
// RUN: %plan 'map<256>(t)' 'angle<256>(t)' | %check --check-prefix=SAME
// RUN: %plan --relaxed 'whole<256>(t)' 'whole<256>(t)' | %check --check-prefix=SAME
kernel void angle(global float *t) { t[I] = acos(t[I]); }

// NVIDIA's compiler contracts this product in some rounds of the loop, which it unrolls in part.
// RUN: %plan --ptx 'map<256>(t)' 'decays<256>(t,9)' | %check --check-prefix=UNFORESEEN
// UNFORESEEN: refusal: {{.*}}relaxed_math{{.*}}cannot be foreseen
// RUN: %plan --ptx --relaxed 'map<256>(t)' 'decays<256>(t,9)' | %check --check-prefix=BITS
kernel void decays(global float *t, int rounds) {
  float sum = t[I];
  for (int i = 0; i < rounds; ++i) sum = (sum + i) * 0.9f;
  t[I] = sum;
}
