// At equal offsets an access folds away. At others it is there, also in a launch that runs unfused.
// RUN: %plan --gpu --dead=t 'add<64/32>(a,t)' 'add<64/32>(t,b)' 'put_get<64/16>(t,c,256l,256l)' \
// RUN:   | %check --check-prefix=READ
// READ: {{^}}fused: add add;
// READ-NEXT: internalized:;
// RUN: %plan --gpu 'add<64/32>(a,b)' 'move<64/16>(t+256,t+256,local:64)' 'add<64/32>(t,b)' \
// RUN:   | %check --check-prefix=WRITE
// WRITE: unfused: move;
// WRITE: add;
kernel void add(global int *in, global int *out) {
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = in[get_global_id(0)] + get_local_id(0);
}
kernel void put_get(global int *t, global int *out, long to, long from) {
  barrier(CLK_LOCAL_MEM_FENCE);
  t[get_global_id(0) + to] = get_local_id(0);
  out[get_global_id(0)] = t[get_global_id(0) + from];
}
kernel void move(global int *to, global int *from, local int *scratch) {
  to[get_global_id(0)] = from[get_global_id(0)];
  scratch[get_local_id(0)] = 1;
}
