#pragma once

#include "jit/context.h"
#include "runtime/model/cost.h"

namespace kweld::jit {

/// Answers each question of profit, by pricing both choices in seconds. No answer can make a plan
/// wrong.
class CostModel {
public:
  explicit CostModel(const Context &context)
      : profile_(context.profile), compute_units_(context.device.compute_units) {}

  /// Computing `producer`'s elements wherever `consumer` reads them, against storing them.
  [[nodiscard]] bool recomputing_pays(const Stage &producer, const Stage &consumer,
                                      std::uint32_t memory) const;
  /// Running `map` where `host` accesses their common elements, whose order may suit it badly.
  [[nodiscard]] bool attaching_pays(const Stage &host, bool host_needs_groups,
                                    const Stage &map) const;
  /// Whether neighbouring items reach neighbouring bytes of the memory, which suits any map.
  [[nodiscard]] static bool runs_in_order(const Stage &stage, std::uint32_t memory);
  /// One launch over `extent`, in which work-items beyond the stages' own ranges idle.
  [[nodiscard]] bool padding_pays(const Box &extent, llvm::ArrayRef<const Stage *> stages) const;
  /// Whether one launch more or less would show beside work that takes this long.
  [[nodiscard]] bool launch_matters(const Uniform &femtoseconds) const;
  /// Whether a GPU holds so many items together, even if each takes many registers.
  [[nodiscard]] Condition runs_at_once(const Uniform &items) const;
  /// Sparing a stage its launch, at the price of dividing to find each item's indices.
  [[nodiscard]] bool renumbering_pays(const Stage &stage) const;
  /// Numbering a stage's items in the order of `access`, which may scatter its other accesses.
  [[nodiscard]] bool reordering_pays(const Stage &stage, const passes::Access &access) const;
  /// Giving each item of a stage the work of `count`.
  [[nodiscard]] bool merging_pays(const Stage &stage, std::int64_t count) const;
  /// Sparing the stages their launch, at the price of a loop in the fewer items of `host`.
  [[nodiscard]] Condition repeating_pays(llvm::ArrayRef<const Stage *> stages, const Stage &host,
                                         bool in_chunks) const;
  /// Fusing at all, where drivers compile the stages `with_barriers` worse beside other code.
  [[nodiscard]] bool fusing_pays(llvm::ArrayRef<const Stage *> stages,
                                 llvm::ArrayRef<const Stage *> with_barriers) const;
  /// Compiling a lone kernel anew, whose size leaves the driver only tiny work-groups.
  [[nodiscard]] Condition regrouping_pays(const Uniform &items) const;
  /// Having a CPU run a group's items through each iteration of a grid-stride loop together.
  [[nodiscard]] Condition lockstep_pays(const Stage &stage) const;
  /// The term of the loop that strides far, where neighbouring items have neighbouring bytes.
  static const passes::Term *grid_stride_of(const passes::Access &access);

  /// The items that each thread should take, where `bodies` such functions share a kernel.
  [[nodiscard]] std::int64_t coarsening_for(llvm::Function &body, std::size_t bodies) const;
  /// Whether a thread can hold that many copies of the body, in registers and in code.
  [[nodiscard]] bool can_coarsen(llvm::Function &body, std::int64_t factor,
                                 std::size_t bodies) const;
  /// Whether the device is still busy with `factor` of these items in each thread.
  [[nodiscard]] Condition coarsening_pays(const Uniform &items, std::int64_t factor) const;
  /// The items that a thread should loop over, at `operations` for each.
  [[nodiscard]] Uniform chunk_length(const Uniform &items, std::int64_t operations) const;

  /// The memories that the stages pass through once, where they would push others that are read
  /// again and again out of the cache.
  std::vector<std::uint32_t> streamed_memories(llvm::ArrayRef<const Stage *> stages,
                                               Context &context, Proof &proof) const;

private:
  [[nodiscard]] double seconds(const Work &work) const { return seconds_of(work, profile_); }

  const Profile &profile_;
  std::int64_t compute_units_;
};

} // namespace kweld::jit
