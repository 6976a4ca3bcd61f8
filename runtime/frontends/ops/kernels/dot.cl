// Matrix products that read b about once, and so are bound by memory.

/// For few rows of a, and b transposed: a team for each element of c.
KERNEL(THREADS, 1) dot_rows(global Element *c, global const Element *a, global const Element *b,
                            int m, int n, int k, ulong a_stride, ulong b_stride) {
  local float scratch[TEAM_SCRATCH];
  const size_t column = get_global_id(0) / TEAM, row = get_global_id(1);
  const int lane = get_global_id(0) % TEAM, vectors = k / WIDTH;
  const uint batch = (uint)row / m;
  global const Elements *left = (global const Elements *)(a + batch * a_stride);
  global const Elements *right = (global const Elements *)(b + batch * b_stride);
  left += (row - batch * m) * vectors;
  right += column * vectors;
  Floats total = 0;
  if (column < n)
    for (int start = lane; start < vectors; start += HELD * TEAM) {
      Floats x[HELD], y[HELD];
      UNROLLED(i, HELD) {
        const int at = start + i * TEAM;
        x[i] = at < vectors ? widen(left[at]) : 0;
        y[i] = at < vectors ? widen(right[at]) : 0;
      }
      UNROLLED(i, HELD) total += x[i] * y[i];
    }
  const float result = team_sum(FOLD(ADD, total), scratch);
  if (column < n && lane == 0)
    c[row * n + column] = narrow_one(result);
}

/// For few rows of a, and b as it is: TEAM items side by side, in slices that share out k.
KERNEL(TEAM, SLICES) dot_columns(global Elements *c, global const Element *a,
                                  global const Element *b, int m, int n, int k, ulong a_stride, ulong b_stride) {
  local Floats partial[SLICES][TEAM];
  const size_t column = get_global_id(0), row = get_group_id(1);
  const int slice = get_local_id(1), vectors = n / WIDTH;
  const uint batch = (uint)row / m;
  a += batch * a_stride + (row - batch * m) * k;
  global const Elements *right = (global const Elements *)(b + batch * b_stride) + column;
  Floats total = 0;
  if (column < vectors)
    for (int start = slice; start < k; start += HELD * SLICES) {
      float x[HELD];
      Floats y[HELD];
      UNROLLED(i, HELD) {
        const int at = start + i * SLICES;
        x[i] = at < k ? widen_one(a[at]) : 0;
        y[i] = at < k ? widen(right[(size_t)at * vectors]) : 0;
      }
      UNROLLED(i, HELD) total += x[i] * y[i];
    }
#if SLICES > 1
  partial[slice][get_local_id(0)] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (slice == 0)
    UNROLLED(i, SLICES - 1) total += partial[i + 1][get_local_id(0)];
#endif
  if (column < vectors && slice == 0)
    c[row * vectors + column] = narrow(total);
}
