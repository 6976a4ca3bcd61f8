// RUN: %plan 'other<256/64>(t,local:20000)' 'other<256/64>(t,local:20000)' | %check

// CHECK: refusal: resource_limit in 'other' and 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, local float *s) { t[get_global_id(0)] += s[get_local_id(0)]; }

// One stack holds a CPU group's private arrays. A GPU sets them aside for all of its threads.
// RUN: %plan 'table<256/256>(t,9)' 'table<256/256>(t,9)' | %check --check-prefix=PRIVATE
// RUN: %plan --ptx 'table<256/4>(t,9)' 'table<256/4>(t,9)' | %check --check-prefix=PRIVATE
// RUN: %plan 'table<256/4>(t,9)' 'table<256/4>(t,9)' | %check --check-prefix=SMALL
// PRIVATE: refusal: resource_limit {{.*}}private memory
// SMALL: {{^}}fused: table table;
kernel void table(global float *t, int n) {
  float values[4096];
  for (int j = 0; j < n; ++j)
    values[j] = t[get_global_id(0)] + j;
  t[get_global_id(0)] = values[get_local_id(0) % n];
}

// PoCL copies all that follows a barrier that may be skipped. NVIDIA's compiler does not.
// DEFINE: %{four} = 'sums<256/64>(t)' 'sums<256/64>(t)' 'sums<256/64>(t)' 'sums<256/64>(t)'
// RUN: %plan %{four} %{four} %{four} | %check --check-prefix=SLOW
// RUN: %plan --ptx %{four} %{four} %{four} | %check --check-prefix=QUICK
// SLOW: refusal: resource_limit {{.*}}the driver's time to build it
// QUICK: {{^}}fused:{{( sums){12} *}};
kernel void sums(global float *t) {
  local float s[64];
  s[get_local_id(0)] = t[get_global_id(0)];
  for (int half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < half_size)
      s[get_local_id(0)] += s[get_local_id(0) + half_size];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  t[get_global_id(0)] /= s[0];
}
