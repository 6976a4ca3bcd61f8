#pragma once

#include "passes/analysis/coverage.h"

namespace llvm {
class Loop;
}

/// The passes that rewrite an analysed stage. What they assume stays in the proof.
namespace kweld::passes {

/// Where the whole stage is `for (i = id; i < n; i += global_size)`, or a loop over each item's own
/// chunk, returns a copy with one work-item for each `i`. The copy is right only if its items turn
/// out to be independent.
std::optional<Stage> flatten_grid_stride(const Stage &stage, StageContext &context, Proof &proof);

/// Rewrites `group_id * local_size + local_id` as the item itself, which frees a kernel that only
/// computes its global id that way from its work-groups. Returns whether it changed the code.
bool simplify_ids(Stage &stage, StageContext &context, Proof &proof);

/// Where everything that a stage does is under `if (id < n)`, shrinks its range to `n` and removes
/// the test. The stage must not need its groups. Returns whether it changed the code.
bool trim_range(Stage &stage, StageContext &context, Proof &proof);

/// A copy of the stage without the branches by which scalar arguments choose among its loops. It
/// assumes that they go as in the sample. Absent if there are none.
std::optional<Stage> settle_branches(const Stage &stage, StageContext &context, Proof &proof);

/// A copy of the stage over a longer range, in which item `i + shift` does the work of item `i`. It
/// lines up launches that have different global offsets. The stage must not need its groups.
Stage shift_items(const Stage &stage, const Box &shift, StageContext &context);

/// A copy of a stage whose items do not cooperate, which works out its group and local ids from its
/// item, and so runs in groups of any size. It assumes the group size of the sample.
std::optional<Stage> dissolve_groups(const Stage &stage, Proof &proof);

/// A copy of such a stage in one dimension, whose items are numbered in the order in which `access`
/// runs through its memory. Absent if they already are. The stage must not need its groups.
std::optional<Stage> renumber_items(const Stage &stage, const Access &access, StageContext &context,
                                    Proof &proof);

/// A copy of such a stage in which each item does the work of `count` neighbours.
std::optional<Stage> merge_items(const Stage &stage, std::int64_t count, StageContext &context,
                                 Proof &proof);

/// A stage whose first index is a column and whose second is a row, in rows of `width`.
struct Rows {
  llvm::Function *function;
  Uniform width;
};

/// A copy of a stage of one dimension that takes its item apart, as in `i % w` and `i / w`, without
/// those divisions. A loop along a row can then run in vectors. Absent if it has none.
std::optional<Rows> split_rows(llvm::Function &body, const Uniform &items, StageContext &context,
                               Proof &proof);

/// Cuts a stage whose items are independent into several that run one after another, each with some
/// consecutive stores that belong `together`. Empty if that leaves one, or cannot be done. The
/// stage must just have been summarized.
std::vector<Stage>
distribute_stores(const Stage &stage,
                  llvm::function_ref<bool(const Access &, const Access &)> together,
                  StageContext &context);

/// Where `producer` is a pure map into `memory`, returns a copy of `consumer` that computes each
/// element instead of loading it. Nothing may write the producer's inputs until the consumer ends.
std::optional<Stage> inline_producer(const Stage &producer, const Stage &consumer,
                                     std::uint32_t memory, const Uniform &memory_size,
                                     StageContext &context, Proof &proof);

/// Where `host` stores (or loads) each element of `memory` once, or for the last time, and `map`
/// has one work-item for each, returns a copy of `host` that runs that work-item just after the
/// store, as an epilogue (or just before the load, as a prologue).
std::optional<Stage> attach_map(const Stage &host, Direction direction, const Stage &map,
                                std::uint32_t memory, StageContext &context, Proof &proof);

/// Writes each address that depends only on the item from its summary, so that stages which reach
/// the same bytes by different arithmetic have the same code for it. The summary is then stale.
void canonicalize_addresses(Stage &stage, StageContext &context);

/// Decides the tests and clamps that move with one of the first `dimensions`, where they come out
/// alike for all items.
void remove_edge_tests(Stage &stage, unsigned dimensions, StageContext &context, Proof &proof);

/// Unrolls one inner loop that touches memory in a few rounds, as over a stencil's neighbours or a
/// tile's halo. It assumes as many rounds as the sample has. False if there is none.
bool unroll_loop(Stage &stage, StageContext &context, Proof &proof);

/// Has the items of a group take each iteration of the loop together, so that a CPU runs along
/// their neighbouring accesses. Only `serialize_groups` can compile the result. False if it cannot.
bool run_in_lockstep(llvm::Function &stage, const llvm::Loop &loop,
                     llvm::FunctionAnalysisManager &analyses);

/// Makes each item run one whole work-group of `size`, in loops from barrier to barrier. The stage
/// must have only uniform barriers. On false, it is of no further use.
bool serialize_groups(llvm::Function &stage, const GroupShape &size);

/// How many items that lie side by side in the first dimension become one.
inline constexpr std::int64_t neighbours = 4;

/// A stage whose items each run `neighbours` items of `body`, without the clamps and the tests that
/// only bite at a row's ends where they cannot. `extent[0]` must be a multiple of `neighbours`.
Stage join_neighbours(llvm::Function &body, const Box &extent, StageContext &context, Proof &proof);

/// Gives a joined stage's accesses to one row a common address and the alignment that they have, so
/// that they merge into vectors. Returns whether that works for all rows, and saves a load; if not,
/// the stage is of no use.
bool share_rows(Stage &joined, Proof &proof);

} // namespace kweld::passes
