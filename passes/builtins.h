#pragma once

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

/// The name without its mangling: "barrier" for `_Z7barrierj`. Empty for an indirect call.
llvm::StringRef builtin_name(const llvm::CallBase &call);
/// The mangled parameter types that follow the name.
llvm::StringRef builtin_signature(const llvm::CallBase &call);
BuiltinKind builtin_kind(const llvm::CallBase &call);

llvm::CallInst *call_builtin(llvm::IRBuilderBase &builder, llvm::StringRef mangled_name,
                             llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments);
/// Calls a work-item function, such as "get_global_id".
llvm::CallInst *call_id_query(llvm::IRBuilderBase &builder, llvm::StringRef name,
                              unsigned dimension);

/// Whether the instruction may let a work-item see another's stores.
bool synchronizes(const llvm::Instruction &instruction);

} // namespace kweld::passes
