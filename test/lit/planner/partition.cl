// RUN: %plan --gpu --dead=l,r 'map<64>(a,l)' 'map<64>(a,r)' 'join<64>(l,r,b)' \
// RUN:   | %check --check-prefix=DIAMOND
// DIAMOND: fused: map map join;
// DIAMOND-NEXT: internalized: l r;

// RUN: %plan --gpu 'map<64>(a,t)' 'noisy<64>(z)' 'map<64>(t,b)' | %check --check-prefix=AROUND
// AROUND: {{^}}fused: map map;
// AROUND: unfused: noisy;

// RUN: %plan --gpu 'map<64>(a,t)' 'map<64>(t,u)' 'noisy<64>(u)' 'join<64>(t,u,v)' 'map<64>(v,b)' \
// RUN:   | %check --check-prefix=BETWEEN
// BETWEEN: {{^}}fused: map map;
// BETWEEN: unfused: noisy;
// BETWEEN: {{^}}fused: join map;

// RUN: %plan --gpu 'map<100>(a,b)' 'map<300>(c,d)' 'map<5>(e,f)' | %check --check-prefix=LANES
// LANES: fused: map map map;
// LANES: global: 773;

// RUN: %plan --gpu --dead=z,t 'fill<64>(z,1.5f)' 'join<64>(a,z,t)' 'copy<256>(b,t)' \
// RUN:   | %check --check-prefix=TRANSFERS
// TRANSFERS: fused: transfer join transfer;
// TRANSFERS-NEXT: internalized: z t;

// RUN: %plan --gpu 'map<64>(t,t)' 'mirror<64>(t,b)' 'map<64>(u,u)' 'mirror<64>(u,c)' \
// RUN:   | %check --check-prefix=LEVELS
// LEVELS: {{^}}fused: map map;
// LEVELS: {{^}}fused: mirror mirror;

// RUN: %plan --gpu 'map<65537>(a,b)' | %check --check-prefix=PRIME
// RUN: %plan --gpu 'map<65536>(a,b)' | %check --check-prefix=ROUND
// PRIME: {{^}}fused: map;
// ROUND: unfused: map;

kernel void map(global const float *in, global float *out) {
  out[get_global_id(0)] = in[get_global_id(0)] + 1;
}
kernel void join(global const float *left, global const float *right, global float *out) {
  out[get_global_id(0)] = left[get_global_id(0)] * right[get_global_id(0)];
}
kernel void noisy(global float *t) { printf("%f", t[get_global_id(0)] = 1); }
kernel void mirror(global const float *in, global float *out) {
  out[get_global_id(0)] = in[get_global_size(0) - 1 - get_global_id(0)];
}
