#include "jit/input/macro_audit.h"

#include "jit/input/readers.h"

#include <clang/AST/Stmt.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/MacroInfo.h>

#include <cstring>

namespace kweld::jit {
namespace {

/// How the macros start that drivers define in their own ways.
constexpr llvm::StringLiteral any_driver_macros =
    "FP_FAST_FMA __SPIR __spir __DATE__ __TIME __GNUC __VERSION__ __OPTIMIZE __NO_INLINE__ __ELF__ "
    "__linux __gnu_linux __unix __PIC__ __pic__ __SIZEOF_INT128__ __SIZEOF_FLOAT128__ __FLT16_ "
    "__has_builtin __has_feature __has_extension __is_target_ CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE";
constexpr llvm::StringLiteral version_macros =
    "__clang_major __clang_minor __clang_patch __clang_ver";
constexpr llvm::StringLiteral processor_macros =
    "__CPU__ __tune_ __code_model_ __FLOAT128__ __GCC_ __CLANG_ATOMIC_ __BIGGEST_ALIGNMENT__ "
    "__BITINT_MAXWIDTH__ __WINT_";
constexpr llvm::StringLiteral x86_macros =
    "__x86 __amd64 __i386 __SSE __SSSE __AVX __FMA __F16C __MMX __BMI __POPCNT __CRC32__ __LZCNT__ "
    "__MOVBE__ __PCLMUL__ __RDRND__ __FXSR__ __XSAVE __corei7 __znver __SEG_ __seg_";
constexpr llvm::StringLiteral other_processors_macros =
    "__aarch64 __arm __ARM __riscv __powerpc __ppc __PPC __ALTIVEC";
#if defined(__x86_64__)
constexpr bool host_is_x86 = true;
#else
constexpr bool host_is_x86 = false;
#endif

bool driver_may_differ_on(llvm::StringRef macro, bool value_matters, const Target &target) {
  const auto is_among = [&](llvm::StringRef prefixes) {
    return llvm::any_of(llvm::split(prefixes, ' '),
                        [&](llvm::StringRef prefix) { return macro.starts_with(prefix); });
  };
  const DeviceKind kind = target.device.kind;
  // A CPU device is the host's own processor.
  const auto may_be_of_family = [&](bool is_hosts) {
    return kind == DeviceKind::other || (kind == DeviceKind::cpu && is_hosts);
  };
  if (macro.starts_with("__i386") && target.device.address_bits == 64)
    return false;
  return target.dialect.compiles_source && !has_extension(target.device, macro) &&
         (is_among(any_driver_macros) || is_among(target.dialect.own_macros) ||
          (value_matters && is_among(version_macros)) ||
          (kind != DeviceKind::gpu && is_among(processor_macros)) ||
          (may_be_of_family(host_is_x86) && is_among(x86_macros)) ||
          (may_be_of_family(!host_is_x86) && is_among(other_processors_macros)));
}

/// Whether a body has only whole conditionals and hints for loops, and no branch of one ends it.
bool keeps_directives_to_itself(llvm::StringRef body) {
  if (body.empty() || body.contains("%:") || body.contains("%>") || body.contains("??"))
    return false;
  int braces = 0;
  for (const char each : body.drop_back()) {
    braces += each == '{' ? 1 : each == '}' ? -1 : 0;
    if (braces < 1)
      return false;
  }
  int depth = 0;
  for (llvm::StringRef line = body; !(line = line.split('#').second.ltrim()).empty();) {
    depth += line.starts_with("if") ? 1 : line.starts_with("endif") ? -1 : 0;
    if (depth < 0 || !(line.starts_with("if") || line.starts_with("el") ||
                       line.starts_with("endif") || line.starts_with("pragma unroll")))
      return false;
  }
  return depth == 0;
}

class MacroWatcher : public clang::PPCallbacks {
public:
  using Place = clang::SourceLocation;
  using Name = const clang::Token &;
  using Definition = const clang::MacroDefinition &;

  MacroWatcher(MacroAudit &audit, const clang::SourceManager &sources)
      : audit_(audit), sources_(sources) {}

  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;
  void Ifdef(Place, Name name, Definition found) override { note(name, found, false); }
  void Ifndef(Place, Name name, Definition found) override { note(name, found, false); }
  void Elifdef(Place, Name name, Definition found) override { note(name, found, false); }
  void Elifndef(Place, Name name, Definition found) override { note(name, found, false); }
  void Defined(Name name, Definition found, clang::SourceRange) override {
    note(name, found, false);
  }
  void PragmaDirective(Place place, clang::PragmaIntroducerKind) override {
    const char *start = sources_.getCharacterData(place);
    const llvm::StringRef line(start, std::strcspn(start, "\n"));
    audit_.forbids_contraction |= line.contains("FP_CONTRACT") && line.contains("OFF");
    audit_.has_hidden_state |= line.contains("push_macro") && !MacroAudit::is_ours(place, sources_);
  }
  void MacroExpands(Name name, Definition found, clang::SourceRange,
                    const clang::MacroArgs *) override {
    note(name, found, true);
    audit_.has_hidden_state |= name.getIdentifierInfo()->getName() == "__COUNTER__";
  }

private:
  void note(Name name, Definition found, bool value_matters) {
    const clang::MacroInfo *macro = found.getMacroInfo();
    if (!macro || MacroAudit::is_ours(macro->getDefinitionLoc(), sources_))
      audit_.note(name.getIdentifierInfo()->getName(), value_matters, name.getLocation(), sources_);
  }

  MacroAudit &audit_;
  const clang::SourceManager &sources_;
};

} // namespace

std::unique_ptr<clang::PPCallbacks> MacroAudit::watcher(const clang::SourceManager &sources) {
  return std::make_unique<MacroWatcher>(*this, sources);
}

void MacroAudit::note(llvm::StringRef macro, bool value_matters, clang::SourceLocation place,
                      const clang::SourceManager &sources) {
  if (driver_may_differ_on(macro, value_matters, target_) &&
      !is_ours(sources.getSpellingLoc(place), sources))
    note_doubt("the program depends on " + macro + ", which the driver may define otherwise",
               sources.getExpansionLoc(place), sources);
}

void MacroAudit::note_doubt(const llvm::Twine &text, clang::SourceLocation place,
                            const clang::SourceManager &sources) {
  const clang::PresumedLoc line = sources.getPresumedLoc(place);
  if (!skipped_.contains(place))
    doubts_.try_emplace(
        place,
        (llvm::Twine(line.getFilename()) + ":" + llvm::Twine(line.getLine()) + ": " + text).str());
}

void MacroAudit::confine(const clang::FunctionDecl &function, const clang::SourceManager &sources,
                         FaultyBodies &faulty) const {
  const clang::CharSourceRange body =
      sources.getExpansionRange(function.getBody()->getSourceRange());
  for (const auto &[place, text] : doubts_)
    if (!has_hidden_state && sources.isPointWithin(place, body.getBegin(), body.getEnd()) &&
        keeps_directives_to_itself(
            clang::Lexer::getSourceText(body, sources, function.getLangOpts())))
      faulty.insert({function.getLocation(), place});
}

bool MacroAudit::is_ours(clang::SourceLocation place, const clang::SourceManager &sources) {
  return place.isInvalid() || sources.isWrittenInBuiltinFile(place) ||
         sources.getFilename(place).starts_with(header_folder);
}

} // namespace kweld::jit
