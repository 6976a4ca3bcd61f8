// Fused OpenCL C names its kernels, and calls built-ins by their own names.
// RUN: %plan --source --dead=t 'scale<256>(t,x,2.0f)' 'wave<256/64>(y,t)' | %check
// RUN: %plan --source --32-bit --dead=t 'scale<256>(t,x,2.0f)' 'wave<256/64>(y,t)' | %check
// CHECK: fused: scale wave;
// CHECK-NEXT: internalized: t;
// CHECK: // scale, wave
// CHECK-NEXT: #pragma OPENCL FP_CONTRACT OFF
// CHECK: local any_float wave_v{{[0-9]+}}[64];
// CHECK: float [[PRODUCT:scale_v[0-9]+]] = scale_v{{[0-9]+}} * scale_v{{[0-9]+}};
// CHECK: float wave_v{{[0-9]+}} = sin([[PRODUCT]]);
// CHECK: barrier(CLK_LOCAL_MEM_FENCE);

kernel void scale(global float *t, global const float *x, float by) {
  t[get_global_id(0)] = x[get_global_id(0)] * by;
}

kernel void wave(global float *y, global const float *t) {
  local float row[64];
  row[get_local_id(0)] = sin(t[get_global_id(0)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = row[63 - get_local_id(0)];
}
