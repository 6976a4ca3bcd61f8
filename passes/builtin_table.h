#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kweld::passes {

/// What an OpenCL built-in function means for fusion.
enum class BuiltinKind : std::uint8_t {
  pure,       ///< Touches no memory but through its pointer arguments.
  atomic,     ///< Updates the memory that its first argument points to.
  fence,      ///< Orders one work-item's accesses.
  collective, ///< Involves the whole work-group or sub-group.
  printing,
  unmodelled, ///< Drivers have it, but no proof here knows its effects.
  unknown,
};

struct BuiltinEffects {
  BuiltinKind kind = BuiltinKind::unknown;
  /// It does not write through its pointers.
  bool only_reads = false;
  /// Its result depends on the launch's range, or on its work-groups too.
  bool asks_range = false;
  bool asks_groups = false;
};

/// By the function's exact name.
BuiltinEffects effects_of(llvm::StringRef name);

/// Visits each name of a list with spaces between, in which `a{b,c}` stands for `ab` and `ac`.
void for_each_name(llvm::StringRef patterns, llvm::function_ref<void(const std::string &)> visit);

} // namespace kweld::passes
