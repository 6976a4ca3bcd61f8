#pragma once

#include "jit/targets/target.h"

#include <clang/AST/Decl.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/PPCallbacks.h>

#include <map>
#include <set>

namespace kweld::jit {

/// Where the functions are named whose bodies have errors or doubts, and where those doubts are.
/// Every run over one unit that reads the same header numbers its places alike.
using FaultyBodies = std::set<clang::SourceLocation>;

/// What the preprocessor met: above all, a macro that the driver may predefine otherwise.
class MacroAudit {
public:
  MacroAudit(const Target &target, FaultyBodies skipped)
      : target_(target), skipped_(std::move(skipped)) {}

  /// It reports to this audit.
  std::unique_ptr<clang::PPCallbacks> watcher(const clang::SourceManager &sources);

  /// `value_matters` is false where the source only asks whether the macro is defined.
  void note(llvm::StringRef macro, bool value_matters, clang::SourceLocation place,
            const clang::SourceManager &sources);
  void note_doubt(const llvm::Twine &text, clang::SourceLocation place,
                  const clang::SourceManager &sources);

  /// Adds the function, and the doubts in its body, to `faulty` if they can reach nothing else.
  void confine(const clang::FunctionDecl &function, const clang::SourceManager &sources,
               FaultyBodies &faulty) const;

  static bool is_ours(clang::SourceLocation place, const clang::SourceManager &sources);

  /// The first, or else empty.
  [[nodiscard]] std::string doubt() const { return doubts_.empty() ? "" : doubts_.begin()->second; }

  bool forbids_contraction = false;
  /// Whether text that is no directive can change what later macros mean.
  bool has_hidden_state = false;

private:
  const Target &target_;
  FaultyBodies skipped_;
  std::map<clang::SourceLocation, std::string> doubts_;
};

} // namespace kweld::jit
