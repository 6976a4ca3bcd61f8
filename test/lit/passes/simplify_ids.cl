// A global id that is built from group and local ids needs no groups.
// RUN: %plan --gpu 'by_parts<1024/64>(a,t)' 'by_parts<1024/256>(t,b)' --dead=t | %check
// CHECK: fused: by_parts by_parts;
// CHECK-NEXT: internalized: t;
// CHECK-NEXT: global: 1024;
kernel void by_parts(global const float *in, global float *out) {
  int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  out[i] = in[i] + i;
}

// RUN: %plan --gpu 'by_parts<1024/64>(a,t)' 'with_group<1024/64>(t,b)' | %check --check-prefix=KEPT
// KEPT: global: 1024 in given groups;
kernel void with_group(global const float *in, global float *out) {
  out[get_global_id(0)] = in[get_global_id(0)] + get_group_id(0);
}
