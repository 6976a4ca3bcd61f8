#include "passes/stage_passes.h"

#include "passes/analysis/element_map.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>

#include <numeric>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::int64_t max_map_copies = 64;

/// Whether the two share any memory that either writes, apart from the elements themselves.
bool interfere(const Stage &host, Direction direction, const Stage &map, std::uint32_t memory) {
  for (const Access &first : host.accesses)
    for (const Access &second : map.accesses) {
      const bool hands_over = first.memory == memory && goes(first.touch, direction);
      if (first.memory == second.memory && !hands_over &&
          (first.touch.writes || second.touch.writes))
        return true;
    }
  return false;
}

bool has_atomics(Function &function) {
  return any_of(instructions(function), [](Instruction &instruction) {
    return any_of(touches_of(instruction), [](const Touch &touch) { return touch.atomic; });
  });
}

/// Whether no other access goes the cover's way, apart from stores that the cover overwrites and
/// loads that repeat its own.
bool has_last_word(const Cover &cover, const Stage &host, Direction direction, const Stage &map,
                   std::uint32_t memory) {
  const auto updates = [&](const Access &own) { return own.memory == memory && own.touch.writes; };
  // Without atomics, only the flow of control puts one store after another.
  const bool may_overwrite = direction == Direction::stores && none_of(map.accesses, updates) &&
                             !has_atomics(*host.function);
  const auto is_overwritten = [&](const Access &other) {
    return may_overwrite && other.touch.is_plain() &&
           none_of(cover.accesses, [&](const Access *own) {
             return isPotentiallyReachable(&own->touch.instruction(), &other.touch.instruction());
           });
  };
  return all_of(host.accesses, [&](const Access &each) {
    return each.memory != memory || !goes(each.touch, direction) ||
           is_contained(cover.accesses, &each) || is_overwritten(each) ||
           any_of(cover.accesses, [&](const Access *own) { return loads_again(each, *own); });
  });
}

/// The accesses at which the host meets each of the map's elements once, with its final value.
std::optional<Cover> find_meeting(const Stage &host, Direction direction, const Stage &map,
                                  const ElementMap &elements, std::uint32_t memory, Proof &proof) {
  return find_cover(host, memory, proof, direction, [&](const Cover &cover) {
    std::int64_t copies = 0;
    for (const Access *access : cover.accesses) {
      if (!isa<LoadInst, StoreInst>(access->touch.instruction()) ||
          access->fixed_size() % elements.size != 0 ||
          (*access->touch.pointer)->getType()->getPointerAddressSpace() != global_space)
        return false;
      copies += access->fixed_size() / elements.size;
    }
    const Uniform end = elements.origin + volume(map.geometry.extent) * elements.size;
    return copies <= max_map_copies && has_last_word(cover, host, direction, map, memory) &&
           proof.assume(cover.bytes.low == elements.origin && cover.bytes.high + 1 == end);
  });
}

/// The widest that fit, since SPIR-V has vectors of only a few lengths.
Type *integers_of_size(std::int64_t bytes, IRBuilderBase &builder) {
  const std::int64_t each = std::gcd(bytes, 8);
  Type *integer = builder.getIntNTy(8 * each);
  return each == bytes ? integer : FixedVectorType::get(integer, bytes / each);
}

/// Makes a vector's load or store go through a private copy, one field at a time, so that each
/// can be forwarded. `visit` is called before an element is loaded, or after it is stored.
void for_each_element(const Touch &touch, const ElementMap &elements,
                      function_ref<void(IRBuilderBase &, Value *)> visit) {
  Instruction &access = touch.instruction();
  Value *start = *touch.pointer;
  const Align alignment = getLoadStoreAlignment(&access);
  Value *copy = redirect_to_private_copy(access);
  IRBuilder<> builder(touch.writes ? access.getNextNode() : &access);
  const std::int64_t bytes = cast<ConstantInt>(touch.size)->getSExtValue();
  const std::int64_t step = elements.field_size;
  Type *field = getLoadStoreType(&access);
  if (step != bytes)
    field = field->getScalarSizeInBits() == 8 * step ? field->getScalarType()
                                                     : integers_of_size(step, builder);

  Value *element = nullptr;
  for (std::int64_t at = 0; at < bytes; at += step) {
    Value *shared = builder.CreatePtrAdd(start, builder.getInt64(at));
    Value *own = builder.CreatePtrAdd(copy, builder.getInt64(at));
    element = at % elements.size == 0 ? shared : element;
    if (!touch.writes && element == shared)
      visit(builder, element);
    const Align aligned = commonAlignment(alignment, at);
    builder.CreateAlignedStore(
        builder.CreateAlignedLoad(field, touch.writes ? own : shared, aligned),
        touch.writes ? shared : own, aligned);
    if (touch.writes && (at + step) % elements.size == 0)
      visit(builder, element);
  }
}

} // namespace

std::optional<Stage> attach_map(const Stage &host, Direction direction, const Stage &map,
                                std::uint32_t memory, StageContext &context, Proof &proof) {
  Stage result{nullptr, host.geometry};
  const auto elements = find_element_map(map, memory, proof);
  if (!elements || interfere(host, direction, map, memory))
    return std::nullopt;
  const auto meeting = find_meeting(host, direction, map, *elements, memory, proof);
  if (!meeting)
    return std::nullopt;

  Function *body = clone_with_element(map, memory, *elements, global_space);
  result.function = clone_stage(*host.function);
  const auto is_met = [&](const Touch &original) {
    return any_of(meeting->accesses,
                  [&](const Access *access) { return access->touch.pointer == original.pointer; });
  };
  const auto originals = touches_of(*host.function, memory);
  const auto copies = touches_of(*result.function, memory);
  for (const auto &[original, touch] : zip_equal(originals, copies))
    if (is_met(original))
      for_each_element(touch, *elements, [&](IRBuilderBase &builder, Value *element) {
        inline_stage_at(builder, *body,
                        elements->item_at(builder, element, memory, map, context.table), element);
      });
  return result;
}

} // namespace kweld::passes
