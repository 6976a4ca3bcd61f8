#include "test/random/pool.h"

#include <string_view>

namespace kweld::test {
namespace {

// The floating-point kernels grow slowly, so they make no NaN, whose bits nobody promises.
const PoolKernel pool[] = {
    {"map", Style::direct, 12, "out[I] = MIX(a[I], b[I]);"},
    {"unary", Style::direct, 6, "out[I] = MIX(a[I], 5);"},
    {"update", Style::direct, 6, "out[I] = MIX(out[I], a[I]);"},
    {"sometimes", Style::direct, 3, "if (a[I] & 4) out[I] = MIX(a[I], b[I]);"},
    {"own_sizes", Style::direct, 2,
     "out[I] = MIX(a[I], (uint)(get_global_size(0) + 999 * get_global_offset(0)));"},
    {"to_bytes", Style::direct, 2, "out[I] = MIX(a[I], b[I]) >> 3;", "uchar", 1},
    {"from_bytes", Style::direct, 2, "out[I] = MIX(a[I], b[I]);", "uint", 4, "uchar", 1},
    {"widen", Style::direct, 2, "out[I] = MIX(a[I], b[I]) * 0x100000003;", "ulong", 8, "ushort", 2},
    {"vectors", Style::direct, 2, "out[I] = MIX(a[I].wzyx, b[I]);", "uint4", 16, "uint4", 16},
    {"scale", Style::direct, 4, "out[I] = a[I] * F;", "float", 4, "float"},
    {"sum", Style::direct, 4, "out[I] = a[I] + b[I];", "float", 4, "float"},
    {"axpy", Style::direct, 3, "out[I] = F * a[I] + b[I];", "float", 4, "float"},
    {"strided", Style::strided, 10,
     "int i = I; out[i * so + bo] = MIX(a[i * sa + ba], b[i * sb + bb]);"},
    {"strided_update", Style::strided, 4,
     "long i = I; out[i * so + bo] = MIX(out[i * so + bo], a[i * sa + ba]);"},
    {"guarded", Style::guarded, 6, "int i = I; if (i < n) out[i] = MIX(a[i], b[i]);"},
    {"grid_stride", Style::grid_stride, 4,
     "for (int i = I; i < n; i += get_global_size(0)) out[i] = MIX(a[i], b[i]);"},
    {"item_loop", Style::item_loop, 4,
     "for (int j = 0; j < n; ++j) out[I * n + j] = MIX(a[I * n + j], b[I * n + j]);"},
    {"row_sum", Style::row_sum, 2,
     "uint s = 0; for (int j = 0; j < n; ++j) s = MIX(s, a[I * n + j]); out[I] = s;"},
    {"stencil", Style::stencil, 3, "out[I] = MIX(a[I] + a[I + 2], a[I + 1]);"},
    {"next_byte", Style::stencil, 3, "out[I] = MIX(((global const uchar *)a)[4 * I + 5], b[I]);"},
    {"pair", Style::stencil, 4, "uint2 v = vload2(0, a + I); out[I] = MIX(v.x, v.y);"},
    {"clamped", Style::any_input, 2,
     "int i = I; out[i] = MIX(a[clamp(i - 1, 0, n - 1)], a[min(i + 1, n - 1)]);"},
    {"gather", Style::any_input, 2, "out[I] = MIX(a[b[I] % n], 1);"},
    {"wrapping", Style::stencil, 2, "out[I] = MIX(a[(uchar)I], b[I]);"},
    {"histogram", Style::any_output, 2, "atomic_add(out + a[I] % n, b[I]);"},
    {"grid", Style::grid, 8,
     "size_t y = get_global_id(1), z = get_global_id(2);"
     "out[z * bo + y * so + I] = MIX(a[z * ba + y * sa + I], b[z * bb + y * sb + I]);"},
    {"transpose", Style::transpose, 2,
     "size_t y = get_global_id(1); out[I * so + y] = MIX(a[y * sa + I], 2);"},
    {"group_ids", Style::group, 2, "out[FIRST + L] = MIX(a[FIRST + L], (uint)get_group_id(0));"},
    {"group_mirror", Style::group, 5, "out[FIRST + L] = MIX(a[FIRST + G - 1 - L], b[FIRST + L]);"},
    {"group_rotate", Style::group, 4,
     "scratch[L] = a[FIRST + L]; barrier(CLK_LOCAL_MEM_FENCE); if (L % 4 == 3) return;"
     "out[FIRST + L] = MIX(scratch[(L + 1) % G], b[FIRST + L]);"},
    {"group_sum", Style::group_total, 3,
     "local uint sums[64]; sums[L] = a[I];"
     "for (size_t h = G / 2; h > 0; h /= 2) {"
     "  barrier(CLK_LOCAL_MEM_FENCE); if (L < h) sums[L] += sums[L + h]; }"
     "if (L == 0) out[get_group_id(0)] = sums[0];"},
    {"ragged_items", Style::ragged, 2, "SHARE; FOUR(4 * I + j) out[i] = MIX(a[i], shared);"},
    {"ragged_tiles", Style::ragged, 2,
     "SHARE; FOUR(4 * FIRST + j * G + L) out[i] = MIX(a[i], shared);"},
    {"ragged_gaps", Style::ragged, 1, "SHARE; FOUR(4 * I + j % 3) out[i] = MIX(a[i], shared);"},
    {"ragged_draft", Style::ragged, 2,
     "FOUR(4 * I + j) out[i] = MIX(a[i], 7); SHARE; FOUR(4 * I + j) out[i] = MIX(out[i], shared);"},
    {"ragged_patch", Style::ragged, 1,
     "FOUR(4 * I + j) out[i] = MIX(a[i], 7); SHARE; if (4 * I + 1 < n) out[4 * I + 1] = shared;"},
    {"fill", Style::fill, 4, ""},
    {"fill_bytes", Style::fill, 1, "", "uchar", 1},
    {"copy", Style::copy, 4, ""},
};

const char *const abbreviations = R"(
#define I get_global_id(0)
#define L get_local_id(0)
#define G get_local_size(0)
#define FIRST (get_group_id(0) * G)
#define F ((int)(c % 2000) * 0.001f - 0.9993f)
#define SHARE local uint ids[64]; ids[L] = c * L; barrier(CLK_LOCAL_MEM_FENCE); \
  const uint shared = ids[G - 1 - L]
#define FOUR(place) _Pragma("unroll") for (int j = 0; j < 4; ++j) \
  for (int i = place, once = 1; once; once = 0) if (i < n)
#define MIX(x, y) ((x) * 3u + ((y) ^ c) + 1u)
)";

} // namespace

bool PoolKernel::has_scratch() const {
  return std::string_view(body).find("scratch") != std::string_view::npos;
}

std::string PoolKernel::source() const {
  return std::string(abbreviations) + "kernel void k_" + name + "(global " + out_type +
         " *out, global const " + in_type + " *a, global const " + in_type +
         " *b, int n, uint c, int so, int bo, int sa, int ba, int sb, int bb" +
         (has_scratch() ? ", local uint *scratch" : "") + ") {\n" + body + "\n}\n";
}

std::span<const PoolKernel> kernel_pool() { return pool; }

} // namespace kweld::test
