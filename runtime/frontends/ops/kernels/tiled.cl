// The general matrix product, through tiles in local memory. The PARTS of a group work on one tile
// of c, and take turns along k.

#define DEPTH 16
#define TALL (SLICES * HELD)
#define BROAD (TEAM * WIDTH)
#define TILE_ITEMS (TEAM * SLICES)
/// A part's two tiles have a row for each step along k. With this padding, and the rows in this
/// order, neighbouring items store to different banks.
#define PITCH(lines) (lines + 8)
#define ROW(step) ((step) % RUN * (DEPTH / RUN) + (step) / RUN)
#define TILES (DEPTH * (PITCH(TALL) + PITCH(BROAD)))
/// The rows of an item's sums that its part adds up and stores.
#define KEPT (HELD / PARTS)

#if RUN == 1
typedef float Run;
#define load_run(from) widen_one(*(from))
#elif HALF
typedef float4 Run;
#define load_run(from) vloada_half4(0, (global const half *)(from))
#else
typedef float4 Run;
#define load_run(from) (*(global const Run *)(from))
#endif

/// Defines `fetch_name`, which loads an item's share of `lines` by DEPTH elements, and `put_name`,
/// which stores that in a tile whose lines are its columns. Neighbouring items read neighbouring
/// runs of RUN elements, and what lies outside the matrix is zero.
#define SHARE(lines) (lines * DEPTH / TILE_ITEMS / RUN)
#define EACH_SHARE(lines, along_k)                                                                 \
  _Pragma("unroll 8") for (int i = 0; i < SHARE(lines); ++i) {                                     \
    const uint cell = (i * TILE_ITEMS + get_local_id(1) * TEAM + get_local_id(0)) * RUN;           \
    const int line = along_k ? cell / DEPTH : cell % lines;                                        \
    const int step = along_k ? cell % DEPTH : cell / lines;
#define DEFINE_TILE_LOAD(name, lines, along_k)                                                     \
  void fetch_##name(Run *share, global const Element *from, int first, int count, int start,       \
                    int k) {                                                                       \
    EACH_SHARE(lines, along_k)                                                                     \
      const size_t at = along_k ? (size_t)(first + line) * k + start + step                        \
                                : (size_t)(start + step) * count + first + line;                   \
      share[i] = first + line < count && start + step < k ? load_run(from + at) : 0;               \
    }                                                                                              \
  }                                                                                                \
  void put_##name(local float *tile, const Run *share) {                                           \
    EACH_SHARE(lines, along_k)                                                                     \
      const Run run = share[i];                                                                    \
      UNROLLED(j, RUN)                                                                             \
        tile[(ROW(step) + along_k * j * (DEPTH / RUN)) * PITCH(lines) + line + !along_k * j] =     \
            ((float *)&run)[j];                                                                    \
    }                                                                                              \
  }

DEFINE_TILE_LOAD(left, TALL, (!TRANSPOSE_A))
DEFINE_TILE_LOAD(right, BROAD, TRANSPOSE_B)

/// Each item computes HELD rows by WIDTH columns of c. RAGGED says that c's rows cannot be stored
/// in whole vectors.
KERNEL(TEAM, SLICES) tiled_product(global Element *c, global const Element *a,
                                    global const Element *b, int m, int n, int k, ulong a_stride,
                                    ulong b_stride) {
  // It holds each part's tiles, and in the end its sums.
  local Floats scratch[LARGER(PARTS * TILES / WIDTH, PARTS > 1 ? THREADS * HELD : 0)];
  const int lane = get_local_id(0), slice = get_local_id(1), part = get_local_id(2);
  local float *left = (local float *)scratch + part * TILES, *right = left + DEPTH * PITCH(TALL);
  const size_t batch = get_group_id(2);
  Floats total[HELD] = {0};
  // The next tiles are on their way while the last ones are multiplied.
  for (int done = 0; done - PARTS * DEPTH < k; done += PARTS * DEPTH) {
    const int start = done + part * DEPTH;
    Run of_left[SHARE(TALL)], of_right[SHARE(BROAD)];
    fetch_left(of_left, a + batch * a_stride, get_group_id(1) * TALL, m, start, k);
    fetch_right(of_right, b + batch * b_stride, get_group_id(0) * BROAD, n, start, k);
    if (done > 0)
      UNROLLED(step, DEPTH) {
        const Floats y = ((local Floats *)(right + step * PITCH(BROAD)))[lane];
        UNROLLED(i, HELD) total[i] += left[step * PITCH(TALL) + slice * HELD + i] * y;
      }
    barrier(CLK_LOCAL_MEM_FENCE);
    put_left(left, of_left);
    put_right(right, of_right);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#if PARTS > 1
  // The loop's last round stored only zeros, which nobody reads.
  local Floats *sums = scratch + slice * TEAM + lane;
  UNROLLED(i, HELD) sums[(i * PARTS + part) * TILE_ITEMS] = total[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  sums += part * KEPT * THREADS;
  UNROLLED(i, KEPT) {
    total[i] = sums[i * THREADS];
    UNROLLED(other, PARTS - 1) total[i] += sums[i * THREADS + (other + 1) * TILE_ITEMS];
  }
#endif

  const size_t x = get_global_id(0), y = get_global_id(1);
  c += batch * m * n;
  UNROLLED(i, KEPT) {
    const size_t row = y * HELD + part * KEPT + i;
#if RAGGED
    UNROLLED(j, WIDTH) if (row < m && x * WIDTH + j < n) {
      c[row * n + x * WIDTH + j] = narrow_one(((float *)&total[i])[j]);
    }
#else
    if (row < m && x < n / WIDTH)
      ((global Elements *)(c + row * n))[x] = narrow(total[i]);
#endif
  }
}
