#include "jit/input/readers.h"

#include "jit/input/macro_audit.h"
#include "passes/delegated_sums.h"

#include <clang/Basic/DiagnosticLex.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>

namespace kweld::jit {
namespace {

constexpr const char *source_name = "<source>";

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
                 FaultyBodies &faulty)
      : EmitLLVMOnlyAction(&context), audit_(audit), definitions_(std::move(definitions)),
        faulty_(faulty) {}

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &clang,
                                                        llvm::StringRef file) override {
    clang.getFrontendOpts().SkipFunctionBodies = !faulty_.empty();
    std::vector<std::unique_ptr<clang::ASTConsumer>> both;
    both.push_back(EmitLLVMOnlyAction::CreateASTConsumer(clang, file));
    both.push_back(std::make_unique<BodySkipper>(faulty_));
    return std::make_unique<clang::MultiplexConsumer>(std::move(both));
  }

  bool BeginSourceFileAction(clang::CompilerInstance &clang) override {
    clang::Preprocessor &preprocessor = clang.getPreprocessor();
    preprocessor.setPredefines(preprocessor.getPredefines() + definitions_);
    preprocessor.addPPCallbacks(audit_.watcher(clang.getSourceManager()));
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
      if (function && function->doesThisDeclarationHaveABody() && function->getBody())
        audit_.confine(*function, sources, faulty_);
      if (!function || function->isImplicit() || !function->isThisDeclarationADefinition() ||
          !function->hasAttr<clang::OverloadableAttr>() ||
          MacroAudit::is_ours(function->getLocation(), sources))
        continue;
      clang::LookupResult found(sema, function->getNameInfo(), clang::Sema::LookupOrdinaryName);
      found.suppressDiagnostics();
      if (sema.LookupBuiltin(found))
        audit_.note_doubt("the program overloads the built-in " + function->getName(),
                          function->getLocation(), sources);
    }
  }

private:
  MacroAudit &audit_;
  std::string definitions_;
  FaultyBodies &faulty_;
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
  MacroAudit audit(target, faulty);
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
/// functions. Nor does one that tests a macro of the driver's.
Result<CompiledUnit> compile_opencl_c(llvm::LLVMContext &context, const TranslationUnit &unit,
                                      const BuildOptions &options, const Target &target,
                                      std::vector<IncludedFile> *tried) {
  FaultyBodies faulty;
  const auto run = [&](bool reads_whole_header) {
    return run_clang(context, unit, options, target, tried, reads_whole_header, faulty);
  };
  Result<CompiledUnit> first = run(false);
  if (first && faulty.empty())
    return first;
  faulty.clear();
  Result<CompiledUnit> again = run(true);
  if (!faulty.empty() && target.dialect.compiles_source) {
    again = run(true);
    if (again)
      again->unread = first ? first->doubt : first.error().message;
  }
  return again ? std::move(again) : std::move(first);
}

} // namespace kweld::jit
