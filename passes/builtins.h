#pragma once

#include "passes/builtin_table.h"
#include "passes/mangling.h"

#include <llvm/IR/IRBuilder.h>

namespace kweld::passes {

/// A name that is not mangled stays whole, and has no parameters. An indirect call has no name.
BuiltinName builtin_of(const llvm::CallBase &call);
/// "barrier" for `_Z7barrierj`.
inline llvm::StringRef builtin_name(const llvm::CallBase &call) { return builtin_of(call).name; }
/// Also of LLVM's intrinsics and kweld's symbols. A function of the program's own is `unknown`.
BuiltinEffects effects_of(const llvm::CallBase &call);
inline BuiltinKind builtin_kind(const llvm::CallBase &call) { return effects_of(call).kind; }

llvm::CallInst *call_builtin(llvm::IRBuilderBase &builder, llvm::StringRef mangled_name,
                             llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments);
/// The same, for one that touches no memory.
llvm::CallInst *call_pure_builtin(llvm::IRBuilderBase &builder, llvm::StringRef mangled_name,
                                  llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments);
/// Calls a work-item function, such as "get_global_id".
llvm::CallInst *call_id_query(llvm::IRBuilderBase &builder, llvm::StringRef name,
                              unsigned dimension);

/// For local and global memory.
void emit_barrier(llvm::IRBuilderBase &builder);

/// A scalar has one.
unsigned lanes_of(const llvm::Type *type);
/// A scalar is its own every lane.
llvm::Value *lane_of(llvm::IRBuilderBase &builder, llvm::Value *packed, unsigned lane);
llvm::Value *from_lanes(llvm::IRBuilderBase &builder, llvm::Type *type,
                        llvm::function_ref<llvm::Value *(unsigned)> make_lane);

/// Whether the instruction may let a work-item see another's stores.
bool synchronizes(const llvm::Instruction &instruction);

} // namespace kweld::passes
