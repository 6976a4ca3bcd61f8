#include "passes/attach_epilogue.h"

#include "passes/analysis/coverage.h"
#include "passes/analysis/element_map.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr std::int64_t max_epilogue_copies = 64;

/// Whether the two share any memory that either writes, apart from the elements themselves.
bool interfere(const Stage &host, const Stage &map, std::uint32_t memory) {
  for (const Access &first : host.accesses)
    for (const Access &second : map.accesses) {
      const bool hands_over = first.memory == memory && !first.touch.reads;
      if (first.memory == second.memory && !hands_over &&
          (first.touch.writes || second.touch.writes))
        return true;
    }
  return false;
}

bool stores_each_element_once(const Stage &host, const Stage &map, const ElementMap &elements,
                              std::uint32_t memory, Assumptions &assumptions) {
  const auto cover = find_cover(host, memory, assumptions);
  const auto writes = [&](const Access &each) {
    return each.memory == memory && each.touch.writes;
  };
  if (!cover || count_if(host.accesses, writes) != std::ssize(cover->stores))
    return false;
  std::int64_t copies = 0;
  for (const Access *store : cover->stores) {
    if (!isa<StoreInst>(store->touch.instruction()) || store->size.sample() % elements.size != 0 ||
        (*store->touch.pointer)->getType()->getPointerAddressSpace() != global_space)
      return false;
    copies += store->size.sample() / elements.size;
  }
  const Uniform end = elements.origin + volume(map.geometry.extent) * elements.size;
  return copies <= max_epilogue_copies &&
         assumptions.require_equal(cover->bytes.low, elements.origin) &&
         assumptions.require_equal(cover->bytes.high + 1, end);
}

} // namespace

std::optional<Stage> attach_epilogue(const Stage &host, const Stage &map, std::uint32_t memory,
                                     StageContext &context) {
  Stage result{nullptr, host.geometry, host.assumptions, {}};
  result.assumptions.absorb(map.assumptions);
  const auto elements = find_element_map(map, memory, result.assumptions);
  if (!elements || interfere(host, map, memory) ||
      !stores_each_element_once(host, map, *elements, memory, result.assumptions))
    return std::nullopt;

  Function *epilogue = clone_with_element(map, memory, global_space);
  result.function = clone_stage(*host.function);
  for (const Touch &store : touches_of(*result.function, memory)) {
    if (!store.writes)
      continue;
    IRBuilder<> builder(store.instruction().getNextNode());
    const std::int64_t size = cast<ConstantInt>(store.size)->getSExtValue();
    for (std::int64_t at = 0; at < size; at += elements->size) {
      Value *element = builder.CreatePtrAdd(*store.pointer, builder.getInt64(at));
      inline_stage_at(builder, *epilogue,
                      elements->item_at(builder, element, memory, map, context.table), element);
    }
  }
  return result;
}

} // namespace kweld::passes
