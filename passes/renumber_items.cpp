#include "passes/stage_passes.h"

#include "passes/analysis/digits.h"
#include "passes/vocabulary.h"

namespace kweld::passes {

using namespace llvm;

namespace {

/// One digit of the old items, as a digit of the new number.
struct Place {
  Atom digit;
  Uniform count;
  /// The bytes that the access moves for each step of it. Zero if it does not move.
  Uniform stride;
};

/// The digits that take several values, in the order in which the items are numbered now.
std::optional<std::vector<Place>> places_of(const Affine &offset, const Box &extent, Proof &proof) {
  std::vector<Place> places;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Radix radix(dimension);
    if (!radix.cut_for(offset, proof) || !proof.assume(radix.fills(extent[dimension])))
      return std::nullopt;
    const Affine split = radix.split(offset);
    for (const Atom &digit : radix.digits()) {
      const Uniform count = (digit.limit.is(0) ? extent[dimension] : digit.limit) / digit.unit;
      const Term *term = split.find(digit);
      if (!proof.assume_case(count == 1))
        places.push_back({digit, count, term ? greatest(term->scale, 0 - term->scale) : 0});
    }
  }
  return places;
}

/// The old indices of the item whose number the stage has.
std::vector<Value *> old_item(ArrayRef<Place> places, Instruction &before, FormulaTable &table) {
  IRBuilder<> builder(&before);
  const auto number = [&](const Uniform &value) {
    return emit_form(before, Affine::of(value), table);
  };
  std::vector<Value *> item(3, builder.getInt64(0));
  Value *rest = emit(builder, Symbol::item, 0);
  for (const Place &place : places) {
    Value *count = number(place.count);
    Value *digit = &place == &places.back() ? rest : builder.CreateURem(rest, count);
    Value *&index = item[place.digit.dimension];
    index = builder.CreateAdd(builder.CreateMul(digit, number(place.digit.unit)), index);
    rest = builder.CreateUDiv(rest, count);
  }
  return item;
}

} // namespace

std::optional<Stage> dissolve_groups(const Stage &stage, Proof &proof) {
  if (!stage.geometry.local || items_cooperate(*stage.function))
    return std::nullopt;
  // Dividing by a constant is cheap, and programs rarely change a kernel's group size.
  const auto local = fixed_shape(*stage.geometry.local, proof);
  if (!local)
    return std::nullopt;
  const auto &[x, y, z] = *local;
  Stage dissolved{clone_stage(*stage.function), {stage.geometry.extent, Box{x, y, z}}};
  for (const auto &[symbol, opcode] : {std::pair(Symbol::local_id, Instruction::URem),
                                       std::pair(Symbol::group_id, Instruction::UDiv)})
    for (CallInst *id : uses_of(*dissolved.function, symbol)) {
      IRBuilder<> builder(id);
      const unsigned dimension = symbol_of(id)->index;
      replace_and_erase(id, builder.CreateBinOp(opcode, emit(builder, Symbol::item, dimension),
                                                builder.getInt64((*local)[dimension])));
    }
  return dissolved;
}

std::optional<Stage> renumber_items(const Stage &stage, const Access &access, StageContext &context,
                                    Proof &proof) {
  const auto &[extent, local] = stage.geometry;
  const auto old_order = places_of(access.offset, extent, proof);
  if (!old_order || access.offset.has_opaque_term() || items_cooperate(*stage.function))
    return std::nullopt;
  std::vector<Place> places = *old_order;
  Proof::sort(places, [](const Place &place) {
    return std::pair((place.stride == 0).as_number(), place.stride);
  });
  if (std::ranges::equal(places, *old_order, {}, &Place::digit, &Place::digit))
    return std::nullopt;

  Stage renumbered{create_stage(*stage.function->getParent()), {{volume(extent), 1, 1}}};
  if (local)
    renumbered.geometry.local = Box{volume(*local), 1, 1};
  Instruction &end = *renumbered.function->getEntryBlock().getTerminator();
  IRBuilder<> builder(&end);
  inline_stage_at(builder, *stage.function, old_item(places, end, context.table));
  return renumbered;
}

std::optional<Stage> merge_items(const Stage &stage, std::int64_t count, StageContext &context,
                                 Proof &proof) {
  if (items_cooperate(*stage.function))
    return std::nullopt;
  const Uniform &width = stage.geometry.extent[0];
  const bool is_whole = proof.assume_case(width % count == 0);
  Stage merged{create_stage(*stage.function->getParent()), stage.geometry};
  merged.geometry.extent[0] = divide_up(width, count);
  Instruction &end = *merged.function->getEntryBlock().getTerminator();
  IRBuilder<> builder(&end);
  std::vector<Value *> item = emit_item(builder);
  Value *first = builder.CreateMul(item[0], builder.getInt64(count));
  Value *limit = emit_form(end, Affine::of(width), context.table);
  for (std::int64_t next = 0; next < count; ++next) {
    item[0] = builder.CreateAdd(first, builder.getInt64(next));
    if (next > 0 && !is_whole)
      enter_if(builder, builder.CreateICmpULT(item[0], limit));
    inline_stage_at(builder, *stage.function, item);
  }
  return merged;
}

} // namespace kweld::passes
