#pragma once

#include "runtime/model/device.h"
#include "runtime/model/program.h"
#include "support/result.h"

#include <llvm/IR/Module.h>

namespace kweld::jit {

/// A module flag that lets the driver contract whatever it likes.
inline constexpr const char *relaxed_math_flag = "kweld.relaxed-math";

/// An attribute of a kernel's pointer parameter: what goes through it is not worth caching.
inline constexpr const char *streamed_attribute = "kweld-streamed";

/// The passes that finish the pinning of a kernel's arithmetic, whether or not it is fused.
inline constexpr std::string_view unroll_and_contract =
    "early-cse,simplifycfg,loop(loop-rotate),simplifycfg,kweld-expose-products,"
    "loop(loop-unroll-full),sroa,instsimplify,simplifycfg,kweld-contract-products";

/// Compiles an optimized spir64 module, whose arithmetic is pinned, and leaves it unusable. What
/// the device lacks is `unsupported`; code that kweld should have been able to write is `damaged`.
Result<DeviceCode> emit(llvm::Module &module, const Device &device);

/// Whether `emit` can resolve a call to this declaration.
bool provides(const llvm::Function &declaration, const Device &device);

/// Compiles a whole program, unfused, with the arithmetic that its kernels have when fused.
Result<DeviceCode> translate(const Program &program, const Device &device);

} // namespace kweld::jit
