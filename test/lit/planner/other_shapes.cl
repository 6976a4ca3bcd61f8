// A map of another shape moves into its neighbour, so the temporary between them is not stored.
// RUN: %plan --dead=t,u 'grid<32x8>(t,a,32)' 'line<256>(u,t)' 'line<256>(b,u)' \
// RUN:   --then 'grid<20x5>(t,a,20)' 'line<100>(u,t)' 'line<100>(b,u)' \
// RUN:   --then 'grid<32x8>(t,a,32)' 'line<250>(u,t)' 'line<250>(b,u)' | %check --check-prefix=AFTER
// AFTER: fused: grid line line;
// AFTER-NEXT: internalized: t u;
// AFTER: fit: best
// AFTER-NEXT: fit: best
// AFTER-NEXT: fit: wrong

// RUN: %plan --gpu --dead=t,u 'line<256>(t,a)' 'line<256>(u,t)' 'grid<32x8>(b,u,32)' \
// RUN:   | %check --check-prefix=BEFORE
// BEFORE: fused: line line grid;
// BEFORE-NEXT: internalized: t u;

// A shorter map still shares the launch, on the items with the same numbers.
// RUN: %plan 'grid<32x8>(t,a,32)' 'line<250>(b,t)' | %check --check-prefix=SHORTER
// SHORTER: fused: grid line;

kernel void grid(global float *out, global const float *in, int width) {
  int i = get_global_id(1) * width + get_global_id(0);
  out[i] = in[i] + get_global_id(1);
}
kernel void line(global float *out, global const float *in) {
  out[get_global_id(0)] = 2 * in[get_global_id(0)];
}
