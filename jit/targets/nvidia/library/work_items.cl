// The driver may cut a launch into several grids. It then passes, in environment registers, the
// first group's id (0 to 2), the first work-item's id (3 to 5), the whole launch's number of groups
// (6 to 8) and its number of dimensions (9).

#define REGISTER(name, ptx_name) uint name(void) __asm("llvm.nvvm.read.ptx.sreg." #ptx_name);
#define TRIPLE(name, x, y, z)                                                                      \
  REGISTER(name##_x, x)                                                                            \
  REGISTER(name##_y, y)                                                                            \
  REGISTER(name##_z, z)                                                                            \
  static ulong name(uint d, ulong beyond) {                                                        \
    return d == 0 ? name##_x() : d == 1 ? name##_y() : d == 2 ? name##_z() : beyond;               \
  }

TRIPLE(thread, tid.x, tid.y, tid.z)
TRIPLE(threads, ntid.x, ntid.y, ntid.z)
TRIPLE(block, ctaid.x, ctaid.y, ctaid.z)
TRIPLE(first_group, envreg0, envreg1, envreg2)
TRIPLE(first_item, envreg3, envreg4, envreg5)
TRIPLE(groups, envreg6, envreg7, envreg8)
REGISTER(dimensions, envreg9)

#define CODE j
DEFINE(ulong, get_local_id, uint d) { return thread(d, 0); }
DEFINE(ulong, get_local_size, uint d) { return threads(d, 1); }
DEFINE(ulong, get_enqueued_local_size, uint d) { return threads(d, 1); }
DEFINE(ulong, get_group_id, uint d) { return first_group(d, 0) + block(d, 0); }
DEFINE(ulong, get_num_groups, uint d) { return groups(d, 1); }
DEFINE(ulong, get_global_size, uint d) { return groups(d, 1) * threads(d, 1); }
DEFINE(ulong, get_global_id, uint d) {
  return block(d, 0) * threads(d, 1) + (first_item(d, 0) + thread(d, 0));
}
DEFINE(ulong, get_global_offset, uint d) {
  return first_item(d, 0) - first_group(d, 0) * threads(d, 1);
}

DEFINE(void, barrier, uint flags) { __syncthreads(); }
DEFINE(void, work_group_barrier, uint flags) { __syncthreads(); }
DEFINE(void, mem_fence, uint flags) {
  const uint local_memory_only = 1;
  if (flags == local_memory_only)
    __nvvm_membar_cta();
  else
    __nvvm_membar_gl();
}
DEFINE(void, read_mem_fence, uint flags) { mem_fence_j(flags); }
DEFINE(void, write_mem_fence, uint flags) { mem_fence_j(flags); }
DEFINE(void, atomic_work_item_fence, uint flags) { mem_fence_j(flags); }
#undef CODE

static ulong item(uint d) { return get_group_id_j(d) * threads(d, 1) + thread(d, 0); }

#define CODE v
DEFINE(uint, get_work_dim, void) { return dimensions(); }
DEFINE(ulong, get_local_linear_id, void) {
  return (thread_z() * threads_y() + thread_y()) * threads_x() + thread_x();
}
DEFINE(ulong, get_global_linear_id, void) {
  return (item(2) * get_global_size_j(1) + item(1)) * get_global_size_j(0) + item(0);
}

// Each work-item copies a share of the elements; wait_group_events is a barrier.
DEFINE(void, copy_in_group, char *to, const char *from, ulong count, ulong to_step, ulong from_step,
       ulong size) {
  for (ulong i = get_local_linear_id_v(); i < count; i += threads_x() * threads_y() * threads_z())
    __builtin_memcpy(to + i * to_step * size, from + i * from_step * size, size);
}
#undef CODE
