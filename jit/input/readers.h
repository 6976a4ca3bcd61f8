#pragma once

#include "jit/input/build_options.h"
#include "runtime/model/program.h"
#include "support/result.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace kweld::jit {

struct CompiledUnit {
  std::unique_ptr<llvm::Module> module;
  /// Why the driver may read the source otherwise. Empty if there is no such reason.
  std::string doubt;
  /// Whether it has `#pragma OPENCL FP_CONTRACT OFF` anywhere.
  bool forbids_contraction = false;
  /// The errors in the functions whose bodies were left out.
  std::string unread;
};

/// `tried` is as for `include_files`.
Result<CompiledUnit> compile_opencl_c(llvm::LLVMContext &context, const TranslationUnit &unit,
                                      const BuildOptions &options, const Target &target,
                                      std::vector<IncludedFile> *tried);

/// Lets a module for a device with 32-bit addresses pass as one for spir64. Its `size_t` stays as
/// narrow as it was. False if that would change the layout of one of its types.
bool widen_addresses(llvm::Module &module);

/// Validates the unit, sets its specialization constants and translates it.
Result<std::unique_ptr<llvm::Module>> read_spirv(llvm::LLVMContext &context,
                                                 const TranslationUnit &unit);

/// Of a unit, and of each file that it includes.
inline constexpr std::size_t max_program_bytes = std::size_t{16} << 20;

inline constexpr const char *header_folder = "/<built-in>/";
inline constexpr const char *base_header_path = "/<built-in>/opencl-c-base.h";
inline constexpr const char *whole_header_path = "/<built-in>/opencl-c.h";

/// The files that a unit can include. With `tried`, they are its headers and then the disk, and
/// each path tried on the disk is added to it. Without, they are its headers and its snapshot.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> include_files(const TranslationUnit &unit,
                                                              std::vector<IncludedFile> *tried);

/// Clang's own, which the build embeds.
std::string_view opencl_base_header();
std::string_view opencl_whole_header();

} // namespace kweld::jit
