// Operations that rescale each row by what they found in all of it.
//
// A row that fits in its team's registers is read once: it is cut into HELD spans, and each item
// keeps one vector of each. RAGGED says that the last span is short. With HELD at 0, a row is read
// again for each pass.

#define FIND_ROW()                                                                                 \
  local float scratch[TEAM_SCRATCH];                                                               \
  const size_t row = get_global_id(0) / TEAM;                                                      \
  const int lane = get_global_id(0) % TEAM;                                                        \
  in += row * vectors;                                                                             \
  out += row * vectors

#if HELD
#define EACH_VECTOR(...)                                                                           \
  if (row < rows && lane < span)                                                                   \
    UNROLLED(i, HELD) {                                                                            \
      const int at = i * span + lane;                                                              \
      if (!RAGGED || at < vectors)                                                                 \
        __VA_ARGS__;                                                                               \
    }
#define READ_ROW()                                                                                 \
  Floats held[HELD] = {0};                                                                         \
  EACH_VECTOR(held[i] = widen(in[at]))
#define VALUE held[i]
#define TURN 0
#else
#define EACH_VECTOR(...)                                                                           \
  if (row < rows)                                                                                  \
    for (int at = lane; at < vectors; at += TEAM)                                                  \
  __VA_ARGS__
#define TURN ((uint)at / TEAM)
#if TEAM == 1
// A lone item's row stays in its cache. Working on a copy runs a map fused into `in` only once.
#define READ_ROW() EACH_VECTOR(out[at] = in[at])
#define VALUE widen(out[at])
#else
#define READ_ROW()
#define VALUE widen(in[at])
#endif
#endif

Floats square(Floats x) { return x * x; }

KERNEL(THREADS, 1) rms_norm(global Elements *out, global const Elements *in,
                            global const Elements *weight, int rows, int vectors, int span,
                            float epsilon) {
  FIND_ROW();
  READ_ROW();
  Sum squares = {0};
  EACH_VECTOR(add_to(&squares, square(VALUE), TURN));
  const float scale = rsqrt(team_sum(total_of(squares), scratch) / (vectors * WIDTH) + epsilon);
  EACH_VECTOR(out[at] = narrow(VALUE * scale * widen(weight[at])));
}

KERNEL(THREADS, 1) softmax(global Elements *out, global const Elements *in, int rows, int vectors,
                           int span) {
  FIND_ROW();
  READ_ROW();
  Floats largest = -INFINITY;
  EACH_VECTOR(largest = fmax(largest, VALUE));
  const float shift = team_max(FOLD(LARGER, largest), scratch);
  Sum total = {0};
#if HELD
#define POWER held[i]
  EACH_VECTOR(add_to(&total, POWER = exp(VALUE - shift), TURN));
#elif TEAM == 1 && !HALF
#define POWER out[at]
  EACH_VECTOR(add_to(&total, POWER = exp(VALUE - shift), TURN));
#else
#define POWER exp(VALUE - shift)
  EACH_VECTOR(add_to(&total, POWER, TURN));
#endif
  const float scale = 1 / team_sum(total_of(total), scratch);
  EACH_VECTOR(out[at] = narrow(POWER * scale));
}
