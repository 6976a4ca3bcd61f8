// RUN: %plan 'some<256>(a,t:private)' 'shifted<256>(t:private,b,1)' | %check
// RUN: %plan 'some<256>(a,t:private)' 'rotated<256>(t:private,b,256)' | %check
// CHECK-NOT: property_trusted
// CHECK: refusal: promotion_ignored in 'some' and '{{.*}}', buffer 't', at {{.*}}:{{[0-9]+}}:
kernel void some(global float *in, global float *t) {
  if (in[get_global_id(0)] > 0)
    t[get_global_id(0)] = 1;
  else
    in[get_global_id(0)] = 2;
}
kernel void shifted(global float *t, global float *b, int by) {
  b[get_global_id(0)] = t[get_global_id(0) + by];
}
kernel void rotated(global float *t, global float *b, int n) {
  b[get_global_id(0)] = t[(get_global_id(0) + 1) % n];
}
