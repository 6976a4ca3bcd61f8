#include "passes/analysis/index_analysis.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// Collects what follows from a condition's outcome. Returns whether that is all of it.
bool split_condition(Value *condition, bool is_true, std::vector<Outcome> &outcomes) {
  using namespace PatternMatch;
  Value *left = nullptr;
  Value *right = nullptr;
  if (match(condition, m_Not(m_Value(left))))
    return split_condition(left, !is_true, outcomes);
  if (is_true ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
              : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    const bool whole = split_condition(left, is_true, outcomes);
    return split_condition(right, is_true, outcomes) && whole;
  }
  auto *comparison = dyn_cast<ICmpInst>(condition);
  if (comparison)
    outcomes.push_back({comparison, is_true});
  return comparison != nullptr;
}

bool edge_outcomes(const BasicBlock &from, const BasicBlock &to, std::vector<Outcome> &outcomes) {
  const auto *branch = dyn_cast<BranchInst>(from.getTerminator());
  if (!branch || branch->isUnconditional())
    return branch != nullptr;
  return branch->getSuccessor(0) != branch->getSuccessor(1) &&
         split_condition(branch->getCondition(), branch->getSuccessor(0) == &to, outcomes);
}

/// A cycle with several entries repeats its blocks, and has no counter to say so.
bool has_cycle_that_is_no_loop(const Function &function, const LoopInfo &loops) {
  ReversePostOrderTraversal<const Function *> blocks(&function);
  return containsIrreducibleCFG<const BasicBlock *>(blocks, loops);
}

bool has_inner_counter(const Affine &form, const Loop &loop) {
  return any_of(form.terms, [&](const Term &term) {
    return term.atom.kind == Atom::Kind::counter &&
           !static_cast<const Loop *>(term.atom.source)->contains(&loop);
  });
}

} // namespace

IndexAnalysis::IndexAnalysis(Function &stage, FunctionAnalysisManager &analyses,
                             FormulaTable &table, const Geometry &geometry, Proof &proof)
    : evolution(analyses.getResult<ScalarEvolutionAnalysis>(stage)),
      loops(analyses.getResult<LoopAnalysis>(stage)),
      dominators(analyses.getResult<DominatorTreeAnalysis>(stage)),
      post_dominators_(analyses.getResult<PostDominatorTreeAnalysis>(stage)), table_(table),
      geometry_(geometry), proof_(proof) {}

const Scope &IndexAnalysis::scope_of(const BasicBlock &block) {
  auto found = scopes_.find(&block);
  if (found == scopes_.end())
    found = scopes_.emplace(&block, derive_scope(block)).first;
  return found->second;
}

FormReader IndexAnalysis::reader_in(const Scope &scope) {
  return {evolution, table_, geometry_, scope, proof_};
}

std::vector<Outcome> IndexAnalysis::outcomes_before(const BasicBlock &block) {
  std::vector<Outcome> outcomes;
  for (const DomTreeNode *node = dominators.getNode(&block); node; node = node->getIDom())
    if (const BasicBlock *only = node->getBlock()->getSinglePredecessor())
      edge_outcomes(*only, *node->getBlock(), outcomes);
  return outcomes;
}

Scope IndexAnalysis::derive_scope(const BasicBlock &block) {
  const DomTreeNode *node = dominators.getNode(&block);
  if (!node || !node->getIDom()) {
    Scope scope(geometry_);
    scope.exact = node && !has_cycle_that_is_no_loop(*block.getParent(), loops);
    return scope;
  }
  const BasicBlock &parent = *node->getIDom()->getBlock();
  const Loop *loop = loops.getLoopFor(&block);

  // After a loop that is always left this way, the block runs as often as the loop is entered.
  const Loop *left = loops.getLoopFor(&parent);
  if (left && left != loop && left->getParentLoop() == loop && left->getLoopPreheader() &&
      post_dominators_.dominates(&block, left->getHeader()) && !loops.isLoopHeader(&block))
    return scope_of(*left->getLoopPreheader());

  Scope scope = scope_of(parent);
  if (loops.isLoopHeader(&block)) {
    scope.exact = scope.exact && loop->getLoopPreheader() == &parent;
    enter_loop(*loop, scope);
    return scope;
  }
  if (block.getSinglePredecessor())
    learn_edge(parent, block, scope);
  else if (!post_dominators_.dominates(&block, &parent))
    scope.exact = false;
  scope.exact = scope.exact && left == loop;
  return scope;
}

void IndexAnalysis::learn_edge(const BasicBlock &from, const BasicBlock &to, Scope &scope) {
  const Loop *loop = loops.getLoopFor(&from);
  const bool passes_exit = loop && loop->isLoopExiting(&from) && loop->contains(&to);
  std::vector<Outcome> outcomes;
  if (!edge_outcomes(from, to, outcomes))
    scope.exact = false;
  for (const Outcome &outcome : outcomes) {
    const auto facts = reader_in(scope).facts(*outcome.comparison, outcome.is_true);
    scope.exact = scope.exact && facts.has_value();
    for (const Affine &fact : facts.value_or(std::vector<Affine>())) {
      scope.learn(fact, proof_);
      // A `break` also keeps out all later iterations, so its fact must not come true again.
      if (const Term *counter = passes_exit ? fact.find(counter_of(*loop)) : nullptr)
        scope.exact = scope.exact && proof_.assume(counter->scale <= -1);
      scope.exact = scope.exact && !(passes_exit && has_inner_counter(fact, *loop));
    }
  }
  if (passes_exit)
    --scope.exits_ahead;
}

void IndexAnalysis::enter_loop(const Loop &loop, Scope &scope) {
  const Atom counter = counter_of(loop);
  const unsigned trips = evolution.getSmallConstantTripCount(&loop);
  const bool counted = trips != 0 && loop.getExitingBlock() == loop.getLoopLatch();
  const Uniform last = counted ? Uniform(trips - 1) : last_iteration(loop, scope);
  scope.enter_loop(counter, {0, last});
  if (counted)
    return;

  // Facts that hold at the start, and only get weaker, say exactly which iterations run.
  const std::vector<Affine> facts = latch_facts(loop, scope);
  scope.exact = scope.exact && last.is_defined() && !facts.empty();
  SmallVector<BasicBlock *> exiting;
  loop.getExitingBlocks(exiting);
  for (const BasicBlock *block : exiting)
    if (block != loop.getLoopLatch()) {
      ++scope.exits_ahead;
      scope.exact = scope.exact && runs_in_each_iteration(*block, loop);
    }
  for (const Affine &fact : facts) {
    const bool holds_throughout = holds_on_entry(fact, loop, scope.facts());
    if (holds_throughout)
      scope.learn(fact, proof_);
    scope.exact = scope.exact && holds_throughout && proof_.assume(fact.find(counter)->scale <= -1);
  }
}

bool IndexAnalysis::holds_on_entry(const Affine &fact, const Loop &loop, ArrayRef<Affine> known) {
  const Affine first = fact.without(counter_of(loop));
  return any_of(known, [&](const Affine &each) { return prove_same(each, first); }) ||
         proof_.assume(0 <= first.interval().low);
}

bool IndexAnalysis::runs_in_each_iteration(const BasicBlock &block, const Loop &loop) const {
  return loop.getLoopLatch() && dominators.dominates(&block, loop.getLoopLatch()) &&
         loops.getLoopFor(&block) == &loop;
}

Uniform IndexAnalysis::last_iteration(const Loop &loop, const Scope &outside) {
  Interval range{0, unbounded};
  SmallVector<BasicBlock *> exiting;
  loop.getExitingBlocks(exiting);
  for (const BasicBlock *block : exiting) {
    if (!runs_in_each_iteration(*block, loop))
      continue;
    std::vector<Outcome> outcomes;
    for (const BasicBlock *next : successors(block))
      if (loop.contains(next))
        edge_outcomes(*block, *next, outcomes);
    for (const Outcome &stays : outcomes)
      if (const auto last =
              proof_.attempt([&] { return bound_by(stays, counter_of(loop), outside); }))
        range = intersect(range, {0, *last});
  }
  if (range.high.is_defined())
    return range.high;
  const SCEV *count = evolution.getSymbolicMaxBackedgeTakenCount(&loop);
  if (isa<SCEVCouldNotCompute>(count))
    return unbounded;
  return reader_in(outside).exact(count, false).interval().high;
}

/// Guesses the bound as if nothing wrapped, then shows that nothing does up to that bound. By
/// induction, the loop then leaves in time.
std::optional<Uniform> IndexAnalysis::bound_by(const Outcome &stays, const Atom &counter,
                                               const Scope &outside) {
  const auto limit = [&](FormReader reader) {
    Interval range{0, unbounded};
    for (const Affine &fact :
         reader.facts(*stays.comparison, stays.is_true).value_or(std::vector<Affine>()))
      if (const Term *term = fact.find(counter); term && !fact.has_opaque_term())
        range = intersect(range, implied_range(fact, *term, proof_));
    return greatest(range.high + 1, 0);
  };
  FormReader hopeful = reader_in(outside);
  hopeful.assume_nothing_wraps();
  const Uniform guess = limit(std::move(hopeful));
  if (!guess.is_defined())
    return std::nullopt;
  Scope inside = outside;
  inside.narrow(counter, {0, guess});
  if (!proof_.assume(limit(reader_in(inside)) <= guess))
    return std::nullopt;
  return guess;
}

std::vector<Affine> IndexAnalysis::iteration_facts(const Loop &loop, const Scope &scope) {
  return loop.getExitingBlock() ? latch_facts(loop, scope) : std::vector<Affine>();
}

std::vector<Affine> IndexAnalysis::latch_facts(const Loop &loop, const Scope &scope) {
  const BasicBlock *latch = loop.getLoopLatch();
  std::vector<Outcome> outcomes;
  if (!latch || !loop.isLoopExiting(latch) || !edge_outcomes(*latch, *loop.getHeader(), outcomes))
    return {};
  std::vector<Affine> facts;
  for (const Outcome &outcome : outcomes) {
    const auto own = reader_in(scope).facts(*outcome.comparison, outcome.is_true);
    if (!own)
      return {};
    append_range(facts, *own);
  }
  for (Affine &stays : facts) {
    const Term *counter = stays.find(counter_of(loop));
    if (!counter || stays.has_opaque_term() || has_inner_counter(stays, loop))
      return {};
    stays = stays - Affine::of(counter->scale);
  }
  return facts;
}

bool IndexAnalysis::prove_same(const Affine &left, const Affine &right) {
  return passes::prove_same(left, right, proof_);
}

} // namespace kweld::passes
