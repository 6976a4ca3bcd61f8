#include "passes/stage_passes.h"

#include "passes/vocabulary.h"

#include <llvm/ADT/SmallSet.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::int64_t widest_vector_bytes = 16;

/// Accesses whose addresses differ by constants alone, in the order in which they run.
using Row = SmallVector<const Access *>;

bool are_in_one_row(const Access &left, const Access &right) {
  return left.memory == right.memory && left.size.same_as(right.size) &&
         left.offset.symbolic.same_as(right.offset.symbolic) &&
         (left.offset - right.offset).is_uniform();
}

/// Whether neighbouring items have neighbouring elements.
bool runs_along_row(const Access &access) {
  const Term *step = access.offset.find(item_atom(0));
  return step && access.offset.symbolic.is_defined() &&
         step->scale.is(neighbours * access.fixed_size());
}

bool loads_twice(const Row &row) {
  SmallSet<std::int64_t, 8> places;
  return any_of(row, [&](const Access *access) {
    return access->touch.reads && !places.insert(access->offset.literal).second;
  });
}

bool align_row(const Row &row, Proof &proof) {
  const Access &first = *row[0];
  const std::int64_t alignment = std::min(neighbours * first.fixed_size(), widest_vector_bytes);
  const auto keeps_alignment = [&](const Uniform &bytes) {
    return proof.assume(bytes % alignment == 0);
  };
  // Stores that straddle vectors would each write a part of every cache line.
  if (!isPowerOf2_64(alignment) || (first.touch.writes && first.offset.literal % alignment != 0) ||
      !keeps_alignment(first.offset.symbolic) ||
      !all_of(first.offset.terms, [&](const Term &term) { return keeps_alignment(term.scale); }))
    return false;

  Value *start = *first.touch.pointer;
  for (const Access *access : row) {
    Instruction &instruction = access->touch.instruction();
    IRBuilder<> builder(&instruction);
    access->touch.pointer->set(builder.CreatePtrAdd(
        start, builder.getInt64(access->offset.literal - first.offset.literal)));
    const Align known = commonAlignment(Align(alignment), access->offset.literal);
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      load->setAlignment(known);
    else
      cast<StoreInst>(instruction).setAlignment(known);
  }
  return true;
}

} // namespace

Stage join_neighbours(Function &body, const Box &extent, StageContext &context, Proof &proof) {
  Stage joined{create_stage(*body.getParent()), {{extent[0] / neighbours, extent[1], extent[2]}}};
  IRBuilder<> builder(joined.function->getEntryBlock().getTerminator());
  std::vector<Value *> item = emit_item(builder);
  Value *first = builder.CreateMul(item[0], builder.getInt64(neighbours));
  for (std::int64_t next = 0; next < neighbours; ++next) {
    item[0] = builder.CreateAdd(first, builder.getInt64(next));
    inline_stage_at(builder, body, item);
  }
  remove_edge_tests(joined, 1, context, proof);
  return joined;
}

bool share_rows(Stage &joined, Proof &proof) {
  if (joined.function->size() != 1)
    return false;
  std::vector<Row> rows;
  for (const Access &access : joined.accesses) {
    const bool is_simple =
        access.touch.is_plain() && isa<LoadInst, StoreInst>(access.touch.instruction()) &&
        (*access.touch.pointer)->getType()->getPointerAddressSpace() == global_space;
    if (!is_simple || !runs_along_row(access)) {
      if (access.touch.writes)
        return false;
      continue;
    }
    const auto row = find_if(rows, [&](Row &each) { return are_in_one_row(*each[0], access); });
    (row == rows.end() ? rows.emplace_back() : *row).push_back(&access);
  }
  // A load that is clamped at the row's end is in a row of its own, and stays as it is.
  erase_if(rows, [](const Row &row) { return row.size() == 1 && !row[0]->touch.writes; });
  return any_of(rows, loads_twice) &&
         all_of(rows, [&](const Row &row) { return align_row(row, proof); });
}

} // namespace kweld::passes
