kernel void by_default(global int *out, global const int *in, int k) {
  out[get_global_id(0)] = in[get_global_id(0)] + k * get_max_sub_group_size();
}

__attribute__((intel_reqd_sub_group_size(8)))
kernel void required(global int *out, global const int *in, int k) {
  out[get_global_id(0)] = in[get_global_id(0)] + k * get_max_sub_group_size();
}
