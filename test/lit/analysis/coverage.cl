// The stores to `t` can go only if the launch after `noisy`, which cannot fuse, overwrites them all.
// RUN: %plan --gpu 'map<4>(a,t)' 'map<4>(t,b)' 'noisy<4>(b)' 'fours<64>(b,t,64l)' \
// RUN:   --then 'map<4>(a,t)' 'map<4>(t,b)' 'noisy<4>(b)' 'fours<64>(b,t,0l)' \
// RUN:   | %check --check-prefix=EMPTY
// EMPTY: internalized: t;
// EMPTY: fit: best
// EMPTY-NEXT: fit: wrong
kernel void map(global const float *in, global float *out) {
  out[get_global_id(0)] = in[get_global_id(0)] + 1;
}
kernel void noisy(global float *t) { printf("%f", t[get_global_id(0)] += 1); }
kernel void fours(global const float *in, global float *out, ulong n) {
  size_t i = get_global_id(0);
  if (i < n)
    out[i / 4 * 4 + 3 - i % 4] = in[0];
}

// A block of at most four bytes may be shorter.
// RUN: %plan --gpu 'map<64>(a,t)' 'map<64>(t,b)' 'noisy<64>(b)' 'clear_some<64>(b,t)' \
// RUN:   | %check --check-prefix=SHORT
// SHORT: internalized:;
kernel void clear_some(global const uint *lengths, global uint *out) {
  __builtin_memset(out + get_global_id(0), 0, min(lengths[get_global_id(0)], 4u));
}

// A cycle with two entries is no loop to LLVM, but it stores each element many times.
// RUN: %plan --gpu 'tangled<640/64>(i,y)' 'accumulate<10>(y,e)' | %check --check-prefix=TANGLED
// TANGLED: unfused: tangled;
kernel void tangled(global const int *counts, global float *y) {
  local int part[64];
  part[get_local_id(0)] = counts[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0)
    return;
  int left = part[1];
  if (part[2])
    goto store;
again:
  part[3] = left -= part[left & 63];
store:
  y[get_group_id(0)] = left;
  if (left > 0)
    goto again;
}
kernel void accumulate(global const float *in, global float *out) {
  out[get_global_id(0)] += in[get_global_id(0)];
}
