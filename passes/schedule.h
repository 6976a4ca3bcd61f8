#pragma once

#include <llvm/IR/PassManager.h>

namespace kweld::passes {

/// Threads that run several items take them this far apart.
inline constexpr std::int64_t thread_block = 256;

/// Fills an empty stage with components, which are independent stages, and decides which hardware
/// thread runs which of their work-items. `!kweld.schedule` holds one or more of one of:
///   groups STAGE                 each thread is a work-item, in its own work-group
///   items STAGE START X Y Z      thread START + i runs item i, if it is inside the extents;
///                                each component ends before the next one's START
///   items ... COPIES WIDE        of X threads, the first WIDE run COPIES items each
///   chunks STAGE LENGTH X Y Z    each thread loops over LENGTH neighbouring items
struct SchedulePass : llvm::PassInfoMixin<SchedulePass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kweld::passes
