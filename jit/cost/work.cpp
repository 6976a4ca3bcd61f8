#include "jit/cost/work.h"

#include "jit/cost/estimate.h"
#include "passes/analysis/index_analysis.h"
#include "passes/delegated_sums.h"
#include "passes/vocabulary.h"
#include "runtime/model/cost.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kweld::jit {

using namespace llvm;

namespace {

std::int64_t instruction_work(Instruction &instruction) {
  constexpr std::int64_t library_call = 20;
  constexpr std::int64_t division = 8;
  if (passes::symbol_of(&instruction) || isa<GetElementPtrInst, CastInst>(instruction))
    return 0;
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return call->getCalledFunction()->isIntrinsic() || passes::shape_of_sum(*call) ? 1
                                                                                   : library_call;
  if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv)
    return division;
  return isa<LoadInst>(instruction) ? 2 : 1;
}

/// `unknown_trips` is for a whole nest of loops whose bounds are not known.
Uniform time_of_an_item(const Stage &stage, std::int64_t unknown_trips, bool counts_memory,
                        Context &context) {
  return Sample::likely(*Proof::run([&](Proof &proof) -> tl::expected<Uniform, bool> {
    passes::IndexAnalysis indices(*stage.function, context.runner.analyses(), context.table,
                                  stage.geometry, proof);
    MapVector<const Loop *, Work> by_loop;
    DenseSet<std::tuple<const Loop *, std::uint32_t, unsigned>> moved;
    for (Instruction &instruction : instructions(*stage.function)) {
      const Loop *loop = indices.loops.getLoopFor(instruction.getParent());
      by_loop[loop].operations += static_cast<double>(instruction_work(instruction));
      for (const passes::Touch &touch : passes::touches_of(instruction))
        if (const auto *size = dyn_cast_or_null<ConstantInt>(touch.size);
            size && !touch.memories.empty() && counts_memory &&
            moved.insert({loop, touch.memories[0], touch.writes}).second)
          by_loop[loop].bytes += static_cast<double>(size->getZExtValue());
    }
    Uniform each = 0;
    for (const auto &[loop, work] : by_loop) {
      Uniform time = femtoseconds_in(seconds_of(work, context.profile));
      std::int64_t guess = unknown_trips;
      if (loop)
        for (const auto &[counter, range] : indices.scope_of(*loop->getHeader()).loops())
          time = time *
                 (Sample::likely(range.high <= 1 << 30) ? range.high + 1 : std::exchange(guess, 2));
      each = each + time;
    }
    return each;
  }));
}

} // namespace

std::int64_t operations_of(Function &function) {
  std::int64_t work = 0;
  for (Instruction &instruction : instructions(function))
    work += instruction_work(instruction);
  return work;
}

std::int64_t divisions_in(const Function &function) {
  return count_if(instructions(function), [](const Instruction &instruction) {
    return instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1));
  });
}

std::int64_t tests_in(const Function &function) {
  return count_if(instructions(function), [](const Instruction &instruction) {
    return isa<ICmpInst, MinMaxIntrinsic>(instruction) || instruction.isIntDivRem() ||
           instruction.getOpcode() == Instruction::And;
  });
}

bool has_loop(const Function &function) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> back_edges;
  FindFunctionBackedges(function, back_edges);
  return !back_edges.empty();
}

std::int64_t private_array_bytes(const Function &function) {
  std::int64_t bytes = 0;
  for (const Instruction &instruction : instructions(function))
    if (const auto *array = dyn_cast<AllocaInst>(&instruction))
      if (const auto size = array->getAllocationSize(function.getDataLayout()))
        bytes += static_cast<std::int64_t>(alignTo(size->getFixedValue(), array->getAlign()));
  return bytes;
}

std::optional<std::int64_t> loaded_bytes(Function &function) {
  SmallDenseMap<std::uint32_t, std::int64_t> widest;
  for (Instruction &instruction : instructions(function))
    for (const passes::Touch &touch : passes::touches_of(instruction)) {
      if (touch.atomic)
        return std::nullopt;
      if (const auto *size = dyn_cast_or_null<ConstantInt>(touch.size); size && touch.reads)
        for (const std::uint32_t memory : touch.memories)
          widest[memory] = std::max(widest[memory], size->getSExtValue());
    }
  std::int64_t bytes = 0;
  for (const auto &[memory, size] : widest)
    bytes += size;
  return bytes;
}

double items_of(const passes::Stage &stage) {
  return Sample::estimate(passes::volume(stage.geometry.extent));
}

Uniform occupied_items(const passes::Stage &stage, const Profile &profile) {
  return greatest(passes::volume(stage.geometry.extent), profile.resident_items / 16);
}

double executions(const passes::Access &access, const passes::Stage &stage, double unknown_trips) {
  double count = items_of(stage);
  for (const auto &[atom, range] : access.scope->narrowed())
    if (atom.kind == passes::Atom::Kind::counter)
      count *= range.high.is_defined() ? Sample::estimate(range.high) + 1 : unknown_trips;
  return count;
}

Uniform femtoseconds_of(const Stage &stage, Context &context) {
  // Only a GPU has a watchdog to fear. A kernel for a CPU that has few items works in its loops.
  const auto on_a_cpu = static_cast<std::int64_t>(std::max(4096 / (items_of(stage) + 1), 8.0));
  const std::int64_t unknown_trips = context.profile.runs_items_in_turn ? on_a_cpu : 64;
  return time_of_an_item(stage, unknown_trips, true, context) *
         occupied_items(stage, context.profile);
}

Uniform arithmetic_of_an_item(const Stage &stage, Context &context) {
  return time_of_an_item(stage, 1, false, context);
}

} // namespace kweld::jit
