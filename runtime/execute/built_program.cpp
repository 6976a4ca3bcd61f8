#include "runtime/execute/built_program.h"

#include "runtime/compile/compiler.h"
#include "runtime/config/diagnostics.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/execute/plan_cache.h"

#include <algorithm>
#include <cstdlib>
#include <fnmatch.h>

namespace kweld {
namespace {

bool is_excluded(const std::string &kernel) {
  const std::string &list = settings().exclude;
  const char *separators = ", ";
  for (auto start = list.find_first_not_of(separators); start != std::string::npos;) {
    const auto end = list.find_first_of(separators, start);
    if (fnmatch(list.substr(start, end - start).c_str(), kernel.c_str(), 0) == 0)
      return true;
    start = list.find_first_not_of(separators, end);
  }
  return false;
}

tl::unexpected<Error> unknown_kernel(const std::string &name,
                                     const std::vector<std::string> &names) {
  std::string list;
  for (const std::string &each : names)
    list += (list.empty() ? "" : ", ") + each;
  return fail(ErrorKind::invalid_argument, "the program has no kernel named '" + name +
                                               "'; it has " + (list.empty() ? "none" : list));
}

/// A driver may reject what our compiler passed, and by then the user has launches to lose.
Result<> build_or_translate(const Engine &engine, BuiltProgram::Parts &parts) {
  count(Counter::driver_builds);
  auto built = engine.context().build(*parts.program);
  if (built) {
    parts.module = *std::move(built);
    return {};
  }
  if (parts.signatures && built.error().kind == ErrorKind::build_failed)
    if (auto code = engine.options().compiler->translate(*parts.program, engine.device())) {
      explain("a program runs as kweld compiles it, because " + built.error().message);
      parts.translation = *std::move(code);
      return {};
    }
  return tl::unexpected(built.error());
}

} // namespace

std::string hidden_build_options() {
  for (const char *name :
       {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND",
        "CLOVER_EXTRA_BUILD_OPTIONS", "InjectApiBuildOptions", "InjectInternalBuildOptions",
        "CLI_AppendBuildOptions"})
    if (const char *value = std::getenv(name); value && *value)
      return std::string(name) + " gives the driver build options that kweld does not see";
  return "";
}

BuiltProgram::BuiltProgram(std::shared_ptr<Engine> engine, Parts parts)
    : engine_(std::move(engine)), parts_(std::move(parts)), digest_(digest_of(*parts_.program)) {
  if (parts_.unreadable.empty())
    parts_.unreadable = hidden_build_options();
}

Result<std::vector<std::string>> BuiltProgram::kernel_names() {
  if (!parts_.signatures)
    return module().and_then([](const auto &built) { return built->kernel_names(); });
  std::vector<std::string> names;
  for (const KernelSignature &signature : *parts_.signatures)
    names.push_back(signature.name);
  return names;
}

Result<std::shared_ptr<const BuiltKernel>> BuiltProgram::kernel(const std::string &name) {
  const std::lock_guard lock(kernels_mutex_);
  if (const auto known = kernels_.find(name); known != kernels_.end())
    if (auto alive = known->second.lock())
      return alive;

  std::optional<KernelSignature> signature;
  if (const auto &signatures = parts_.signatures)
    if (const auto found = std::ranges::find(*signatures, name, &KernelSignature::name);
        found != signatures->end())
      signature = *found;

  std::shared_ptr<DriverKernel> driver;
  if (!signature) {
    KWELD_ASSIGN(const auto built, module());
    auto made = built->make_kernel(name);
    if (!made && made.error().kind == ErrorKind::invalid_argument)
      return unknown_kernel(name, kernel_names().value_or(std::vector<std::string>()));
    KWELD_ASSIGN(driver, std::move(made));
    signature = driver->signature();
  }
  auto made = std::make_shared<const BuiltKernel>(shared_from_this(), name, std::move(signature),
                                                  std::move(driver));
  kernels_[name] = made;
  return made;
}

Result<std::shared_ptr<Module>> BuiltProgram::module() {
  const std::lock_guard lock(module_mutex_);
  if (!parts_.module && !parts_.translation)
    KWELD_TRY(build_or_translate(*engine_, parts_));
  if (!parts_.module) {
    KWELD_ASSIGN(const auto code, engine_->plans().code().load(*parts_.translation));
    code->save_binary(nullptr);
    parts_.module = code->module();
  }
  return parts_.module;
}

BuiltKernel::BuiltKernel(std::shared_ptr<BuiltProgram> owner, const std::string &name,
                         std::optional<KernelSignature> signature,
                         std::shared_ptr<DriverKernel> driver)
    : Kernel(owner->parts_.program, owner->digest_, name), owner_(std::move(owner)),
      signature_(std::move(signature)), excluded_(is_excluded(name)), driver_(std::move(driver)) {}

Result<DriverKernel *> BuiltKernel::driver_kernel() const {
  const std::lock_guard lock(mutex_);
  if (!driver_) {
    KWELD_ASSIGN(const auto module, owner_->module());
    KWELD_ASSIGN(driver_, module->make_kernel(name()));
  }
  return driver_.get();
}

} // namespace kweld
