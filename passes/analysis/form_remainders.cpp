// A grid-stride loop hands out the positions 0, 1, 2, ... until its test fails. Its work-items
// leave it at the next positions, one each, so what it has stepped has a form after it too.
#include "passes/analysis/form_reader.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

namespace kweld::passes {

using namespace llvm;

namespace {

bool is_of_first_id(const Affine &form) {
  return form.terms.size() == 1 && form.find(item_atom(0));
}

/// What holds exactly when the branch goes to `target`, if that is one fact.
std::optional<Affine> fact_towards(const BranchInst *branch, const BasicBlock *target,
                                   FormReader &reader) {
  const auto *test =
      branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  const auto facts = test ? reader.facts(*test, branch->getSuccessor(0) == target) : std::nullopt;
  return facts && facts->size() == 1 ? std::optional(facts->front()) : std::nullopt;
}

} // namespace

std::optional<Affine> FormReader::read_phi(PHINode &value) {
  if (value.getNumIncomingValues() != 2 || !geometry_.extent[1].is(1) || !geometry_.extent[2].is(1))
    return std::nullopt;
  const auto incoming = [&](unsigned index) {
    return evolution_.getSCEV(value.getIncomingValue(index));
  };
  for (const unsigned from_loop : {0, 1}) {
    const auto *next = dyn_cast<SCEVAddRecExpr>(incoming(from_loop));
    const Loop *loop = next ? next->getLoop() : nullptr;
    const BranchInst *guard = loop ? loop->getLoopGuardBranch() : nullptr;
    if (guard && guard->getParent() == value.getIncomingBlock(1 - from_loop) &&
        loop->isOutermost() && loop->getExitingBlock() == loop->getLoopLatch() &&
        !loop->contains(&value))
      return proof_.attempt([&] { return read_after_loop(incoming(1 - from_loop), *next); });
  }
  return std::nullopt;
}

/// `first` is the value where the loop is skipped, and `next` where an iteration ends.
std::optional<Affine> FormReader::read_after_loop(const SCEV *first, const SCEVAddRecExpr &next) {
  const Loop &loop = *next.getLoop();
  Scope inside(geometry_);
  FormReader before(evolution_, table_, geometry_, inside, proof_);
  const Affine start = before.modular(first);
  const auto enters = fact_towards(loop.getLoopGuardBranch(), loop.getLoopPreheader(), before);
  if (!enters || !is_of_first_id(*enters) || !is_of_first_id(start) ||
      !proof_.assume_case(enters->terms[0].scale <= -1))
    return std::nullopt;
  const Uniform &items = geometry_.extent[0];
  const Uniform positions =
      greatest(divide_down(enters->constant(), 0 - enters->terms[0].scale) + 1, 0);
  const Uniform last = greatest(positions - 1, 0) / items;
  if (!last.is_defined())
    return std::nullopt;

  // If the forms hold up to that iteration, the loop leaves in time.
  const Atom counter{Atom::Kind::counter, 0, &loop};
  inside.narrow(counter, {0, last});
  FormReader within(evolution_, table_, geometry_, inside, proof_);
  const auto is_stepped = [&](const Affine &stepped, const Affine &original) {
    const Affine steps = Affine::of(counter, {0, last}) + Affine::of(1);
    return prove_same(stepped, original + steps * (original.terms[0].scale * items), proof_);
  };
  const auto stays = fact_towards(dyn_cast<BranchInst>(loop.getLoopLatch()->getTerminator()),
                                  loop.getHeader(), within);
  if (!stays || !is_stepped(*stays, *enters) || !is_stepped(within.modular(&next), start))
    return std::nullopt;
  const Atom rank = rank_in(&loop);
  return Affine::of(start.constant()) +
         (Affine::of(rank, scope_.range_of(rank, {0, items - 1})) + Affine::of(positions)) *
             start.terms[0].scale;
}

} // namespace kweld::passes
