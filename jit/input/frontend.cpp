#include "jit/input/frontend.h"

#include "jit/input/readers.h"
#include "jit/ir/modules.h"
#include "jit/ir/signature.h"
#include "jit/ir/spirv_binary.h"
#include "passes/arithmetic.h"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit {
namespace {

constexpr const char *too_large_prefix = "the program is too large: ";

/// Clang's layout for spir64, and the native widths, so that LLVM makes fewer odd ones.
constexpr const char *spir_layout =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-"
    "v512:512-v1024:1024-n8:16:32:64-G1";

struct ReadProgram {
  LoadedProgram loaded;
  /// Why the driver may build something else than `loaded`.
  std::string doubt;
};

Result<> check_limit(std::size_t amount, std::size_t limit, const char *unit) {
  if (amount <= limit)
    return {};
  return fail(ErrorKind::unsupported, too_large_prefix + std::to_string(amount) + " " + unit +
                                          ", where the limit is " + std::to_string(limit));
}

bool has_fast_math(llvm::Module &module) {
  return llvm::any_of(module, [](const llvm::Function &function) {
    return llvm::any_of(llvm::instructions(function), passes::has_fast_math_flags);
  });
}

/// Removes what differs between front ends, and what would stand in an optimizer's way.
void normalize_unit(llvm::Module &module) {
  module.setTargetTriple("spir64-unknown-unknown");
  module.setDataLayout(spir_layout);
  for (llvm::NamedMDNode &node : llvm::make_early_inc_range(module.named_metadata()))
    if (node.getName() != "llvm.dbg.cu" && node.getName() != "llvm.module.flags")
      node.eraseFromParent();
  llvm::AttributeMask hindrances;
  hindrances.addAttribute(llvm::Attribute::OptimizeNone).addAttribute(llvm::Attribute::NoInline);
  for (llvm::Function &function : module) {
    function.removeFnAttrs(hindrances);
    // A strict program may come to share a built-in's declaration with this one.
    function.removeRetAttr(llvm::Attribute::NoFPClass);
    for (llvm::Argument &parameter : function.args())
      parameter.removeAttr(llvm::Attribute::NoFPClass);
    // A C99 inline function has no other definition to fall back on.
    if (function.hasAvailableExternallyLinkage())
      function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    for (llvm::User *user : function.users())
      if (auto *call = llvm::dyn_cast<llvm::CallBase>(user))
        call->removeFnAttrs(hindrances);
  }
}

Result<> add_unit(llvm::LLVMContext &context, const TranslationUnit &unit,
                  const std::string &link_options, const Target &target,
                  std::vector<IncludedFile> *tried, ReadProgram &program) {
  KWELD_TRY(check_limit(unit.code.size(), max_program_bytes, "bytes"));
  // A driver that takes no source never sees the options of one, but does heed those of SPIR-V.
  Dialect dialect = target.dialect;
  dialect.compiles_source |= unit.language == Language::spirv;
  KWELD_ASSIGN(const BuildOptions options,
               parse_build_options(unit.options + " " + link_options, dialect));
  CompiledUnit compiled;
  if (unit.language == Language::spirv) {
    KWELD_ASSIGN(compiled.module, read_spirv(context, unit));
    if (!target.dialect.compiles_source)
      llvm::append_range(program.loaded.contractible, contractible_kernels(unit.code));
  } else {
    KWELD_ASSIGN(compiled, compile_opencl_c(context, unit, options, target, tried));
    if (target.device.address_bits == 32 && !widen_addresses(*compiled.module))
      compiled.doubt = "the program keeps pointers in a struct or an array, on a 32-bit device";
  }
  if (!options.unknown.empty())
    compiled.doubt = "the build option " + options.unknown + " is not known";
  if (program.doubt.empty())
    program.doubt = compiled.doubt;

  llvm::Module &module = *compiled.module;
  program.loaded.relaxed_math |= options.relaxed_math || has_fast_math(module);
  program.loaded.unoptimized |= options.unoptimized;
  program.loaded.unread += compiled.unread;
  normalize_unit(module);
  if (unit.language == Language::opencl_c)
    target.allow_contraction(module, !compiled.forbids_contraction);
  if (options.exact_division)
    set_exact_division(module, true);
  if (program.loaded.module)
    return link_into(*program.loaded.module, std::move(compiled.module), false);
  program.loaded.module = std::move(compiled.module);
  return {};
}

Result<ReadProgram> read_program(llvm::LLVMContext &context, const Program &program,
                                 const Target &target,
                                 std::vector<std::vector<IncludedFile>> *tried) {
  if (program.units.empty())
    return fail(ErrorKind::build_failed, "the program is empty");
  ReadProgram read;
  for (const TranslationUnit &unit : program.units)
    KWELD_TRY(add_unit(context, unit, program.link_options, target,
                       tried ? &tried->emplace_back() : nullptr, read));
  return read;
}

} // namespace

Result<LoadedProgram> load_program(llvm::LLVMContext &context, const Program &program,
                                   const Target &target) {
  KWELD_ASSIGN(ReadProgram read, read_program(context, program, target, nullptr));
  if (!read.doubt.empty())
    return fail(ErrorKind::unsupported, read.doubt);
  KWELD_TRY(check_limit(read.loaded.module->getInstructionCount(), max_program_instructions,
                        "instructions"));
  return std::move(read.loaded);
}

bool is_too_large(const Error &error) { return error.message.starts_with(too_large_prefix); }

Result<Inspection> inspect(const Program &program, const Target &target) {
  llvm::LLVMContext context;
  Inspection inspection;
  KWELD_ASSIGN(const ReadProgram read,
               read_program(context, program, target, &inspection.includes));
  for (const llvm::Function &function : *read.loaded.module)
    if (is_kernel(function))
      inspection.kernels.push_back(signature_of(function));
  inspection.unread = read.loaded.unread;
  return inspection;
}

} // namespace kweld::jit
