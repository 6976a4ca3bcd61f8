// Kernels as users write them, for the API's tests and for fusion_kinds.py.

kernel void add(global float *out, global const float *a, global const float *b) {
  const size_t i = get_global_id(0);
  out[i] = a[i] + b[i];
}

kernel void square(global float *out, global const float *in) {
  const size_t i = get_global_id(0);
  out[i] = in[i] * in[i];
}

kernel void bias(global float *out, global const float *in, global const float *shift, int n) {
  const int i = get_global_id(0);
  out[i] = in[i] + shift[i % n];
}

kernel void relu(global float *out, global const float *in) {
  const size_t i = get_global_id(0);
  out[i] = fmax(in[i], 0.0f);
}

kernel void stencil(global float *out, global const float *in, int n) {
  const int i = get_global_id(0);
  out[i] = in[max(i - 1, 0)] - 2 * in[i] + in[min(i + 1, n - 1)];
}

kernel void gather(global float *out, global const float *in, global const int *index) {
  const size_t i = get_global_id(0);
  out[i] = in[index[i]];
}

kernel void flip(global float *out, global const float *in, int rows, int columns) {
  const int x = get_global_id(0), y = get_global_id(1);
  out[y * columns + x] = in[x * rows + y];
}

kernel void row_sums(global float *out, global const float *in, int columns) {
  local float part[32];
  const int item = get_local_id(0), row = get_group_id(0);
  float total = 0;
  for (int i = item; i < columns; i += 32)
    total += in[row * columns + i];
  part[item] = total;
  for (int step = 16; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < step)
      part[item] += part[item + step];
  }
  if (item == 0)
    out[row] = part[0];
}

kernel void product(global float *c, global const float *a, global const float *b, int m, int n,
                    int k) {
  local float left[8][8], right[8][8];
  const int column = get_global_id(0), row = get_global_id(1);
  const int x = get_local_id(0), y = get_local_id(1);
  float total = 0;
  for (int start = 0; start < k; start += 8) {
    left[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    right[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 8; ++i)
      total += left[y][i] * right[i][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && column < n)
    c[row * n + column] = total;
}

// Three ways to keep a stencil inside its rows.
kernel void edges_clamped(global float *out, global const float *in, int width, int height) {
  const int x = get_global_id(0), y = get_global_id(1);
  float total = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -2; dx <= 2; ++dx)
      total += (3 * dy + dx) * in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
  out[y * width + x] = total;
}

kernel void edges_chosen(global float *out, global const float *in, int width, int height) {
  const size_t x = get_global_id(0), row = get_global_id(1) * width;
  out[row + x] = in[row + (x == 0 ? x : x - 1)] - 3 * in[row + x] + in[row + (x + 1 < width ? x + 1 : 0)];
}

kernel void edges_tested(global float *out, global const float *in, int width, int height) {
  const int x = get_global_id(0), i = get_global_id(1) * width + x;
  out[i] = x > 0 && x < width - 1 ? in[i - 1] - in[i + 1] : in[i];
}

kernel void add_repeated(global float *out, global const float *in, global const float *pattern,
                         uint length) {
  const size_t i = get_global_id(0);
  out[i] = in[i] + pattern[(uint)i % length];
}

#define MIRROR(name, Type)                                                                         \
  kernel void name(global Type *out, global const Type *in) {                                      \
    local Type tile[8];                                                                            \
    tile[get_local_id(0)] = in[get_global_id(0)];                                                  \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    out[get_global_id(0)] = tile[7 - get_local_id(0)];                                             \
  }
MIRROR(mirror_floats, float)
MIRROR(mirror_sixteens, float16)

#define FLIP(name, Type)                                                                           \
  kernel void name(global float *out, global const float *in) {                                    \
    const size_t i = get_global_id(0);                                                             \
    ((global Type *)out)[i] = ((global const Type *)in)[i] ^ (Type)1;                              \
  }
FLIP(flip_bytes, uchar)
FLIP(flip_shorts, ushort)
FLIP(flip_pairs, uint2)
FLIP(flip_eights, uint8)
