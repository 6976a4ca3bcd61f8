// A dependence that some work-items are seen to have is named before any cause that hides it.
kernel void bump(global float *t) { t[get_global_id(0)] += 1; }

// RUN: %plan 'bump<256>(t)' 'blur<256>(t,b,256,2)' | %check --check-prefix=STENCIL
// With a radius of zero no item needs another, and only the index is to blame.
// RUN: %plan 'bump<256>(t)' 'blur<256>(t,b,256,0)' | %check --check-prefix=INDEX
// INDEX: refusal: unknown_index
kernel void blur(global const float *t, global float *b, int n, int radius) {
  float sum = 0;
  for (int k = -radius; k <= radius; ++k)
    // STENCIL: refusal: cross_item_dependence in 'bump' and 'blur', buffer 't', at {{.*}}:[[@LINE+1]]:
    sum += t[abs(mad24(k, 1, (int)get_global_id(0) ^ 1)) % n];
  b[get_global_id(0)] = sum;
}

// An access that only some data lead to counts, as does one after a loop that the data end.
// RUN: %plan 'bump<256>(t)' 'sometimes<256>(t,b)' | %check --check-prefix=TRUE
// RUN: %plan 'bump<256>(t)' 'afterwards<256>(t,b)' | %check --check-prefix=TRUE
// TRUE: refusal: cross_item_dependence
kernel void sometimes(global const float *t, global float *b) {
  int i = get_global_id(0);
  if (b[i] > 0)
    b[i] = t[i ^ 1] + t[i];
}
kernel void afterwards(global const float *t, global float *b) {
  int i = get_global_id(0);
  while (b[i] > 0)
    b[i] -= 3;
  b[i] += t[i ^ 1] + t[i];
}

// Groups of two sizes are not to blame where each needs several of the others.
// RUN: %plan 'spread<192/64>(t)' 'spread<192/48>(t)' | %check --check-prefix=TRUE
// RUN: %plan 'spread<64/64>(t)' 'spread<32/32>(t)' | %check --check-prefix=RANGES
// RANGES: refusal: incompatible_ranges
kernel void spread(global float *t) {
  local float first;
  int i = get_local_id(0) * get_num_groups(0) + get_group_id(0);
  if (get_local_id(0) == 0)
    first = t[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  t[i] += first;
}
