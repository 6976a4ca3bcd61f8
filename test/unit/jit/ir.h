#pragma once

#include "test/unit/jit/support.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

namespace kweld::test::jit {

inline std::unique_ptr<llvm::Module> parse_ir(llvm::LLVMContext &context, const std::string &text) {
  llvm::SMDiagnostic error;
  auto module = llvm::parseAssemblyString("target triple = \"spir64\"\n" + text, error, context);
  INFO(error.getMessage().str());
  REQUIRE(module);
  return module;
}

} // namespace kweld::test::jit
