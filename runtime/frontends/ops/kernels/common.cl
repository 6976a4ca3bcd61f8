// What all kernels share. They compute in float, and move WIDTH elements at a time.
//
// A group has THREADS items. TEAM neighbouring items form a team, which works on one row, and each
// item keeps HELD loads in flight. Stores are indexed and bounded by sums of ids, with no division,
// so that the compiler can prove that a map may run where they happen.

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
#if WIDTH == 1
#define WIDE(name) name
#else
#define WIDE(name) JOIN(name, WIDTH)
#endif

#define SLICES (THREADS / TEAM / PARTS)
#define KERNEL(x, y) kernel __attribute__((reqd_work_group_size(x, y, PARTS))) void
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

typedef WIDE(float) Floats;

#if HALF
typedef ushort Element;
typedef WIDE(ushort) Elements;
Floats widen(Elements bits) { return WIDE(vload_half)(0, (const half *)&bits); }
float widen_one(Element bits) { return vload_half(0, (const half *)&bits); }
Elements narrow(Floats values) {
  Elements bits;
  WIDE(vstore_half)(values, 0, (half *)&bits);
  return bits;
}
Element narrow_one(float value) {
  Element bits;
  vstore_half(value, 0, (half *)&bits);
  return bits;
}
#else
typedef float Element;
typedef Floats Elements;
#define widen(values) (values)
#define widen_one(value) (value)
#define narrow(values) (values)
#define narrow_one(value) (value)
#endif

#define ADD(a, b) ((a) + (b))
/// Unlike fmax, it keeps a NaN.
#define LARGER(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))

#define FOLD1(op, v) (v)
#define FOLD2(op, v) op((v).x, (v).y)
#define FOLD4(op, v) FOLD2(op, op((v).lo, (v).hi))
#define FOLD8(op, v) FOLD4(op, op((v).lo, (v).hi))
#define FOLD(op, v) JOIN(FOLD, WIDTH)(op, v)

/// A sum in blocks of 256 terms, since one long chain of additions loses digits.
typedef struct {
  Floats earlier, block;
} Sum;

void add_to(Sum *sum, Floats term, uint turn) {
  sum->block += term;
  if (turn % 256 == 255) {
    sum->earlier += sum->block;
    sum->block = 0;
  }
}

float total_of(Sum sum) {
  const Floats both = sum.earlier + sum.block;
  return FOLD(ADD, both);
}

#define STAGED (TEAM < 16 ? TEAM : 16)
#define TEAM_SCRATCH (THREADS + SLICES * STAGED)

/// Defines `name(own, scratch)`, which gives every item the combination of all its team's values.
#define DEFINE_TEAM_FOLD(name, op)                                                                 \
  float name(float own, local float *scratch) {                                                    \
    float result = own;                                                                            \
    if (TEAM == 1)                                                                                 \
      return result;                                                                               \
    const uint item = get_local_id(0);                                                             \
    local float *staged = scratch + THREADS + item / TEAM * STAGED;                                \
    scratch[item] = result;                                                                        \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (item % TEAM < STAGED) {                                                                    \
      UNROLLED(i, TEAM / STAGED - 1) result = op(result, scratch[item + (i + 1) * STAGED]);        \
      staged[item % TEAM] = result;                                                                \
    }                                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    result = staged[0];                                                                            \
    UNROLLED(i, STAGED - 1) result = op(result, staged[i + 1]);                                    \
    return result;                                                                                 \
  }

DEFINE_TEAM_FOLD(team_sum, ADD)
DEFINE_TEAM_FOLD(team_max, LARGER)
