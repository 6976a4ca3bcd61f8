// PoCL miscompiles a barrier under a test of the range.
// RUN: %plan 'other<256/64>(t)' 'waits<128/64>(t)' | %check --check-prefix=BARRIER
// RUN: %plan 'other<128/64>(t)' 'waits<256/64>(t)' | %check --check-prefix=LARGEST
// RUN: %plan 'other<256/64>(u)' 'waits<128/64>(t)' | %check --check-prefix=UNRELATED
// BARRIER: refusal: driver_fault {{.*}} at <source>:{{[0-9]+}}: {{.*}}not the largest range
// LARGEST: {{^}}fused: other waits;
// UNRELATED: unfused: other;
kernel void waits(global float *t) {
  barrier(CLK_LOCAL_MEM_FENCE);
  t[get_global_id(0)] += 1;
}
kernel void other(global float *t) { t[get_global_id(0)] += get_local_id(0); }

// And a barrier beside a loop that mirrors an index, as in OpenCV's filters.
// RUN: %plan 'mirrors<256/64>(t,a,9)' 'waits<256/64>(t)' | %check --check-prefix=LOOP
// LOOP: refusal: driver_fault {{.*}}does not count
kernel void mirrors(global float *t, global const float *in, int n) {
  int x = get_global_id(0) - 2;
  while (x < 0 || x >= n)
    x = x < 0 ? -x : 2 * n - x - 2;
  t[get_global_id(0)] = in[x];
}

// One that doubles its counter is harmless.
// RUN: %plan 'doubles<256/64>(t,9)' 'waits<256/64>(t)' | %check --check-prefix=DOUBLED
// DOUBLED: {{^}}fused: doubles waits;
kernel void doubles(global float *t, int n) {
  for (int k = 1; k < n; k *= 2)
    t[get_global_id(0)] += k;
}

// A longer kernel that needs no groups runs in a loop instead, while that is cheap.
// RUN: %plan 'map<256>(t)' 'waits<128/64>(t)' | %check --check-prefix=REPEATED
// RUN: %plan 'map<256>(u)' 'map<100000000>(t)' 'waits<128/64>(t)' | %check --check-prefix=NAMED
// REPEATED: {{^}}fused: map waits;
// REPEATED: global: 128 in given groups;
// NAMED: refusal: driver_fault in 'map' and 'waits'
kernel void map(global float *t) { t[get_global_id(0)] += 1; }
