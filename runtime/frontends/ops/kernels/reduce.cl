// Sums and maxima of rows.

#if MAXIMUM
#define COMBINE LARGER
#define NEUTRAL (-INFINITY)
#define team_fold team_max
#else
#define COMBINE ADD
#define NEUTRAL 0.0f
#define team_fold team_sum
#endif

float fold_strided(global const Elements *row, int first, int vectors) {
  Sum sum = {0};
  Floats largest = NEUTRAL;
  for (int start = first; start < vectors; start += HELD * TEAM) {
    Floats held[HELD];
    UNROLLED(i, HELD) {
      const int at = start + i * TEAM;
      held[i] = at < vectors ? widen(row[at]) : NEUTRAL;
    }
    UNROLLED(i, HELD - 1) held[0] = COMBINE(held[0], held[i + 1]);
    largest = LARGER(largest, held[0]);
    add_to(&sum, held[0], (uint)start / (HELD * TEAM));
  }
  return MAXIMUM ? FOLD(LARGER, largest) : total_of(sum);
}

KERNEL(THREADS, 1) reduce_rows(global Element *out, global const Elements *in, int rows,
                               int vectors) {
  local float scratch[TEAM_SCRATCH];
  const size_t row = get_global_id(0) / TEAM;
  const int lane = get_global_id(0) % TEAM;
  float total = NEUTRAL;
  if (row < rows)
    total = fold_strided(in + row * vectors, lane, vectors);
  const float result = team_fold(total, scratch);
  if (row < rows && lane == 0)
    out[row] = narrow_one(result);
}

/// Too few rows to fill the device are cut into pieces, one for each group.
KERNEL(THREADS, 1) reduce_pieces(global float *pieces, global const Elements *in, int vectors,
                                 int piece_vectors) {
  local float scratch[TEAM_SCRATCH];
  const size_t row = get_global_id(1);
  const int first = get_group_id(0) * piece_vectors;
  const float total = fold_strided(in + row * vectors, first + get_local_id(0),
                                   min(first + piece_vectors, vectors));
  const float result = team_fold(total, scratch);
  if (get_local_id(0) == 0)
    pieces[row * get_num_groups(0) + get_group_id(0)] = result;
}

KERNEL(THREADS, 1) join_pieces(global Element *out, global const float *pieces, int count) {
  local float scratch[TEAM_SCRATCH];
  const size_t row = get_group_id(0);
  float total = NEUTRAL;
  for (int i = get_local_id(0); i < count; i += THREADS)
    total = COMBINE(total, pieces[row * count + i]);
  const float result = team_fold(total, scratch);
  if (get_local_id(0) == 0)
    out[row] = narrow_one(result);
}
