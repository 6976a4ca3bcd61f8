#include "jit/plan/cost.h"

#include "passes/vocabulary.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;

namespace {

/// What fusing saves, in operations.
struct Savings {
  /// Storing an element and loading it again.
  double element;
  double launch;
};

Savings savings_on(const Device &device) {
  return device.kind == DeviceKind::cpu ? Savings{32, 1 << 15} : Savings{96, 1 << 22};
}

std::int64_t instruction_work(Instruction &instruction) {
  constexpr std::int64_t library_call = 20;
  constexpr std::int64_t division = 8;
  if (passes::symbol_of(&instruction) || isa<GetElementPtrInst, CastInst>(instruction))
    return 0;
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return call->getCalledFunction()->isIntrinsic() ? 1 : library_call;
  if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv)
    return division;
  return isa<LoadInst>(instruction) ? 2 : 1;
}

} // namespace

double executions(const passes::Access &access, const Member &member, double unknown_trips) {
  double count = static_cast<double>(passes::volume(member.stage.geometry.extent).sample());
  for (const auto &[atom, range] : access.scope->narrowed())
    if (atom.kind == passes::Atom::Kind::counter)
      count *=
          range.high.is_defined() ? static_cast<double>(range.high.sample()) + 1 : unknown_trips;
  return count;
}

std::int64_t work_of(Function &function) {
  std::int64_t work = 0;
  for (Instruction &instruction : instructions(function))
    work += instruction_work(instruction);
  return work;
}

bool has_loop(const Function &function) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> back_edges;
  FindFunctionBackedges(function, back_edges);
  return !back_edges.empty();
}

bool recomputing_pays(const Member &producer, const Member &consumer, std::uint32_t memory,
                      const Device &device) {
  if (has_loop(*producer.stage.function))
    return false;
  // A copy has no address, store or return of its own, and takes the place of a load.
  constexpr std::int64_t spared = 5;
  const auto work =
      static_cast<double>(std::max<std::int64_t>(work_of(*producer.stage.function) - spared, 1));
  const auto elements =
      static_cast<double>(passes::volume(producer.stage.geometry.extent).sample());
  double reads = 0;
  double copies = 0;
  for (const passes::Access &access : consumer.stage.accesses)
    if (access.memory == memory) {
      reads += executions(access, consumer, 1e6);
      ++copies;
    }
  const Savings savings = savings_on(device);
  return copies * producer.stage.function->getInstructionCount() < max_group_instructions / 4.0 &&
         (reads - elements) * work <= elements * savings.element + savings.launch;
}

bool suits_as_host(const Member &host, const Member &map) {
  return host.needs_groups || has_loop(*host.stage.function) ||
         host.stage.accesses.size() > 2 * map.stage.accesses.size();
}

bool one_dwarfs_the_rest(const Members &members, const Device &device) {
  constexpr double dwarfing_ratio = 256;
  double total = 0;
  double longest = 0;
  for (const Member *member : members) {
    double accesses = 0;
    for (const passes::Access &access : member->stage.accesses)
      accesses += executions(access, *member, 1);
    total += accesses;
    if (accesses > longest && member->has_barrier)
      longest = accesses;
  }
  const auto launches = static_cast<double>(members.size() - 1);
  return launches > 0 &&
         longest > dwarfing_ratio * (total - longest + launches * savings_on(device).launch);
}

std::optional<std::string> exceeded_limit(const Members &members, const Workspace &workspace,
                                          Assumptions &assumptions) {
  const Device &device = workspace.job.device;
  std::size_t instructions = 0;
  Uniform local_bytes = 0;
  BitVector memories;
  for (const Member *member : members) {
    instructions += member->instructions;
    local_bytes = local_bytes + member->local_bytes;
    memories |= member->reads;
    memories |= member->writes;
  }
  const std::size_t lasting = count_if(memories.set_bits(), [&](unsigned memory) {
    return !workspace.request.memories[memory].dead &&
           workspace.promotions[memory] == Promotion::none;
  });
  if (members.size() > max_group_launches)
    return "more than " + std::to_string(max_group_launches) + " launches";
  if (instructions > max_group_instructions)
    return "code size";
  if (lasting > max_kernel_parameters || lasting * sizeof(void *) > device.max_parameter_bytes)
    return "arguments";
  if (!assumptions.require(
          at_most(local_bytes, static_cast<std::int64_t>(device.local_memory_bytes))))
    return "local memory";
  return std::nullopt;
}

} // namespace kweld::jit
