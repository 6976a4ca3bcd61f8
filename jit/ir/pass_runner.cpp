#include "jit/ir/pass_runner.h"

#include "passes/passes.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>

#include <map>

namespace kweld::jit {

struct PassRunner::Managers {
  Managers(llvm::TargetMachine *machine, const llvm::PipelineTuningOptions &tuning)
      : builder(machine, tuning) {}

  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  std::map<std::string_view, llvm::FunctionPassManager> parsed;
};

PassRunner::PassRunner(llvm::TargetMachine *machine) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = false;
  managers_ = std::make_unique<Managers>(machine, tuning);
  auto &[builder, loops, functions, call_graph, modules, parsed] = *managers_;
  passes::register_passes(builder);
  // A device has no C library, so LLVM must neither fold calls to one nor make them.
  llvm::TargetLibraryInfoImpl no_library(llvm::Triple("spir64"));
  no_library.disableAllFunctions();
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis(no_library); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
}

PassRunner::~PassRunner() = default;

void PassRunner::run(std::string_view pipeline, llvm::Function &function) {
  const auto [entry, is_new] = managers_->parsed.try_emplace(pipeline);
  if (is_new)
    llvm::cantFail(managers_->builder.parsePassPipeline(entry->second, pipeline));
  // The planner edits stages between pipelines.
  managers_->functions.invalidate(function, llvm::PreservedAnalyses::none());
  entry->second.run(function, managers_->functions);
}

void PassRunner::run(std::string_view pipeline, llvm::Module &module) {
  llvm::ModulePassManager manager;
  llvm::cantFail(managers_->builder.parsePassPipeline(manager, pipeline));
  manager.run(module, managers_->modules);
  // The module is about to be linked or compiled, and no result may outlive it.
  managers_->loops.clear();
  managers_->functions.clear();
  managers_->modules.clear();
}

llvm::FunctionAnalysisManager &PassRunner::analyses() { return managers_->functions; }

} // namespace kweld::jit
