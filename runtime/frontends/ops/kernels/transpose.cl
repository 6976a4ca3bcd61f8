// A group of TEAM by SLICES items turns a square tile of side HELD in local memory, so
// that both its loads and its stores run along rows.

#define EACH_CELL(...)                                                                             \
  UNROLLED(i, HELD / SLICES) UNROLLED(j, HELD / TEAM) {                                            \
    const int y = i * SLICES + get_local_id(1), x = j * TEAM + get_local_id(0);                    \
    __VA_ARGS__;                                                                                   \
  }

KERNEL(TEAM, SLICES) transpose(global Element *out, global const Element *in, int rows,
                                int columns) {
  // The extra column spreads a column of the tile over all memory banks.
  local Element tile[HELD][HELD + 1];
  const int top = get_group_id(1) * HELD, left = get_group_id(0) * HELD;
  EACH_CELL(if (top + y < rows && left + x < columns) tile[y][x] =
                in[(size_t)(top + y) * columns + left + x]);
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_CELL(if (left + y < columns && top + x < rows) out[(size_t)(left + y) * rows + top + x] =
                tile[x][y]);
}
