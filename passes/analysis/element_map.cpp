#include "passes/analysis/element_map.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <numeric>

namespace kweld::passes {

using namespace llvm;

namespace {

/// That of the widest vector.
constexpr std::int64_t max_element_bytes = 128;

bool ends_in_addresses(const Value *value) {
  return all_of(value->uses(), [](const Use &use) {
    const User *user = use.getUser();
    if (isa<BinaryOperator, GetElementPtrInst>(user))
      return ends_in_addresses(user);
    return isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1);
  });
}

bool uses_only_item_number(const Stage &stage, Proof &proof) {
  // The code of any other address equals its form only for items inside the range.
  const auto is_numbered = [&](const Access &access) {
    return access.has_canonical_address() &&
           (access.offset.is_uniform() || linearize(access.offset, stage.geometry.extent, proof));
  };
  // Addresses in private arrays and constant tables are not among the accesses.
  const auto reaches_other = [](Instruction &instruction) {
    return any_of(touches_of(instruction), [](const Touch &touch) { return touch.reaches_other; });
  };
  const Box &extent = stage.geometry.extent;
  return (extent[1].is(1) && extent[2].is(1)) || proof.attempt([&] {
    return all_of(stage.accesses, is_numbered) &&
           none_of(instructions(*stage.function), reaches_other) &&
           all_of(uses_of(*stage.function, Symbol::item), ends_in_addresses);
  });
}

} // namespace

std::vector<Value *> ElementMap::item_at(IRBuilderBase &builder, Value *pointer,
                                         std::uint32_t memory, const Stage &stage,
                                         FormulaTable &table) const {
  Instruction &here = *builder.GetInsertPoint();
  const auto uniform = [&](const Uniform &value) {
    return emit_form(here, Affine::of(value), table);
  };
  Value *offset = builder.CreateSub(emit_offset(builder, pointer, memory), uniform(origin));
  Value *number = builder.CreateExactUDiv(offset, builder.getInt64(size));
  if (only_numbered)
    return {number};
  const Box &extent = stage.geometry.extent;
  return split_index(builder, number, uniform(extent[0]), uniform(extent[1]));
}

std::optional<ElementMap> find_element_map(const Stage &stage, std::uint32_t memory, Proof &proof) {
  if (needs_groups(*stage.function) || any_of(instructions(*stage.function), synchronizes) ||
      any_of(stage.accesses, [](const Access &access) { return access.touch.atomic; }))
    return std::nullopt;
  std::vector<std::pair<Affine, std::int64_t>> parts;
  for (const Access &access : stage.accesses) {
    if (access.memory != memory)
      continue;
    const auto form = linearize(access.offset, stage.geometry.extent, proof);
    if (!access.touch.is_plain() || !isa<LoadInst, StoreInst>(access.touch.instruction()) ||
        !form || form->terms.size() != 1 || !form->find(item_atom(0)))
      return std::nullopt;
    parts.emplace_back(*form, access.fixed_size());
  }
  if (parts.empty())
    return std::nullopt;

  const auto &[first, first_size] =
      *std::ranges::min_element(parts, {}, [](const auto &part) { return part.first.literal; });
  ElementMap map{first.constant(), first.terms[0].scale.as_constant().value_or(first_size)};
  if (map.size != first_size &&
      (map.size < 1 || map.size > max_element_bytes || !isPowerOf2_64(map.size)))
    return std::nullopt;
  for (const auto &[form, size] : parts) {
    const Uniform field = size == map.size ? 0 : Uniform(form.literal) - first.literal;
    if (!proof.assume(form.terms[0].scale == map.size && form.constant() == map.origin + field &&
                      field + size <= map.size))
      return std::nullopt;
    map.fields.push_back(*field.as_constant());
    map.field_size =
        std::gcd(std::gcd(map.field_size, map.size), std::gcd(size, map.fields.back()));
  }
  map.only_numbered = uses_only_item_number(stage, proof);
  return map;
}

Function *clone_with_element(const Stage &stage, std::uint32_t memory, const ElementMap &map,
                             unsigned space) {
  Function *clone = clone_stage(*stage.function);
  const std::vector<Touch> touches = touches_of(*clone, memory);
  for (const auto &[touch, field] : zip_equal(touches, map.fields)) {
    IRBuilder<> builder(&touch.instruction());
    Value *element = emit_element(builder, space);
    touch.pointer->set(field == 0 ? element
                                  : builder.CreatePtrAdd(element, builder.getInt64(field)));
  }
  return clone;
}

} // namespace kweld::passes
