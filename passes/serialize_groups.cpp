#include "passes/stage_passes.h"

#include "passes/analysis/divergence.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr unsigned max_recomputed_depth = 12;

/// Cuts a stage into regions at its barriers, and gives each its own loop over the items. A value
/// that outlasts a barrier is computed again, or kept: once if all items agree on it.
class Serializer {
public:
  Serializer(Function &function, const GroupShape &size)
      : function_(function), size_(size), top_(function.getContext()) {}

  bool run() {
    BasicBlock &entry = function_.getEntryBlock();
    std::vector<AllocaInst *> arrays;
    for (Instruction &instruction : entry)
      if (auto *array = dyn_cast<AllocaInst>(&instruction))
        arrays.push_back(array);
    starts_.insert(entry.splitBasicBlock(entry.begin()));
    top_.SetInsertPoint(entry.getTerminator());
    for_each(arrays, [&](AllocaInst *array) { give_each_item_its_own(*array); });
    split_at_stops();
    divergence_.emplace(function_);
    if (!all_of(lasting_values(), [&](Instruction *value) { return keep_as_offset(*value); }))
      return false;
    divergence_.emplace(function_);
    for (Instruction *value : lasting_values())
      if (symbol_of(value) || (divergence_->varies(value) && is_recomputable(value, 0)))
        recompute_at_uses(*value);
    next_ = top_.CreateAlloca(top_.getInt32Ty());
    ballot_ = top_.CreateAlloca(top_.getInt64Ty());
    voted_ = top_.CreateAlloca(top_.getInt64Ty());
    read_votes();
    for_each(lasting_values(), [&](Instruction *value) { keep(*value); });
    write_regions();
    return true;
  }

private:
  struct Kept {
    /// The running item's copy, and where it waits at a barrier.
    AllocaInst *working;
    AllocaInst *saved;
    bool varies;
  };

  [[nodiscard]] std::int64_t items() const { return size_[0] * size_[1] * size_[2]; }

  Value *element_of(AllocaInst *array, IRBuilderBase &builder) const {
    Value *number = emit(builder, Symbol::local_id, 2);
    for (const unsigned dimension : {1, 0})
      number = builder.CreateAdd(builder.CreateMul(number, builder.getInt64(size_[dimension])),
                                 emit(builder, Symbol::local_id, dimension));
    return builder.CreateGEP(array->getAllocatedType()->getArrayElementType(), array, number);
  }

  void give_each_item_its_own(AllocaInst &array) {
    const std::uint64_t bytes = alignTo(
        array.getAllocationSize(function_.getDataLayout())->getFixedValue(), array.getAlign());
    AllocaInst *all =
        top_.CreateAlloca(ArrayType::get(ArrayType::get(top_.getInt8Ty(), bytes), items()));
    all->setAlignment(array.getAlign());
    IRBuilder<> builder(&array);
    replace_and_erase(&array, element_of(all, builder));
  }

  void split_at_stops() {
    for (Instruction &instruction : instructions(function_))
      if (is_barrier(instruction) || is_vote(instruction))
        stops_.push_back(&instruction);
    for (Instruction *stop : stops_)
      starts_.insert(stop->getParent()->splitBasicBlock(stop->getNextNode()));
  }

  static BasicBlock *block_of(const Use &use) {
    auto *phi = dyn_cast<PHINode>(use.getUser());
    return phi ? phi->getIncomingBlock(use) : cast<Instruction>(use.getUser())->getParent();
  }

  [[nodiscard]] bool outlasts_a_stop(const Instruction &value) const {
    Blocks live;
    const auto add = [&](BasicBlock *block) {
      if (block != value.getParent())
        live.insert(block);
    };
    for (const Use &use : value.uses())
      add(block_of(use));
    for (std::size_t next = 0; next < live.size(); ++next) {
      if (starts_.contains(live[next]))
        return true;
      for_each(predecessors(live[next]), add);
    }
    return false;
  }

  [[nodiscard]] std::vector<Instruction *> lasting_values() const {
    std::vector<Instruction *> values;
    for (BasicBlock &block : drop_begin(function_))
      for (Instruction &instruction : block)
        if (outlasts_a_stop(instruction))
          values.push_back(&instruction);
    return values;
  }

  [[nodiscard]] bool is_leaf(const Value *value) const {
    return isa<AllocaInst>(value) || offsets_.contains(value) ||
           (!symbol_of(value) && !divergence_->varies(value));
  }

  [[nodiscard]] bool is_recomputable(const Value *value, unsigned depth) const {
    if (is_leaf(value) || symbol_of(value))
      return true;
    const auto *instruction = cast<Instruction>(value);
    return depth < max_recomputed_depth && instruction->getType()->isIntOrPtrTy() &&
           isa<BinaryOperator, CastInst, GetElementPtrInst, ICmpInst, MinMaxIntrinsic>(
               instruction) &&
           !instruction->isIntDivRem() &&
           all_of(
               instruction->operand_values(),
               [&](const Value *each) { return is_recomputable(each, depth + 1); });
  }

  /// A pointer that went through memory could no longer be traced to its own.
  bool keep_as_offset(Instruction &pointer) {
    if (!pointer.getType()->isPointerTy() || is_recomputable(&pointer, 0))
      return true;
    SmallVector<const Value *, 2> objects;
    getUnderlyingObjects(&pointer, objects, nullptr, 0);
    if (objects.size() != 1 || objects[0]->getType() != pointer.getType() ||
        !(isa<GlobalVariable, AllocaInst>(objects[0]) || symbol_of(objects[0])))
      return false;
    const SmallVector<Use *> uses(make_pointer_range(pointer.uses()));
    IRBuilder<> builder(&**pointer.getInsertionPointAfterDef());
    Value *base = recompute(const_cast<Value *>(objects[0]), *builder.GetInsertPoint());
    Value *rebuilt =
        builder.CreatePtrAdd(base, builder.CreatePtrDiff(builder.getInt8Ty(), &pointer, base));
    for (Use *use : uses)
      use->set(rebuilt);
    offsets_.insert(cast<Instruction>(rebuilt)->getOperand(1));
    return true;
  }

  Value *recompute(Value *value, Instruction &before) {
    if (!copies_.contains(value) && is_leaf(value))
      return value;
    Instruction *copy = cast<Instruction>(value)->clone();
    for (Use &operand : copy->operands())
      operand.set(recompute(operand, before));
    copy->insertBefore(&before);
    copies_.insert(copy);
    return copy;
  }

  void recompute_at_uses(Instruction &value) {
    for (Use *use : to_vector(make_pointer_range(value.uses()))) {
      BasicBlock *block = block_of(*use);
      if (block == value.getParent() || use->get() != &value)
        continue;
      if (auto *phi = dyn_cast<PHINode>(use->getUser()))
        phi->setIncomingValueForBlock(block, recompute(&value, *block->getTerminator()));
      else
        use->set(recompute(&value, *cast<Instruction>(use->getUser())));
    }
  }

  void read_votes() {
    for (Instruction *stop : stops_) {
      IRBuilder<> before(stop);
      if (is_vote(*stop)) {
        before.CreateStore(
            before.CreateOr(before.CreateLoad(top_.getInt64Ty(), ballot_), stop->getOperand(0)),
            ballot_);
        IRBuilder<> after(&stop->getParent()->getSingleSuccessor()->front());
        stop->replaceAllUsesWith(after.CreateLoad(top_.getInt64Ty(), voted_));
      }
      stop->eraseFromParent();
    }
  }

  static Type *stored_type(Type *type) {
    return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
  }

  void keep(Instruction &value) {
    const bool varies = divergence_->varies(&value);
    Type *type = stored_type(value.getType());
    AllocaInst *saved = top_.CreateAlloca(varies ? ArrayType::get(type, items()) : type);
    kept_.push_back({DemoteRegToStack(value, false, top_.GetInsertPoint()), saved, varies});
    IRBuilder<> builder(&**value.getInsertionPointAfterDef());
    builder.CreateStore(type == value.getType() ? &value : builder.CreateZExt(&value, type),
                        varies ? element_of(saved, builder) : saved);
  }

  void write_regions() {
    std::vector<BasicBlock *> heads;
    for (std::size_t region = 0; region <= starts_.size(); ++region) {
      heads.push_back(BasicBlock::Create(function_.getContext(), "", &function_));
      ReturnInst::Create(function_.getContext(), heads.back());
    }
    for (std::size_t region = 0; region < starts_.size(); ++region)
      write_region(region, heads);
    function_.getEntryBlock().getTerminator()->setSuccessor(0, heads[0]);
    EliminateUnreachableBlocks(function_);
  }

  void write_region(std::size_t region, ArrayRef<BasicBlock *> heads) {
    Blocks blocks;
    blocks.insert(starts_[region]);
    for (std::size_t next = 0; next < blocks.size(); ++next)
      for (BasicBlock *successor : successors(blocks[next]))
        if (!starts_.contains(successor))
          blocks.insert(successor);

    Instruction *end = heads[region]->getTerminator();
    IRBuilder<> before(end);
    before.CreateStore(before.getInt64(0), ballot_);
    std::vector<Value *> agreed;
    agreed.reserve(kept_.size());
    for (const Kept &kept : kept_)
      agreed.push_back(kept.varies ? nullptr
                                   : before.CreateLoad(kept.saved->getAllocatedType(), kept.saved));
    const std::array<Value *, 3> group{emit(before, Symbol::item, 0), emit(before, Symbol::item, 1),
                                       emit(before, Symbol::item, 2)};
    IRBuilder<> builder(end);
    std::array<Value *, 3> local{};
    for (const unsigned dimension : {2, 1, 0})
      local[dimension] = size_[dimension] == 1 ? builder.getInt64(0)
                                               : enter_loop(builder, builder.getInt64(0),
                                                            builder.getInt64(size_[dimension]))
                                                     .counter;
    BasicBlock *head = builder.GetInsertBlock();
    BasicBlock *body = head->splitBasicBlock(builder.GetInsertPoint());
    BasicBlock *latch = body->splitBasicBlock(body->begin());
    builder.SetInsertPoint(body->getTerminator());
    for (const auto &[kept, value] : zip(kept_, agreed))
      if (any_of(kept.working->users(), [&](User *user) {
            return isa<LoadInst>(user) && blocks.contains(cast<Instruction>(user)->getParent());
          })) {
        Type *type = kept.working->getAllocatedType();
        Value *loaded =
            value ? value : builder.CreateLoad(stored_type(type), element_of(kept.saved, builder));
        builder.CreateStore(loaded->getType() == type ? loaded : builder.CreateIsNotNull(loaded),
                            kept.working);
      }

    SmallSetVector<unsigned, 2> exits;
    std::vector<BasicBlock *> copies = copy_blocks(blocks.getArrayRef(), latch, exits);
    body->getTerminator()->setSuccessor(0, copies[0]);
    copies.push_back(body);
    answer_ids(copies, group, local);
    builder.SetInsertPoint(end);
    builder.CreateStore(builder.CreateLoad(top_.getInt64Ty(), ballot_), voted_);
    SwitchInst *choice = builder.CreateSwitch(builder.CreateLoad(top_.getInt32Ty(), next_),
                                              heads[exits.empty() ? starts_.size() : exits[0]]);
    for (const unsigned exit : exits)
      choice->addCase(builder.getInt32(exit), heads[exit]);
    end->eraseFromParent();
  }

  /// Each way out of the copies notes the next region, and goes on to the next item.
  std::vector<BasicBlock *> copy_blocks(ArrayRef<BasicBlock *> blocks, BasicBlock *latch,
                                        SmallSetVector<unsigned, 2> &exits) {
    ValueToValueMapTy map;
    std::vector<BasicBlock *> copies;
    for (BasicBlock *block : blocks)
      map[block] = copies.emplace_back(CloneBasicBlock(block, map, "", &function_));
    for (BasicBlock *copy : copies) {
      for (PHINode &phi : copy->phis())
        phi.removeIncomingValueIf(
            [&](unsigned edge) { return !map.count(phi.getIncomingBlock(edge)); }, false);
      Instruction *last = copy->getTerminator();
      if (!isa<ReturnInst>(last) && !starts_.contains(copy->getSingleSuccessor()))
        continue;
      const unsigned exit = find(starts_, copy->getSingleSuccessor()) - starts_.begin();
      exits.insert(exit);
      IRBuilder<> builder(last);
      builder.CreateStore(builder.getInt32(exit), next_);
      builder.CreateBr(latch);
      last->eraseFromParent();
    }
    remapInstructionsInBlocks(copies, map);
    return copies;
  }

  void answer_ids(ArrayRef<BasicBlock *> blocks, ArrayRef<Value *> group, ArrayRef<Value *> local) {
    for (BasicBlock *block : blocks)
      for (Instruction &instruction : make_early_inc_range(*block)) {
        const auto use = symbol_of(&instruction);
        if (!use || !is_contained({Symbol::item, Symbol::local_id, Symbol::group_id}, use->symbol))
          continue;
        IRBuilder<> builder(&instruction);
        Value *id = use->symbol == Symbol::local_id ? local[use->index] : group[use->index];
        if (use->symbol == Symbol::item)
          id = builder.CreateNSWAdd(builder.CreateNSWMul(id, builder.getInt64(size_[use->index])),
                                    local[use->index]);
        replace_and_erase(&instruction, id);
      }
  }

  Function &function_;
  GroupShape size_;
  IRBuilder<> top_;
  std::optional<Divergence> divergence_;
  std::vector<Instruction *> stops_;
  /// The first block of each region.
  Blocks starts_;
  SmallPtrSet<const Value *, 16> copies_;
  SmallPtrSet<const Value *, 4> offsets_;
  std::vector<Kept> kept_;
  AllocaInst *next_ = nullptr;
  AllocaInst *ballot_ = nullptr;
  AllocaInst *voted_ = nullptr;
};

} // namespace

bool serialize_groups(Function &stage, const GroupShape &size) {
  return Serializer(stage, size).run();
}

} // namespace kweld::passes
