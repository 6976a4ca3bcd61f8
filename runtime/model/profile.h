#pragma once

#include "runtime/model/device.h"
#include "runtime/model/image.h"

#include <string_view>

namespace kweld {

/// The sizes that kernels start from on one device. Each is a power of two. Whoever uses one still
/// clamps it to what the built kernel allows.
struct Schedule {
  std::uint32_t map_threads;
  /// For sums, maxima, softmax and matrix-vector products.
  std::uint32_t reduce_threads;
  /// An unroll is a budget of steps in straight-line code: 16 for each vector that is reduced, and
  /// 8 for each element that is transposed.
  std::uint32_t reduce_unroll;
  std::uint32_t norm_threads;
  std::uint32_t transpose_width;
  std::uint32_t transpose_height;
  std::uint32_t transpose_unroll;
  std::uint32_t product_threads;

  bool operator==(const Schedule &) const = default;
};

/// What kweld knows of a kind of device beyond what its driver tells. Whatever differs between
/// devices, outside the compiler's `Target`, is a field here.
struct Profile {
  /// Its folder in jit/targets.
  std::string_view target = "spirv";
  /// Among devices of one kind, the greatest is the default.
  int rank = 0;

  double launch_seconds = 0x1p-18;
  /// Of waiting inside a kernel for work-groups that have started. Zero where those may make no
  /// progress meanwhile, or their stores may stay unseen.
  double barrier_seconds = 0;
  /// Of starting or numbering a work-item apart from its neighbours.
  double item_seconds = 0x1p-34;
  /// Of the whole device.
  double bytes_per_second = 1;
  double operations_per_second = 1;
  /// The work-items that keep it busy.
  std::int64_t resident_items = 1;
  /// What each thread must have on its way for memory to reach its bandwidth.
  std::int64_t bytes_in_flight = 0;
  /// Of the cache that all compute units share, if accesses can ask to be evicted from it first,
  /// and of each unit's own.
  std::int64_t evictable_cache_bytes = 0;
  std::int64_t unit_cache_bytes = 0;
  /// What a tile may take: of a core's cache if `runs_items_in_turn`, and else of local memory.
  std::int64_t tile_bytes = 32 << 10;
  /// The private memory of a work-item that stays in registers.
  std::int64_t register_bytes = 1024;
  /// The most that a work-item may have, or a whole work-group if `runs_items_in_turn`.
  std::int64_t max_private_bytes = 8192;

  /// Whether one thread runs a whole work-group, as on a CPU.
  bool runs_items_in_turn = false;
  /// Whether a loop over items runs faster than as many work-items do.
  bool prefers_loops = false;
  /// Whether a thread's accesses to neighbouring elements become one.
  bool merges_accesses = false;
  /// Fused kernels are compiled for memories that start at a multiple of this.
  std::uint32_t alignment = 1;
  /// Whether loading the driver's binary of a kernel spares it a build.
  bool has_binaries = true;
  /// If not, only the program's own threads call the driver, and they wait for the compiler.
  bool is_thread_safe = true;
  ImageRules images;

  Schedule schedule{64, 64, 64, 64, 8, 4, 64, 64};
  /// A small range gets work-groups as small as this, so that every compute unit has work.
  std::uint64_t least_group_items = 64;
  /// Bounds on a work-group's first dimension, if the range has more.
  std::uint64_t shortest_group_row = 1;
  std::uint64_t longest_group_row = 16;
  /// Work-groups up to this size suit any kernel.
  std::uint64_t safe_group_items = 0;
  /// A barrier may join a part of a work-group, if its size is a multiple of this. Zero if none.
  std::uint32_t barrier_multiple = 0;
  /// Of `float`, in the vectors of kweld's own operations.
  std::uint32_t vector_width = 4;
  /// The multiplications from which a library's matrix product is worth a cut in a fusion.
  double library_work = 1 << 30;
};

/// jit/targets defines it, in a library of its own that needs no LLVM.
Profile profile_of(const Device &device);

} // namespace kweld
