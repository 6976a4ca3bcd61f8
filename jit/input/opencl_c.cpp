#include "jit/input/readers.h"

#include "passes/delegated_sums.h"

#include <clang/Basic/DiagnosticLex.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>

#include <cstring>
#include <set>

namespace kweld::jit {
namespace {

constexpr const char *source_name = "<source>";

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

/// `value_matters` is false where the source only asks whether the macro is defined.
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

/// What the preprocessor met: above all, a macro that the driver may predefine otherwise.
class MacroAudit {
public:
  explicit MacroAudit(const Target &target) : target_(target) {}

  void note(llvm::StringRef macro, bool value_matters, clang::SourceLocation place,
            const clang::SourceManager &sources) {
    if (!doubt_.empty() || !driver_may_differ_on(macro, value_matters, target_) ||
        is_ours(sources.getSpellingLoc(place), sources))
      return;
    note_doubt("the program depends on " + macro + ", which the driver may define otherwise", place,
               sources);
  }

  void note_doubt(const llvm::Twine &text, clang::SourceLocation place,
                  const clang::SourceManager &sources) {
    const clang::PresumedLoc line = sources.getPresumedLoc(place);
    doubt_ =
        (llvm::Twine(line.getFilename()) + ":" + llvm::Twine(line.getLine()) + ": " + text).str();
  }

  static bool is_ours(clang::SourceLocation place, const clang::SourceManager &sources) {
    return place.isInvalid() || sources.isWrittenInBuiltinFile(place) ||
           sources.getFilename(place).starts_with(header_folder);
  }

  [[nodiscard]] const std::string &doubt() const { return doubt_; }

  bool forbids_contraction = false;

private:
  const Target &target_;
  std::string doubt_;
};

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
  }
  void MacroExpands(Name name, Definition found, clang::SourceRange,
                    const clang::MacroArgs *) override {
    note(name, found, true);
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

/// Where the functions are named whose bodies have errors. Every run over one unit that reads the
/// same header numbers its places alike.
using FaultyBodies = std::set<clang::SourceLocation>;

class BodySkipper : public clang::ASTConsumer {
public:
  explicit BodySkipper(FaultyBodies skipped) : skipped_(std::move(skipped)) {}

  bool shouldSkipFunctionBody(clang::Decl *function) override {
    return skipped_.contains(function->getLocation());
  }

private:
  FaultyBodies skipped_;
};

/// Prints errors. An undefined name in `#if` has no callback, so it arrives here as a warning.
class BuildLog : public clang::TextDiagnosticPrinter {
public:
  BuildLog(llvm::raw_ostream &out, clang::CompilerInstance &clang, MacroAudit &audit,
           FaultyBodies &faulty)
      : TextDiagnosticPrinter(out, &clang.getDiagnosticOpts()), clang_(clang), audit_(audit),
        faulty_(faulty) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &found) override {
    if (found.getID() == clang::diag::warn_pp_undef_identifier)
      audit_.note(found.getArgIdentifier(0)->getName(), true, found.getLocation(),
                  found.getSourceManager());
    if (level != clang::DiagnosticsEngine::Note)
      in_error_ = level >= clang::DiagnosticsEngine::Error;
    if (level >= clang::DiagnosticsEngine::Error && clang_.hasSema())
      if (const clang::FunctionDecl *function = clang_.getSema().getCurFunctionDecl())
        faulty_.insert(function->getLocation());
    if (in_error_)
      TextDiagnosticPrinter::HandleDiagnostic(level, found);
  }

private:
  clang::CompilerInstance &clang_;
  MacroAudit &audit_;
  FaultyBodies &faulty_;
  bool in_error_ = false;
};

class AuditedCodeGen : public clang::EmitLLVMOnlyAction {
public:
  AuditedCodeGen(llvm::LLVMContext &context, MacroAudit &audit, std::string definitions,
                 FaultyBodies skipped)
      : EmitLLVMOnlyAction(&context), audit_(audit), definitions_(std::move(definitions)),
        skipped_(std::move(skipped)) {}

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &clang,
                                                        llvm::StringRef file) override {
    clang.getFrontendOpts().SkipFunctionBodies = !skipped_.empty();
    std::vector<std::unique_ptr<clang::ASTConsumer>> both;
    both.push_back(EmitLLVMOnlyAction::CreateASTConsumer(clang, file));
    both.push_back(std::make_unique<BodySkipper>(skipped_));
    return std::make_unique<clang::MultiplexConsumer>(std::move(both));
  }

  bool BeginSourceFileAction(clang::CompilerInstance &clang) override {
    clang::Preprocessor &preprocessor = clang.getPreprocessor();
    preprocessor.setPredefines(preprocessor.getPredefines() + definitions_);
    preprocessor.addPPCallbacks(std::make_unique<MacroWatcher>(audit_, clang.getSourceManager()));
    clang.getDiagnostics().setSeverity(clang::diag::warn_pp_undef_identifier,
                                       clang::diag::Severity::Remark, {});
    return EmitLLVMOnlyAction::BeginSourceFileAction(clang);
  }

  /// Clang declares a built-in only where its name is not taken, so a program's own overload hides
  /// it. A driver that reads a header has both.
  void ExecuteAction() override {
    EmitLLVMOnlyAction::ExecuteAction();
    clang::Sema &sema = getCompilerInstance().getSema();
    const clang::SourceManager &sources = sema.getSourceManager();
    for (const clang::Decl *each : sema.getASTContext().getTranslationUnitDecl()->decls()) {
      const auto *function = llvm::dyn_cast<clang::FunctionDecl>(each);
      if (!function || function->isImplicit() || !function->isThisDeclarationADefinition() ||
          !function->hasAttr<clang::OverloadableAttr>() ||
          MacroAudit::is_ours(function->getLocation(), sources))
        continue;
      clang::LookupResult found(sema, function->getNameInfo(), clang::Sema::LookupOrdinaryName);
      found.suppressDiagnostics();
      if (sema.LookupBuiltin(found))
        return audit_.note_doubt("the program overloads the built-in " + function->getName(),
                                 function->getLocation(), sources);
    }
  }

private:
  MacroAudit &audit_;
  std::string definitions_;
  FaultyBodies skipped_;
};

/// Clang 19 has no OpenCL C 3.1. That is 3.0 with some extensions made part of it, which the device
/// lists as before.
constexpr unsigned newest_clang_version = 300;

std::string version_definitions(unsigned language_version, const Device &device) {
  std::string text;
  if (std::max(language_version, device.opencl_version) >= 310)
    text += "#define CL_VERSION_3_1 310\n";
  if (language_version > newest_clang_version)
    text += "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ " +
            std::to_string(language_version) + "\n";
  return text;
}

void add_device_arguments(const Device &device, unsigned language_version,
                          std::vector<std::string> &arguments) {
  std::string enabled = "-cl-ext=-all";
  const auto enable = [&](llvm::StringRef name) {
    enabled += ",+" + name.str();
    arguments.push_back("-D" + name.str() + "=1");
  };
  const bool has_features = language_version >= 300;
  for (const llvm::StringRef name : llvm::split(device.extensions, ' '))
    if (name.starts_with("cl_") || (has_features && name.starts_with("__opencl_c_")))
      enable(name);
  // Clang wants both of each pair, and a device may list only the extension.
  if (has_features && has_extension(device, "cl_khr_fp64"))
    enable("__opencl_c_fp64");
  if (has_features && has_extension(device, "cl_khr_3d_image_writes")) {
    enable("__opencl_c_3d_image_writes");
    enable("__opencl_c_images");
  }
  arguments.push_back(enabled);
  arguments.push_back("-D__OPENCL_VERSION__=" + std::to_string(device.opencl_version));
}

std::vector<std::string> clang_arguments(const BuildOptions &options, const Device &device,
                                         bool reads_whole_header) {
  const unsigned version = std::min(options.language_version, newest_clang_version);
  std::vector<std::string> arguments{
      device.address_bits == 32 ? "-triple=spir-unknown-unknown" : "-triple=spir64-unknown-unknown",
      "-xcl",
      "-cl-std=CL" + std::to_string(version / 100) + "." + std::to_string(version / 10 % 10),
      // Code that is meant to be optimized, but later.
      "-O2", "-disable-llvm-passes", "-disable-llvm-verifier", "-relaxed-aliasing",
      "-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=.", "-cl-kernel-arg-info",
      "-nostdsysteminc", "-nobuiltininc", "-ferror-limit", reads_whole_header ? "0" : "20",
      // For these, the header would announce extensions that the device may lack.
      "-U__SPIR__", "-U__SPIRV__", "-include",
      reads_whole_header ? whole_header_path : base_header_path, "-I."};
  if (!reads_whole_header)
    arguments.emplace_back("-fdeclare-opencl-builtins");
  if (options.warnings_are_errors)
    arguments.emplace_back("-Werror");
  add_device_arguments(device, version, arguments);
  llvm::append_range(arguments, options.clang_arguments);
  return arguments;
}

/// Skips the `faulty` bodies, and adds to them.
Result<CompiledUnit> run_clang(llvm::LLVMContext &context, const TranslationUnit &unit,
                               const BuildOptions &options, const Target &target,
                               std::vector<IncludedFile> *tried, bool reads_whole_header,
                               FaultyBodies &faulty) {
  if (tried)
    tried->clear();
  const Device &device = target.device;
  std::vector<std::string> arguments = clang_arguments(options, device, reads_whole_header);
  const bool delegates = target.arithmetic().delegates;
  if (delegates)
    arguments.emplace_back("-ffp-contract=fast-honor-pragmas");
  std::vector<const char *> words;
  words.reserve(arguments.size());
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());

  std::string messages;
  llvm::raw_string_ostream out(messages);
  MacroAudit audit(target);
  const auto source = llvm::MemoryBuffer::getMemBuffer(unit.code, source_name);
  clang::CompilerInstance clang;
  clang::DiagnosticsEngine quiet(new clang::DiagnosticIDs, new clang::DiagnosticOptions,
                                 new clang::IgnoringDiagConsumer);
  if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), words, quiet))
    return fail(ErrorKind::build_failed, "invalid build options: " + unit.options);
  clang.getFrontendOpts().Inputs = {{source->getMemBufferRef(), clang::Language::OpenCL}};
  clang.createDiagnostics(new BuildLog(out, clang, audit, faulty));
  clang.setVerboseOutputStream(llvm::nulls());
  clang.createFileManager(include_files(unit, tried));

  AuditedCodeGen action(
      context, audit, version_definitions(options.language_version, device) + target.definitions(),
      faulty);
  const bool compiled = clang.ExecuteAction(action);
  CompiledUnit result{action.takeModule(), audit.doubt(), audit.forbids_contraction};
  if (compiled && result.module) {
    for (llvm::Function &function : *result.module)
      if (delegates && !function.isDeclaration())
        passes::delegate_sums(function);
    return result;
  }
  messages = llvm::StringRef(messages).rtrim().str();
  if (!result.doubt.empty())
    return fail(ErrorKind::unsupported, result.doubt + "\n" + messages);
  return fail(ErrorKind::build_failed, messages);
}

} // namespace

/// Clang's table of built-ins lacks vendors' extensions. Its header has them, but is slow to read.
/// A body that is wrong even then may be right for the driver, and means nothing to other
/// functions.
Result<CompiledUnit> compile_opencl_c(llvm::LLVMContext &context, const TranslationUnit &unit,
                                      const BuildOptions &options, const Target &target,
                                      std::vector<IncludedFile> *tried) {
  FaultyBodies faulty;
  const auto run = [&](bool reads_whole_header) {
    return run_clang(context, unit, options, target, tried, reads_whole_header, faulty);
  };
  Result<CompiledUnit> first = run(false);
  if (first)
    return first;
  faulty.clear();
  Result<CompiledUnit> again = run(true);
  if (!again && !faulty.empty() && target.dialect.compiles_source) {
    again = run(true);
    if (again)
      again->unread = first.error().message;
  }
  return again ? std::move(again) : std::move(first);
}

} // namespace kweld::jit
