#include "jit/schedule/threads.h"

#include "jit/cost/work.h"
#include "passes/analysis/barriers.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;

namespace {

/// A map that joins a kernel with large arrays brings a few values of its own.
constexpr std::int64_t slack_item_bytes = 64;
constexpr std::int64_t small_group_items = 64;

/// Where items run in turn, the values that outlast a barrier are kept for each work-item too.
std::int64_t item_bytes(Function &function, bool keeps_values) {
  std::int64_t bytes = private_array_bytes(function);
  if (keeps_values)
    for (const Instruction *value : passes::Stops(function).kept_values())
      if (!isa<AllocaInst>(value))
        bytes += function.getDataLayout().getTypeAllocSize(value->getType()).getFixedValue();
  return bytes;
}

void use_groups_of(std::int64_t items, Threads &threads) {
  threads.local = Box{items, 1, 1};
  threads.global[0] = divide_up(threads.global[0], items) * items;
}

} // namespace

bool fit_private_memory(Function &kernel, Threads &threads, const Cluster &cluster,
                        const Context &context, Proof &proof) {
  const Device &device = context.device;
  const bool in_turn = context.profile.runs_items_in_turn;
  const bool keeps_values = in_turn && cluster.layout.needs_groups && !threads.is_serial;
  const std::int64_t bytes = item_bytes(kernel, keeps_values);
  const std::int64_t room = context.profile.max_private_bytes;
  if (bytes * (in_turn ? static_cast<std::int64_t>(device.max_group_size) : 1) <= room)
    return true;
  if (in_turn && !threads.local) {
    const std::uint64_t most = std::clamp<std::int64_t>(room / bytes, 1, small_group_items);
    use_groups_of(static_cast<std::int64_t>(bit_floor(most)), threads);
  }

  // What one of the launches needs alone must be there, or the program would fail without us.
  const auto sharers = [&](const std::optional<Box> &local) {
    return in_turn && local ? passes::volume(*local) : Uniform(1);
  };
  Uniform granted = room;
  for (const Node *node : cluster.originals) {
    const Stage &stage = node->stage;
    granted = greatest(granted, sharers(stage.geometry.local) *
                                    (item_bytes(*stage.function, keeps_values) + slack_item_bytes));
  }
  return proof.assume(sharers(threads.local) * bytes <= granted);
}

} // namespace kweld::jit
