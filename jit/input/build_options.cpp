#include "jit/input/build_options.h"

#include "jit/ir/modules.h"

#include <llvm/ADT/StringSwitch.h>

namespace kweld::jit {
namespace {

/// Splits at blanks outside double quotes, and drops the quotes, as the drivers do.
std::vector<std::string> split_options(const std::string &text) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char letter : text) {
    if (letter == '"')
      quoted = !quoted;
    else if (quoted || (!llvm::isSpace(letter) && letter != '\0'))
      words.back() += letter;
    else if (!words.back().empty())
      words.emplace_back();
  }
  if (words.back().empty())
    words.pop_back();
  return words;
}

bool leaves_meaning_alone(llvm::StringRef option) {
  return llvm::is_contained({"-w", "-g", "-cl-kernel-arg-info", "-cl-strict-aliasing",
                             "-cl-uniform-work-group-size", "-cl-no-subgroup-ifp", "-cl-nv-verbose",
                             "-create-library", "-enable-link-options"},
                            option) ||
         option.starts_with("-cl-nv-maxrregcount=");
}

/// Intel's options that choose registers, addressing, or what a module exports.
bool tunes_for_intel(llvm::StringRef option) {
  return llvm::is_contained(
      {"-ze-opt-level=1", "-ze-opt-level=2", "-ze-opt-large-register-file",
       "-ze-intel-enable-auto-large-GRF-mode", "-ze-intel-128-GRF-per-thread",
       "-ze-intel-256-GRF-per-thread", "-ze-opt-greater-than-4GB-buffer-required",
       "-ze-opt-has-buffer-offset-arg", "-ze-take-global-address", "-ze-library-compilation",
       "-library-compilation", "-ftarget-compile-fast"},
      option);
}

bool permits_fast_math(llvm::StringRef option) {
  return llvm::is_contained({"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations",
                             "-cl-finite-math-only", "-cl-no-signed-zeros"},
                            option);
}

unsigned language_version_of(llvm::StringRef name) {
  return llvm::StringSwitch<unsigned>(name)
      .CaseLower("CL1.0", 100)
      .CaseLower("CL1.1", 110)
      .CaseLower("CL1.2", 120)
      .CaseLower("CL2.0", 200)
      .CaseLower("CL3.0", 300)
      .CaseLower("CL3.1", 310)
      .Default(0);
}

bool apply_option(llvm::StringRef option, const Dialect &dialect, BuildOptions &options) {
  if (llvm::is_contained(llvm::split(dialect.ignored_options, ' '), option) ||
      tunes_for_intel(option))
    return true;
  if (option == "-ze-opt-level=0")
    return apply_option("-cl-opt-disable", dialect, options);
  // Intel's compiler takes OpenCL's options under this prefix too.
  if (option.consume_front("-ze-"))
    return apply_option(("-cl-" + option).str(), dialect, options);
  if (option.starts_with("-D") || option.starts_with("-U") || option.starts_with("-I") ||
      option == "-cl-single-precision-constant") {
    options.clang_arguments.push_back(option.str());
  } else if (permits_fast_math(option)) {
    options.clang_arguments.push_back(option.str());
    options.relaxed_math = true;
  } else if (option == exact_division_option) {
    options.clang_arguments.push_back(option.str());
    options.exact_division = true;
  } else if (option == "-cl-denorms-are-zero" || option == "-cl-mad-enable") {
    options.relaxed_math |= dialect.compiles_source;
  } else if (option == "-cl-opt-disable") {
    options.unoptimized = dialect.compiles_source;
  } else if (option == "-Werror") {
    options.warnings_are_errors = !dialect.compiles_source;
  } else if (option.consume_front("-cl-std=") && language_version_of(option) != 0) {
    options.language_version = language_version_of(option);
  } else {
    return leaves_meaning_alone(option);
  }
  return true;
}

} // namespace

Result<BuildOptions> parse_build_options(const std::string &text, const Dialect &dialect) {
  BuildOptions options{.language_version = dialect.language_version};
  const std::vector<std::string> words = split_options(text);
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string option = words[i];
    if (option == "-D" || option == "-U" || option == "-I") {
      if (++i == words.size())
        return fail(ErrorKind::build_failed, "the build option " + option + " needs a value");
      option += words[i];
    }
    if (!apply_option(option, dialect, options) && options.unknown.empty())
      options.unknown = option;
  }
  return options;
}

} // namespace kweld::jit
