#pragma once

#include "passes/mangling.h"

#include <llvm/IR/IRBuilder.h>

#include <cstdint>

namespace kweld::passes {

/// What an OpenCL built-in function means for fusion.
enum class BuiltinKind : std::uint8_t {
  pure,       ///< Touches no memory but through its pointer arguments.
  atomic,     ///< Updates the memory that its first argument points to.
  fence,      ///< Orders one work-item's accesses.
  collective, ///< Involves the whole work-group or sub-group.
  printing,
  unmodelled, ///< Images, pipes and device-side enqueue.
};

/// A name that is not mangled stays whole, and has no parameters. An indirect call has no name.
BuiltinName builtin_of(const llvm::CallBase &call);
/// "barrier" for `_Z7barrierj`.
inline llvm::StringRef builtin_name(const llvm::CallBase &call) { return builtin_of(call).name; }
BuiltinKind builtin_kind(const llvm::CallBase &call);

llvm::CallInst *call_builtin(llvm::IRBuilderBase &builder, llvm::StringRef mangled_name,
                             llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments);
/// The same, for one that touches no memory.
llvm::CallInst *call_pure_builtin(llvm::IRBuilderBase &builder, llvm::StringRef mangled_name,
                                  llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments);
/// Calls a work-item function, such as "get_global_id".
llvm::CallInst *call_id_query(llvm::IRBuilderBase &builder, llvm::StringRef name,
                              unsigned dimension);

/// A scalar has one.
unsigned lanes_of(const llvm::Type *type);

/// Whether the instruction may let a work-item see another's stores.
bool synchronizes(const llvm::Instruction &instruction);

} // namespace kweld::passes
