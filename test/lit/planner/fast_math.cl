// A kernel with fast math keeps its flags, but nothing moves across its boundary.
// RUN: %plan --ptx --options=-cl-fast-relaxed-math --dead=t 'square<256>(t,x)' 'add<256>(y,t)' | %check
// CHECK: fused: square add;
// CHECK-NOT: fma
// CHECK: mul.rn.f32
// CHECK-NOT: fma
// CHECK: add.rn.f32

// RUN: %plan --ptx --relaxed --options=-cl-fast-relaxed-math --dead=t 'square<256>(t,x)' 'add<256>(y,t)' | %check --check-prefix=ACROSS
// ACROSS: fma.rn.f32

// RUN: %plan --ptx --options=-cl-fast-relaxed-math 'thirds<256>(x)' 'thirds<256>(x)' | %check --check-prefix=WITHIN
// WITHIN: fused: thirds thirds;
// WITHIN-COUNT-2: mul.rn.f32 {{.*}} 0f41700000

kernel void square(global float *t, global const float *x) {
  t[get_global_id(0)] = x[get_global_id(0)] * x[get_global_id(0)];
}
kernel void add(global float *y, global const float *t) { y[get_global_id(0)] += t[get_global_id(0)]; }
kernel void thirds(global float *x) { x[get_global_id(0)] = x[get_global_id(0)] * 3 * 5; }
