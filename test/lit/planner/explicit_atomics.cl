// An atomic's order and scope are written by their names.
// RUN: %plan --source --resident --ir --options=-cl-std=CL3.0 'map<256>(t)' 'count<256>(n,t)' | %check
// CHECK: fused: map count;
// CHECK: atomic_fetch_add_explicit({{.*}}, memory_order_relaxed, memory_scope_device);
kernel void map(global uint *t) { t[get_global_id(0)] += 1; }
kernel void count(global atomic_uint *n, global const uint *t) {
  atomic_fetch_add_explicit(n, t[get_global_id(0)], memory_order_relaxed, memory_scope_device);
}
