// One program holds every kernel of the contract suite, since each build costs a driver time.

kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }

kernel void twice(global int *out, global const int *in) {
  out[get_global_id(0)] = 2 * in[get_global_id(0)];
}

// Each item writes its three ids as the digits of one number.
kernel void coordinates(global int *out) {
  size_t at = 0;
  for (int d = 2; d >= 0; --d)
    at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  out[at] = get_global_id(2) * 10000 + get_global_id(1) * 100 + get_global_id(0);
}

kernel void reverse_groups(global int *data, local int *scratch) {
  scratch[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
}

__attribute__((reqd_work_group_size(8, 1, 1))) kernel void in_eights(global int *out) {
  local int sizes[8];
  sizes[get_local_id(0)] = get_local_size(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = sizes[7 - get_local_id(0)];
}

kernel void read_or_minus_one(global int *out, global const int *in) { *out = in ? *in : -1; }

typedef struct {
  ulong address;
  int amount;
} Indirect;

kernel void add_indirectly(Indirect to) {
  ((global int *)to.address)[get_global_id(0)] += to.amount;
}
