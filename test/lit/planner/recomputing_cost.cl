// A cheap map is worth computing nine times over, even on a CPU. A costly one is not.
// RUN: %plan --dead=t 'twice<1048576>(t,a)' 'nine<1048576>(b,t,1048576)' | %check --check-prefix=CHEAP
// CHEAP: fused: twice nine;
// RUN: %plan --dead=t 'power<1048576>(t,a)' 'nine<1048576>(b,t,1048576)' | %check --check-prefix=COSTLY
// COSTLY: refusal: cross_item_dependence {{.*}} (computing it again at each read would cost more)

// A map's store takes the place of a transpose's. Both together would be scattered.
// RUN: %plan --dead=t 'turn<20x30>(t,a,20,30)' 'power<600>(b,t)' | %check --check-prefix=TURNED
// RUN: %plan 'turn<20x30>(t,a,20,30)' 'power<600>(t,t)' | %check --check-prefix=TURNED
// TURNED: fused: turn power;
// RUN: %plan 'turn<2000x300>(t,a,2000,300)' 'power<600000>(b,t)' | %check --check-prefix=KEPT
// KEPT: refusal: cross_item_dependence

#define I get_global_id(0)
kernel void twice(global float *out, global const float *in) { out[I] = 2 * in[I]; }
kernel void power(global float *out, global const float *in) { out[I] = exp(in[I]); }
kernel void nine(global float *out, global const float *in, int n) {
  float total = 0;
  for (int step = -4; step <= 4; ++step)
    total += in[clamp((int)I + step, 0, n - 1)];
  out[I] = total;
}
kernel void turn(global float *out, global const float *in, int width, int height) {
  out[I * height + get_global_id(1)] = in[get_global_id(1) * width + I];
}
