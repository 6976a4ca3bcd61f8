#include "passes/analysis/dependence.h"

#include "passes/analysis/item_evaluator.h"

namespace kweld::passes {

namespace {

constexpr std::int64_t max_witness_items = 512;

} // namespace

bool find_collision(const Access &first, const Access &second, const Geometry &geometry,
                    const Uniform &block_items, FormulaTable &table, Proof &proof) {
  const auto first_size = proof.fix(first.size);
  const auto second_size = proof.fix(second.size);
  const auto block = proof.fix(block_items);
  if (!first_size || !second_size || !block)
    return false;
  const auto offsets = [&](const Access &access) {
    const Interval items = access.scope->range_of(item_atom(0));
    ItemEvaluator evaluator(geometry, table, proof);
    std::vector<std::pair<std::int64_t, std::int64_t>> found;
    const std::int64_t last = proof.fix(items.high).value_or(-1);
    for (std::int64_t item = proof.fix(items.low).value_or(0), tried = 0;
         item <= last && tried < max_witness_items; ++item, ++tried) {
      if (tried == max_witness_items / 2)
        item = std::max(item, last + 1 - tried);
      evaluator.start({item, 0, 0});
      if (const auto offset = evaluator.offset_of(access))
        found.emplace_back(item / *block, *offset);
    }
    return found;
  };
  const auto theirs = offsets(second);
  for (const auto &[owner, offset] : offsets(first))
    for (const auto &[other_owner, other] : theirs)
      if (owner != other_owner && offset < other + *second_size && other < offset + *first_size)
        return true;
  return false;
}

} // namespace kweld::passes
