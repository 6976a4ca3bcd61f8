#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace kweld::jit {

/// What a mangled name says of a built-in function.
struct BuiltinName {
  llvm::StringRef name;
  /// The first parameter's element type, or its pointee's, as mangled: c, h, s, t, i, j, l, m, f or
  /// d, and H for half.
  char type = 0;
  unsigned lanes = 1;

  [[nodiscard]] bool is_signed() const { return llvm::StringRef("csil").contains(type); }
};

/// Empty unless the name is mangled as a function at global scope.
std::optional<BuiltinName> demangle_builtin(llvm::StringRef mangled);

/// Whether OpenCL C or one of its common extensions has a function of this name.
bool is_builtin(llvm::StringRef name);

} // namespace kweld::jit
