#include "runtime/frontends/c_api/program.h"

namespace kweld::c_api {
namespace {

Result<Program> program_from(const kweld_source &source) {
  KWELD_TRY(check_size(source, "kweld_source"));
  if (source.format != KWELD_CODE_SPIRV && source.format != KWELD_CODE_OPENCL_C)
    return invalid("a program's format must be KWELD_CODE_SPIRV or KWELD_CODE_OPENCL_C");
  if (source.code == nullptr || source.code_size == 0)
    return invalid("the program is empty");
  if (source.specialization_count != 0 &&
      (source.specializations == nullptr || source.format != KWELD_CODE_SPIRV))
    return invalid("specialization constants need an array, and a SPIR-V program");

  Program program;
  TranslationUnit &unit = program.units.emplace_back();
  unit.language = source.format == KWELD_CODE_SPIRV ? Language::spirv : Language::opencl_c;
  unit.code.assign(static_cast<const char *>(source.code), source.code_size);
  unit.options = source.options != nullptr ? source.options : "";
  for (const auto &[id, data, size] :
       std::span(source.specializations, source.specialization_count)) {
    if (data == nullptr || size == 0)
      return invalid("specialization constant " + std::to_string(id) + " has no value");
    unit.specializations.push_back({id, {static_cast<const char *>(data), size}});
  }
  return program;
}

} // namespace
} // namespace kweld::c_api

using namespace kweld::c_api;

kweld::Result<std::shared_ptr<const kweld::BuiltKernel>>
kweld_program::kernel(const std::string &name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = kernels_.find(name); known != kernels_.end())
    return known->second;
  auto made = built->kernel(name);
  // The engine asks the driver about a name that the compiler did not see, and there may be none.
  if (!made && made.error().kind == kweld::ErrorKind::unsupported)
    if (const auto names = built->kernel_names(); names && std::ranges::count(*names, name) == 0)
      return invalid("the program has no kernel named '" + name + "'");
  KWELD_TRY(made);
  return kernels_[name] = *std::move(made);
}

kweld_status kweld_program_create(kweld_context *context, const kweld_source *source,
                                  kweld_program **program) {
  return create(program, {context, source}, [&] {
    return program_from(*source).and_then(std::bind_front(&Host::build, context->host));
  });
}

void kweld_program_release(kweld_program *program) { delete program; }
