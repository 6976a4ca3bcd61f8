#include "jit/plan/private_memory.h"

#include "passes/analysis/barriers.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;

namespace {

/// A GPU sets this aside for every thread that it can hold: about 2 GiB on a large one.
constexpr std::int64_t max_gpu_item_bytes = 8192;
/// A map that joins a kernel with large arrays brings a few values of its own.
constexpr std::int64_t slack_item_bytes = 64;
constexpr std::int64_t small_group_items = 64;

/// On a CPU, the values that outlast a barrier are kept for each work-item too.
std::int64_t item_bytes(Function &function, bool in_cpu_groups) {
  std::int64_t bytes = private_array_bytes(function);
  if (in_cpu_groups)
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

std::int64_t private_array_bytes(const Function &function) {
  std::int64_t bytes = 0;
  for (const Instruction &instruction : instructions(function))
    if (const auto *array = dyn_cast<AllocaInst>(&instruction))
      if (const auto size = array->getAllocationSize(function.getDataLayout()))
        bytes += static_cast<std::int64_t>(alignTo(size->getFixedValue(), array->getAlign()));
  return bytes;
}

bool fit_private_memory(Function &kernel, Threads &threads, Group &group,
                        const Workspace &workspace) {
  const Device &device = workspace.job.device;
  const bool is_cpu = device.kind == DeviceKind::cpu;
  const bool in_cpu_groups = is_cpu && group.layout.needs_groups;
  const std::int64_t bytes = item_bytes(kernel, in_cpu_groups);
  const std::int64_t room = is_cpu ? max_cpu_group_private_bytes : max_gpu_item_bytes;
  if (bytes * (is_cpu ? static_cast<std::int64_t>(device.max_group_size) : 1) <= room)
    return true;
  if (is_cpu && !threads.local) {
    const std::uint64_t most = std::clamp<std::int64_t>(room / bytes, 1, small_group_items);
    use_groups_of(static_cast<std::int64_t>(bit_floor(most)), threads);
  }

  // What one of the launches needs alone must be there, or the program would fail without us.
  const auto sharers = [&](const std::optional<Box> &local) {
    return is_cpu && local ? passes::volume(*local) : Uniform(1);
  };
  Uniform granted = room;
  for (const std::uint32_t launch : group.launches) {
    const passes::Stage &stage = workspace.members[launch].stage;
    granted =
        greatest(granted, sharers(stage.geometry.local) *
                              (item_bytes(*stage.function, in_cpu_groups) + slack_item_bytes));
  }
  return group.assumptions.require(at_most(sharers(threads.local) * bytes, granted));
}

} // namespace kweld::jit
