// RUN: %plan 'clear<64>(t)' 'totals<64/64>(t,a,1000000)' | %check --check-prefix=LONG
// RUN: %plan 'clear<64>(t)' 'totals<64/64>(t,a,100)' | %check --check-prefix=SHORT
// LONG: unfused: clear;
// LONG: refusal: nothing_to_gain in 'clear' and 'totals'
// SHORT: {{^}}fused: clear totals;
kernel void clear(global float *t) { t[get_global_id(0)] = 0; }
kernel void totals(global float *t, global const float *in, int steps) {
  local float staged[64];
  float total = 0;
  for (int step = 0; step < steps; ++step) {
    staged[get_local_id(0)] = in[step * 64 + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    total += staged[63 - get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  t[get_global_id(0)] += total;
}
