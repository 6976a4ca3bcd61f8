#include "passes/passes.h"

#include <llvm/Passes/PassPlugin.h>

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "kweld", "1", kweld::passes::register_passes};
}
