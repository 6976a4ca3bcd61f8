#pragma once

#include "runtime/model/program.h"

#include <llvm/Support/VirtualFileSystem.h>

namespace kweld::jit {

/// Of a unit, and of each file that it includes.
inline constexpr std::size_t max_program_bytes = std::size_t{16} << 20;

inline constexpr const char *base_header_path = "/<built-in>/opencl-c-base.h";

/// The files that a unit can include. With `tried`, they are its headers and then the disk, and
/// each path tried on the disk is added to it. Without, they are its headers and its snapshot.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> include_files(const TranslationUnit &unit,
                                                              std::vector<IncludedFile> *tried);

} // namespace kweld::jit
