#include "passes/stage_passes.h"

#include "passes/analysis/coverage.h"
#include "passes/analysis/element_map.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::int64_t max_elements_in_a_load = 16;

/// Whether the load starts at an element's first byte and takes whole elements.
bool loads_whole_elements(const Access &access, const ElementMap &map, Proof &proof) {
  const auto *load = dyn_cast<LoadInst>(&access.touch.instruction());
  if (!load || !access.touch.is_plain() || access.fixed_size() % map.size != 0 ||
      access.fixed_size() / map.size > max_elements_in_a_load)
    return false;
  const auto divides = [&](const Uniform &value) { return proof.assume(value % map.size == 0); };
  return divides(map.origin) &&
         (load->getAlign().value() % map.size == 0 ||
          (divides(access.offset.constant()) &&
           all_of(access.offset.terms, [&](const Term &term) { return divides(term.scale); })));
}

/// Every store of the producer but that of its element goes, so it must not read any of them back.
bool is_pure(const Stage &producer) {
  return none_of(producer.accesses, [&](const Access &write) {
    return write.touch.writes &&
           (!write.touch.is_plain() || any_of(producer.accesses, [&](const Access &read) {
             return read.touch.reads && read.memory == write.memory;
           }));
  });
}

Function *element_function(const Stage &producer, std::uint32_t memory, const ElementMap &map) {
  Function *function = clone_with_element(producer, memory, map, private_space);
  for (Instruction &instruction : make_early_inc_range(instructions(*function)))
    if (has_outside_effect(instruction))
      instruction.eraseFromParent();
  return function;
}

} // namespace

std::optional<Stage> inline_producer(const Stage &producer, const Stage &consumer,
                                     std::uint32_t memory, const Uniform &memory_size,
                                     StageContext &context, Proof &proof) {
  Stage result{nullptr, consumer.geometry};
  const auto map = find_element_map(producer, memory, proof);
  const auto cover = map ? find_cover(producer, memory, proof) : std::nullopt;
  if (!cover || !is_pure(producer))
    return std::nullopt;
  for (const Access &access : consumer.accesses)
    if (access.memory == memory && !(loads_whole_elements(access, *map, proof) &&
                                     covers(*cover, access.bytes(), memory_size, proof)))
      return std::nullopt;

  Function *element = element_function(producer, memory, *map);
  result.function = clone_stage(*consumer.function);
  for (const Touch &touch : touches_of(*result.function, memory)) {
    Value *start = *touch.pointer;
    Value *computed = redirect_to_private_copy(touch.instruction());
    IRBuilder<> builder(&touch.instruction());
    const std::int64_t size = cast<ConstantInt>(touch.size)->getSExtValue();
    for (std::int64_t at = 0; at < size; at += map->size) {
      Value *address = builder.CreatePtrAdd(start, builder.getInt64(at));
      const auto item = map->item_at(builder, address, memory, producer, context.table);
      inline_stage_at(builder, *element, item,
                      builder.CreatePtrAdd(computed, builder.getInt64(at)));
    }
  }
  return result;
}

} // namespace kweld::passes
