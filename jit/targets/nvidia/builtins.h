#pragma once

#include "passes/builtins.h"

#include <llvm/IR/IRBuilder.h>

namespace kweld::jit {

using passes::BuiltinName;
using passes::from_lanes;
using passes::lane_of;
using passes::lanes_of;

/// One call of a built-in function, and a builder that inserts before it.
struct BuiltinCall {
  BuiltinName builtin;
  llvm::CallInst &call;
  llvm::IRBuilder<> &builder;

  [[nodiscard]] llvm::Value *argument(unsigned i) const { return call.getArgOperand(i); }
  [[nodiscard]] llvm::Type *result_type() const { return call.getType(); }
};

/// Returns the call's result, or anything if it has none.
using Lowering = llvm::Value *(*)(const BuiltinCall &);

/// Each is null for a built-in that is not of its kind.
Lowering atomic_lowering(const BuiltinName &builtin);
Lowering conversion_lowering(const BuiltinName &builtin);

bool can_lower_for_ptx(const llvm::Function &declaration);

/// Replaces calls of built-ins by instructions, and by calls into library/ptx.cl.
void lower_builtins_for_ptx(llvm::Module &module);

/// library/ptx.cl, as bitcode that the build embeds.
std::string_view ptx_builtins();
/// library/own.cl, as text.
std::string_view ptx_own_source();
/// NVIDIA's math library. Empty if the build did not find it.
std::string_view libdevice();

} // namespace kweld::jit
