#pragma once

#include "jit/legality/cluster.h"

namespace kweld::jit {

/// Some launches as one kernel in LLVM's IR.
struct ScheduledKernel {
  std::unique_ptr<llvm::Module> module;
  /// It has no code yet, and its formulas are still the context's.
  FusedKernel kernel;
  /// Which thread runs which items, as `SchedulePass` took it.
  std::vector<passes::Directive> threads;
  std::vector<ByteRange> worth_specializing;
};

/// Gives a function its directives, and the values of the constant formulas among their numbers.
void direct(llvm::Function &function, llvm::StringRef kind,
            llvm::ArrayRef<passes::Directive> directives, Context &context);

/// A module with the finished stage as its only kernel, and that kernel's arguments.
ScheduledKernel extract_kernel(llvm::Function &stage, const Launches &launches, const Graph &graph,
                               Context &context);

bool arguments_fit(const FusedKernel &kernel, const Device &device);

/// Builds the kernel for work-groups of this shape.
void require_group(ScheduledKernel &scheduled, const GroupShape &shape, Context &context);

/// From this many equal values on, a scalar is taken not to change from step to step.
inline constexpr std::size_t least_repeats = 3;

} // namespace kweld::jit
