// A loop that may wait for somebody else is refused.
// RUN: %plan 'touch<256>(t)' 'spins<256>(t,b)' | %check
// RUN: %plan 'touch<256>(t)' 'locks<256>(t,b)' | %check --check-prefix=WAITS
// RUN: %plan 'touch<256>(t)' 'takes_turns<256>(t,b)' | %check --check-prefix=WAITS
// RUN: %plan 'touch<256>(t)' 'stalls<256>(t,b)' | %check --check-prefix=WAITS
// WAITS: refusal: volatile_access
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

kernel void spins(global float *t, global volatile int *flag) {
  // CHECK: refusal: volatile_access in 'spins', at {{.*}}:[[@LINE+1]]: {{.*}}may wait
  while (*flag == 0) {}
  t[get_global_id(0)] = 1;
}
kernel void locks(global float *t, global volatile int *lock) {
  while (atomic_cmpxchg(lock, 0, 1) != 0) {}
  lock[1] += t[get_global_id(0)];
  lock[0] = 0;
}
kernel void takes_turns(global float *t, global volatile int *turn) {
  int mine = turn[1];
  while (atomic_cmpxchg(turn, mine, mine + 1) != mine) {}
  t[get_global_id(0)] = 1;
}
kernel void stalls(global float *t, global volatile int *ready) {
  for (int i = 0; i < 100; i += ready[i]) {}
  t[get_global_id(0)] = 1;
}

// Any other volatile access stays as it is, in a fused kernel.
// RUN: %plan --ir --dead=t 'touch<256>(t)' 'copies<256>(t,b)' | %check --check-prefix=KEPT
// KEPT: {{^}}fused: touch copies;
// KEPT-NEXT: internalized:;
// KEPT: @kweld_fused
// KEPT: load volatile
kernel void copies(global volatile float *t, global float *b) {
  b[get_global_id(0)] = t[get_global_id(0)];
}

// RUN: %plan --dead=t 'touch<256>(t)' 'reloads<256>(t,b,3)' | %check --check-prefix=RETRIES
// RUN: %plan --dead=t 'touch<256>(t)' 'reuses<256>(t,b,3)' | %check --check-prefix=RETRIES
// RUN: %plan --dead=t 'touch<256>(t)' 'in_lane<256>(t,b)' | %check --check-prefix=RETRIES
// RETRIES: {{^}}fused: touch
// RETRIES: may differ: order
kernel void reloads(global const float *t, global volatile float *sum, int times) {
  for (int k = 0; k < times; ++k) {
    float old;
    do
      old = sum[k];
    while (atomic_cmpxchg((global volatile int *)(sum + k), as_int(old),
                          as_int(old + t[get_global_id(0)])) != as_int(old));
  }
}
kernel void in_lane(global const float *t, global volatile int2 *sum) {
  int2 found = *sum, expected;
  do {
    expected = found;
    found.x = atomic_cmpxchg((global volatile int *)sum, expected.x, expected.y + t[get_global_id(0)]);
  } while (found.x != expected.x);
}
kernel void reuses(global const float *t, global volatile float *sum, int times) {
  for (int k = 0; k < times; ++k) {
    union { uint bits; float value; } found, expected, next;
    found.value = sum[k];
    do {
      expected.value = found.value;
      next.value = expected.value + t[get_global_id(0)];
      found.bits = atomic_cmpxchg((global volatile uint *)(sum + k), expected.bits, next.bits);
    } while (found.bits != expected.bits);
  }
}

// RUN: %plan 'touch<256>(t)' 'reloads<256>(b,t,3)' | %check --check-prefix=SHARED
// SHARED: refusal: atomic_dependence
