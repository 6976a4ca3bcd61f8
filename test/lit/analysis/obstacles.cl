// A call that may read anything is not hidden by an earlier, milder obstacle.
// RUN: %plan --dead=t 'map<64>(a,t)' 'map<64>(t,b)' 'loud<64>(t,b)' | %check
// CHECK: {{^}}fused: map map;
// CHECK-NEXT: internalized:;
// CHECK: refusal: unresolved_call in 'loud'
kernel void map(global const int *in, global int *out) {
  out[get_global_id(0)] = in[get_global_id(0)] + 1;
}
void elsewhere(ulong address);
kernel void loud(global int *t, global int *b) {
  printf("%d", b[0]);
  elsewhere((ulong)t);
}
