#include "jit/schedule/gains.h"

#include "jit/cost/estimate.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>

#include <set>

namespace kweld::jit {

using namespace llvm;

namespace {

/// Collects the request's values that integers are computed from.
class ValueSources {
public:
  explicit ValueSources(const passes::FormulaTable &table) : table_(table) {}

  void add(const Value *value) {
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !value->getType()->isIntegerTy() || !seen_.insert(value).second)
      return;
    const auto use = passes::symbol_of(value);
    if (use && use->symbol == passes::Symbol::value)
      ranges_.emplace(use->index, value->getType()->getIntegerBitWidth() / 8);
    else if (use && use->symbol == passes::Symbol::formula)
      add(use->index);
    else
      for (const Value *operand : instruction->operands())
        add(operand);
  }

  void add(Formula formula) {
    if (!seen_formulas_.insert(formula).second)
      return;
    const FormulaNode &node = table_.nodes()[formula];
    if (node.op == FormulaOp::load)
      ranges_.emplace(node.left, node.right);
    for (int operand = 0; operand < operand_count(node.op); ++operand)
      add(operand == 0 ? node.left : node.right);
  }

  [[nodiscard]] std::vector<ByteRange> ranges() const {
    std::vector<ByteRange> ranges;
    ranges.reserve(ranges_.size());
    for (const auto &[position, size] : ranges_)
      ranges.push_back({position, size});
    return ranges;
  }

private:
  const passes::FormulaTable &table_;
  SmallPtrSet<const Value *, 16> seen_;
  std::set<Formula> seen_formulas_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> ranges_;
};

} // namespace

Uniform bytes_saved(const Cluster &cluster, ArrayRef<Function *> bodies) {
  std::map<std::uint32_t, std::int64_t> passes_over;
  std::map<std::uint32_t, Uniform> bytes;
  for (const Node &node : make_pointee_range(cluster.originals)) {
    for (const BitVector *memories : {&node.reads, &node.writes})
      for (const unsigned memory : memories->set_bits())
        ++passes_over[memory];
    for (const passes::Access &access : node.stage.accesses)
      if (!bytes.contains(access.memory) && access.size.is_defined())
        bytes[access.memory] = passes::volume(node.stage.geometry.extent) * access.size;
  }
  std::set<std::pair<std::uint32_t, bool>> remaining;
  for (Function *body : bodies)
    for (Instruction &instruction : instructions(*body))
      for (const passes::Touch &touch : passes::touches_of(instruction))
        for (const std::uint32_t memory : touch.memories)
          if (remaining.emplace(memory, touch.writes).second)
            --passes_over[memory];

  std::map<std::pair<bool, std::int64_t>, std::pair<Uniform, std::int64_t>> by_size;
  for (const auto &[memory, size] : bytes)
    by_size.try_emplace(size.identity(), size, 0).first->second.second += passes_over[memory];
  Uniform saved = 0;
  for (const auto &[identity, entry] : by_size)
    saved = saved + entry.first * entry.second;
  return greatest(saved, 0);
}

std::vector<std::uint32_t> reused_temporaries(const Cluster &cluster, ArrayRef<Function *> bodies) {
  std::map<std::uint32_t, std::size_t> fresh_writers;
  for (const Node *node : cluster.nodes)
    for (const unsigned memory : node->writes.set_bits())
      if (!node->reads[memory])
        ++fresh_writers[memory];
  std::vector<std::uint32_t> reused;
  for (const auto &[memory, writers] : fresh_writers) {
    std::size_t stores = 0;
    for (Function *body : bodies)
      stores +=
          count_if(passes::touches_of(*body, memory), [](auto &touch) { return touch.writes; });
    if (stores > 0 && stores < writers)
      reused.push_back(memory);
  }
  return reused;
}

std::vector<ByteRange> values_worth_specializing(const Cluster &cluster,
                                                 ArrayRef<Function *> bodies, Context &context) {
  ValueSources sources(context.table);
  for (Function *body : bodies) {
    const LoopInfo &loops = context.runner.analyses().getResult<LoopAnalysis>(*body);
    for (Instruction &instruction : instructions(*body)) {
      const Loop *loop = loops.getLoopFor(instruction.getParent());
      if (instruction.isIntDivRem())
        sources.add(instruction.getOperand(1));
      else if (instruction.isTerminator() && loop && loop->isLoopExiting(instruction.getParent()))
        sources.add(instruction.getOperand(0));
    }
  }
  for (const Node *node : cluster.nodes)
    for (const passes::Access &access : node->stage.accesses)
      if (const passes::Term *item = access.offset.find(passes::item_atom(0));
          item && Sample::likely(item->scale == access.size))
        sources.add(context.table.formula_of(item->scale));
  return sources.ranges();
}

} // namespace kweld::jit
