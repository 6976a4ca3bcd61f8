#include "runtime/execute/build_program.h"
#include "runtime/frontends/api/device_state.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/api/internals.h"

namespace kweld {
namespace {

using detail::number_type;

/// Pointers to bytes, halves and named types are left unchecked: C++ has no one type for them.
number_type pointee_of(const Parameter &parameter) {
  std::string_view name = parameter.type_name;
  if (!name.ends_with('*'))
    return {};
  name = name.substr(0, name.find_last_not_of("0123456789 *") + 1);
  if (name == "short" || name == "ushort")
    return number_type::of<std::int16_t>();
  if (name == "int" || name == "uint")
    return number_type::of<std::int32_t>();
  if (name == "long" || name == "ulong")
    return number_type::of<std::int64_t>();
  if (name == "float")
    return number_type::of<float>();
  return name == "double" ? number_type::of<double>() : number_type{};
}

std::shared_ptr<const detail::program_state> build_for(const device &target, TranslationUnit unit) {
  detail::device_state *owner = detail::internals::state_of(target);
  const Language language = unit.language;
  Program whole;
  whole.units.push_back(std::move(unit));
  return std::make_shared<detail::program_state>(
      owner, detail::checked(build_program(owner->engine(), std::move(whole))), language);
}

} // namespace

program program::from_source(const device &target, std::string_view opencl_c,
                             std::string_view options) {
  return program(
      build_for(target, {Language::opencl_c, std::string(opencl_c), std::string(options)}));
}

program program::from_spirv(const device &target, std::span<const std::byte> module,
                            const std::vector<specialization_constant> &constants,
                            std::string_view options) {
  const auto *first = reinterpret_cast<const char *>(module.data());
  TranslationUnit unit{Language::spirv, {first, first + module.size()}, std::string(options)};
  for (const specialization_constant &given : constants)
    unit.specializations.push_back({given.id, given.bytes});
  return program(build_for(target, std::move(unit)));
}

std::vector<std::string> program::get_kernel_names() const {
  return detail::checked(state_->built->kernel_names());
}

kernel program::get_kernel(const std::string &name) const {
  detail::kernel_state made{state_->device, detail::checked(state_->built->kernel(name)), {}};
  // The pointer types in SPIR-V are whatever its producer found handy.
  if (made.built->signature() && state_->language == Language::opencl_c)
    for (const Parameter &parameter : made.built->signature()->parameters)
      made.pointees.push_back(pointee_of(parameter));
  return detail::internals::wrap<kernel>(std::make_shared<detail::kernel_state>(std::move(made)));
}

const std::string &kernel::get_name() const { return state_->built->name(); }

} // namespace kweld
