#pragma once

#include "passes/analysis/form_reader.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>

#include <map>

namespace kweld::passes {

/// A comparison, and how it came out.
struct Outcome {
  llvm::ICmpInst *comparison;
  bool is_true;
};

/// The indices of one stage: what each block knows about them, and their forms there.
class IndexAnalysis {
public:
  IndexAnalysis(llvm::Function &stage, llvm::FunctionAnalysisManager &analyses, FormulaTable &table,
                const Geometry &geometry, Proof &proof);

  const Scope &scope_of(const llvm::BasicBlock &block);
  FormReader reader_in(const Scope &scope);

  /// The comparisons that have a known outcome wherever the block runs.
  std::vector<Outcome> outcomes_before(const llvm::BasicBlock &block);
  /// For a loop that leaves only at its end: the forms that are all at least zero in each iteration
  /// after the first, and in no later one. Empty if they are not known.
  std::vector<Affine> iteration_facts(const llvm::Loop &loop, const Scope &scope);
  /// Whether a fact of the loop holds in its first iteration, given `known` facts.
  bool holds_on_entry(const Affine &fact, const llvm::Loop &loop, llvm::ArrayRef<Affine> known);
  /// Whether the two forms are equal.
  bool prove_same(const Affine &left, const Affine &right);

  llvm::ScalarEvolution &evolution;
  llvm::LoopInfo &loops;
  llvm::DominatorTree &dominators;

private:
  Scope derive_scope(const llvm::BasicBlock &block);
  void learn_edge(const llvm::BasicBlock &from, const llvm::BasicBlock &to, Scope &scope);
  void enter_loop(const llvm::Loop &loop, Scope &scope);
  /// As `iteration_facts`, but a `break` may end the loop sooner.
  std::vector<Affine> latch_facts(const llvm::Loop &loop, const Scope &scope);
  [[nodiscard]] bool runs_in_each_iteration(const llvm::BasicBlock &block,
                                            const llvm::Loop &loop) const;
  Uniform last_iteration(const llvm::Loop &loop, const Scope &outside);
  std::optional<Uniform> bound_by(const Outcome &stays, const Atom &counter, const Scope &outside);

  llvm::PostDominatorTree &post_dominators_;
  FormulaTable &table_;
  const Geometry &geometry_;
  Proof &proof_;
  std::map<const llvm::BasicBlock *, Scope> scopes_;
};

inline Atom counter_of(const llvm::Loop &loop) { return {Atom::Kind::counter, 0, &loop}; }

} // namespace kweld::passes
