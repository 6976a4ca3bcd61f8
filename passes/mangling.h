#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace kweld::passes {

/// What a mangled name says of a built-in function.
struct BuiltinName {
  llvm::StringRef name;
  /// All the parameters' types, as mangled.
  llvm::StringRef parameters;
  /// The first parameter's element type, or its pointee's, as mangled: c, h, s, t, i, j, l, m, f or
  /// d, and H for half.
  char type = 0;
  unsigned lanes = 1;

  [[nodiscard]] bool is_signed() const { return llvm::StringRef("csil").contains(type); }
};

/// Empty unless the name is mangled as a function at global scope.
std::optional<BuiltinName> demangle_builtin(llvm::StringRef mangled);

std::string mangle_builtin(llvm::StringRef name, llvm::StringRef parameters);

} // namespace kweld::passes
