#include "runtime/execute/build_program.h"

#include "runtime/compile/compiler.h"
#include "runtime/config/diagnostics.h"

#include <algorithm>

namespace kweld {
namespace {

/// Errs towards yes: a line continuation can split the word.
bool may_include_files(const TranslationUnit &unit) {
  if (unit.language != Language::opencl_c)
    return false;
  std::string text = unit.options + "\n" + unit.code;
  std::erase_if(text, [](char c) { return c == '\\' || c == '\n' || c == '\r'; });
  return std::ranges::any_of(
      std::array{"include", "import", "imacros", "#embed", "?\?/"},
      [&](const char *word) { return text.find(word) != std::string::npos; });
}

bool has_spirv(const Program &program) {
  return std::ranges::count(program.units, Language::spirv, &TranslationUnit::language) != 0;
}

bool has_includes(const Program &program) {
  return std::ranges::any_of(program.units, [](auto &unit) { return !unit.includes.empty(); });
}

/// Loading a plain SPIR-V module as device code gets its binary stored. OpenCL drivers keep their
/// own, and some compile twice to give one.
std::optional<DeviceCode> as_device_code(const Program &program, const Device &device) {
  if (device.backend == "opencl" || program.units.size() != 1 || !has_spirv(program) ||
      !program.units[0].specializations.empty() || !program.link_options.empty())
    return std::nullopt;
  return DeviceCode{CodeFormat::spirv, program.units[0].code, program.units[0].options};
}

/// Adds the snapshot of the included files to the program. It is an error too that some functions
/// were left out, but the others can then be fused.
Result<std::vector<KernelSignature>> inspect_program(Compiler &compiler, Program &program,
                                                     const Device &device, bool &is_partly_read) {
  KWELD_ASSIGN(Inspection inspection, compiler.inspect(program, device));
  for (std::size_t i = 0; i < std::min(program.units.size(), inspection.includes.size()); ++i)
    program.units[i].includes = std::move(inspection.includes[i]);
  is_partly_read = !inspection.unread.empty();
  if (is_partly_read)
    return fail(ErrorKind::build_failed, inspection.unread);
  return std::move(inspection.kernels);
}

/// Without our compiler's snapshot, a program's digest is its identity only if it includes nothing.
std::string why_unfusable(const Program &program, const Error &inspection) {
  if (inspection.kind == ErrorKind::compiler_unavailable &&
      std::ranges::none_of(program.units, may_include_files))
    return "";
  return inspection.message.empty() ? "no reason given" : inspection.message;
}

/// Decides whether the driver may try a program that our compiler did not pass.
Result<> may_try_driver(const Context &context, const Program &program, const Error &inspection) {
  // Drivers crash on invalid SPIR-V.
  const bool invalid = has_spirv(program) && inspection.kind != ErrorKind::unsupported &&
                       inspection.kind != ErrorKind::compiler_unavailable;
  if (invalid || !context.accepts(program))
    return tl::unexpected(inspection);
  if (inspection.kind == ErrorKind::compiler_unavailable)
    return tolerate(Reason::compiler_failure, inspection);
  return {};
}

} // namespace

Result<std::shared_ptr<BuiltProgram>> build_program(const std::shared_ptr<Engine> &engine,
                                                    Program program) {
  Compiler &compiler = *engine->options().compiler;
  const Device &device = engine->device();
  BuiltProgram::Parts parts;
  bool is_partly_read = false;
  auto signatures = inspect_program(compiler, program, device, is_partly_read);
  if (!signatures) {
    KWELD_TRY(may_try_driver(engine->context(), program, signatures.error()));
    parts.unreadable = is_partly_read ? "" : why_unfusable(program, signatures.error());
  } else {
    parts.signatures = std::move(*signatures);
    if (!engine->context().accepts(program)) {
      KWELD_ASSIGN(parts.translation, compiler.translate(program, device));
    } else {
      parts.translation = as_device_code(program, device);
    }
  }

  // The driver reads included files itself, and they may change before the first launch.
  const bool builds_now = !signatures || (has_includes(program) && !parts.translation);
  parts.program = std::make_shared<const Program>(std::move(program));
  auto built = std::make_shared<BuiltProgram>(engine, std::move(parts));
  if (!builds_now)
    return built;
  if (const auto module = built->module(); !module) {
    const bool ours_says_why = !signatures && signatures.error().kind == ErrorKind::build_failed;
    return tl::unexpected(ours_says_why ? signatures.error() : module.error());
  }
  return built;
}

} // namespace kweld
