#pragma once

#include "jit/context.h"

#include <llvm/ADT/BitVector.h>

namespace kweld::jit {

using Launches = std::vector<std::uint32_t>;

/// One bit for each memory, and a last one for effects that have no memory, such as printing.
struct Footprint {
  llvm::BitVector reads;
  llvm::BitVector writes;

  /// Whether the order of the two matters.
  [[nodiscard]] bool conflicts_with(const Footprint &other) const {
    return writes.anyCommon(other.reads) || writes.anyCommon(other.writes) ||
           reads.anyCommon(other.writes);
  }
};

/// A stage that is ready to be fused: one launch, or what a rewrite made of some.
struct Node : Footprint {
  Stage stage;
  /// The launch that it is, or that it grew from.
  std::uint32_t launch = 0;
  std::uint8_t dimensions = 1;
  /// The global id of its first item.
  Box origin{0, 0, 0};
  /// A grid-stride loop became its range.
  bool flattened = false;
  bool rewritten = false;
  /// Its items were taken out of their groups, or given other numbers.
  bool regrouped = false;
  bool renumbered = false;
  bool needs_groups = false;
  bool has_barrier = false;
  Hazards hazards;
  /// 0 when any will do.
  std::uint32_t sub_group_size = 0;
  Uniform local_bytes;
  std::size_t instructions = 0;

  [[nodiscard]] const Box &extent() const { return stage.geometry.extent; }
};

using Nodes = std::vector<const Node *>;

std::vector<const Stage *> stages_of(const Nodes &nodes);

/// What is known of a launch at any values. Nothing checks a guard for one that runs unfused.
struct AnalysedLaunch : Footprint {
  /// Or why it can only run unfused.
  tl::expected<Guarded<Node>, Obstacle> node = tl::unexpected(Obstacle{});
  std::vector<std::string> parameter_names;
  /// Where its kernel starts.
  std::string location;
  /// Its program asked for correctly rounded division and roots.
  bool exact_division = false;
  /// Its footprint takes some bytes for a null pointer, so its node's guards always apply.
  bool assumes_null = false;
  /// As in `Plan`.
  bool order_dependent = false;
  bool inexact = false;
  bool has_fast_math = false;
};

/// The dependence graph of a request. Its edges are implied by the footprints.
struct Graph {
  /// Names the launches' kernels, and the parameter through which the last one reaches `memory`.
  [[nodiscard]] Refusal refusal(Reason reason, Launches refused,
                                std::optional<std::uint32_t> memory = std::nullopt,
                                std::string location = "", std::string detail = "") const;
  /// The same, for the first and the last launch that name the memory.
  [[nodiscard]] Refusal refusal_of_memory(Reason reason, std::uint32_t memory) const;
  [[nodiscard]] Launches users_of(std::uint32_t memory) const;

  const Request &request;
  /// Owns every stage's function. Later phases add theirs, and change none.
  std::unique_ptr<llvm::Module> module;
  std::vector<AnalysedLaunch> launches;
  /// For each memory, what its accessors agree on.
  std::vector<Promotion> promotions;
  std::vector<Refusal> refusals;
};

bool reaches(const ArgumentShape &argument, std::uint32_t memory);

} // namespace kweld::jit
