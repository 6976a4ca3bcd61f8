kernel void add(global float *sum, global const float *a, global const float *b) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
}

kernel void scale(global float *out, global const float *in, float factor) {
  size_t i = get_global_id(0);
  out[i] = factor * in[i];
}
