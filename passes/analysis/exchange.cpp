#include "passes/analysis/exchange.h"

#include "passes/analysis/dependence.h"
#include "passes/analysis/divergence.h"
#include "passes/analysis/item_evaluator.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <map>
#include <set>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The corners of a range that are tried in turn: neighbours, then what lies along each axis.
constexpr Point corners[] = {{3, 3, 3}, {32, 2, 1}, {1, 32, 1}, {320, 1, 1}};
constexpr std::size_t max_steps_of_item = 4'000;
constexpr unsigned max_rounds_of_loop = 12;
constexpr std::size_t max_steps_of_corner = 40'000;

/// Zero if it is no constant. The analysis has none for a pointer that it cannot follow.
std::int64_t bytes_touched_by(const Access &access) {
  const auto *size = dyn_cast_or_null<ConstantInt>(access.touch.size);
  return size ? size->getSExtValue() : 0;
}

/// Bytes that one work-item touches.
struct Visit {
  const Access *access;
  std::int64_t offset;
  /// Its group, where a group's items cannot be parted.
  Point owner;

  [[nodiscard]] std::pair<std::uint32_t, std::int64_t> place() const {
    return {access->memory, offset};
  }
};

/// Collects what a stage's items touch, of the bytes that another stage may need in order.
class Tracer {
public:
  Tracer(const Stage &stage, const Stage &other, FormulaTable &table, Proof &proof)
      : in_groups(stage.geometry.local && items_cooperate(*stage.function)),
        evaluator_(stage.geometry, table, proof), function_(*stage.function), joins_(function_),
        loops_(DominatorTree(function_)) {
    for (const Access &access : stage.accesses)
      if (bytes_touched_by(access) > 0 &&
          any_of(other.accesses, [&](const Access &each) { return may_conflict(access, each); }))
        accesses_[access.touch.instruction().getParent()].push_back(&access);
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      extent_[dimension] = proof.fix(stage.geometry.extent[dimension]).value_or(0);
  }

  /// Takes the same corner of the first two groups in each dimension, if groups matter.
  void trace(const Point &corner) {
    const std::size_t limit = steps() + max_steps_of_corner;
    for (std::int64_t z = 0; z < corner[2]; ++z)
      for (std::int64_t y = 0; y < corner[1]; ++y)
        for (std::int64_t x = 0; x < corner[0] && steps() < limit; ++x)
          for (unsigned group = 0; group < (in_groups ? 8 : 1); ++group)
            trace_once({x, y, z}, group);
  }

  [[nodiscard]] std::size_t steps() const { return evaluator_.steps(); }

  const bool in_groups;
  std::vector<Visit> visits;

private:
  void trace_once(Point item, unsigned group) {
    Point owner = item;
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
      if (in_groups) {
        const std::int64_t size = evaluator_.group_size()[dimension];
        owner[dimension] = group >> dimension & 1;
        item[dimension] = owner[dimension] * size + item[dimension] % size;
      }
      if (item[dimension] >= extent_[dimension])
        return;
    }
    if (traced_.insert(item).second)
      follow(item, owner);
  }

  /// Where the way depends on the data, takes one that leads to an access. Leaves long loops early,
  /// unless they have one.
  void follow(const Point &item, const Point &owner) {
    evaluator_.start(item);
    const std::size_t limit = steps() + max_steps_of_item;
    BasicBlock *from = nullptr;
    DenseMap<const BasicBlock *, unsigned> rounds;
    for (BasicBlock *block = &function_.getEntryBlock(); block && steps() < limit;) {
      evaluator_.enter(*block, from);
      for (const Access *access : accesses_.lookup(block))
        if (const auto offset = evaluator_.offset_of(*access))
          visits.push_back({access, *offset, owner});
      BasicBlock *next = successor_of(*block);
      const bool is_worn = ++rounds[block] > max_rounds_of_loop;
      if (const Loop *loop = loops_.getLoopFor(block);
          is_worn && loop && loop->isLoopExiting(block) && !has_access(loop->getBlocks()))
        next = nullptr;
      else if (!next && !is_worn)
        next = towards_access(*block);
      from = next ? block : nullptr;
      block = next ? next : skip_from(*block);
    }
  }

  [[nodiscard]] bool has_access(ArrayRef<BasicBlock *> blocks) const {
    return any_of(blocks, [&](const BasicBlock *block) { return accesses_.contains(block); });
  }

  BasicBlock *towards_access(BasicBlock &fork) {
    const auto [known, is_new] = ways_.try_emplace(&fork);
    const BasicBlock *join = joins_.getNode(&fork)->getIDom()->getBlock();
    if (is_new)
      for (BasicBlock *next : successors(&fork))
        if (next != join && !known->second &&
            (has_access(next) || has_access(blocks_between(*next, join).getArrayRef())))
          known->second = next;
    return known->second;
  }

  /// Goes on where the branch's paths meet. The counters of a loop that it may leave are lost.
  BasicBlock *skip_from(BasicBlock &block) {
    BasicBlock *join = joins_.getNode(&block)->getIDom()->getBlock();
    for (const Loop *loop = loops_.getLoopFor(&block); join && loop && !loop->contains(join);
         loop = loop->getParentLoop())
      for (const BasicBlock *each : loop->blocks())
        evaluator_.enter(*each, nullptr);
    return join;
  }

  BasicBlock *successor_of(BasicBlock &block) {
    Instruction *last = block.getTerminator();
    if (last->getNumSuccessors() < 2)
      return block.getSingleSuccessor();
    auto *condition = dyn_cast_or_null<ConstantInt>(evaluator_.fold(last->getOperand(0)));
    if (!condition)
      return nullptr;
    if (auto *choice = dyn_cast<SwitchInst>(last))
      return choice->findCaseValue(condition)->getCaseSuccessor();
    return last->getSuccessor(condition->isZero() ? 1 : 0);
  }

  ItemEvaluator evaluator_;
  Function &function_;
  PostDominatorTree joins_;
  LoopInfo loops_;
  Point extent_{};
  DenseMap<const BasicBlock *, SmallVector<const Access *>> accesses_;
  DenseMap<const BasicBlock *, BasicBlock *> ways_;
  std::set<Point> traced_;
};

/// The pairs of owners whose order matters, each with the second's access.
using Ties = std::map<std::pair<Point, Point>, const Access *>;

Ties ties_between(const std::vector<Visit> &first, std::vector<Visit> &second) {
  // Of an address that many items read, a few of them tell all that there is to know.
  constexpr std::size_t most_for_one_visit = 64;
  std::ranges::stable_sort(second, {}, &Visit::place);
  std::int64_t widest = 0;
  for (const Visit &visit : second)
    widest = std::max(widest, bytes_touched_by(*visit.access));
  Ties ties;
  for (const Visit &mine : first) {
    const auto from = [&](std::int64_t distance) {
      return std::ranges::lower_bound(
          second,
          std::pair(mine.access->memory,
                    static_cast<std::int64_t>(std::uint64_t(mine.offset) + distance)),
          {}, &Visit::place);
    };
    const auto end = from(bytes_touched_by(*mine.access));
    std::size_t tried = 0;
    for (auto theirs = from(1 - widest); theirs < end && tried++ < most_for_one_visit; ++theirs)
      if (mine.offset - theirs->offset < bytes_touched_by(*theirs->access) &&
          may_conflict(*mine.access, *theirs->access))
        ties.try_emplace({mine.owner, theirs->owner}, theirs->access);
  }
  return ties;
}

} // namespace

const Access *find_exchange(const Stage &first, const Stage &second, FormulaTable &table,
                            std::size_t &budget, Proof &proof) {
  Tracer earlier(first, second, table, proof);
  Tracer later(second, first, table, proof);
  const std::size_t allowed = budget;
  for (const Point &corner : corners) {
    if (budget == 0)
      break;
    earlier.trace(corner);
    later.trace(corner);
    budget = allowed - std::min(allowed, earlier.steps() + later.steps());

    const Ties ties = ties_between(earlier.visits, later.visits);
    std::map<Point, unsigned> later_partners;
    std::map<Point, unsigned> earlier_partners;
    for (const auto &[owners, access] : ties) {
      ++later_partners[owners.first];
      ++earlier_partners[owners.second];
    }
    for (const auto &[owners, access] : ties) {
      const bool fans_out = later_partners[owners.first] > 1;
      const bool fans_in = earlier_partners[owners.second] > 1;
      const bool spans_groups = earlier.in_groups ? fans_in : fans_out;
      if ((fans_in && fans_out) || (earlier.in_groups != later.in_groups && spans_groups))
        return access;
    }
  }
  return nullptr;
}

} // namespace kweld::passes
