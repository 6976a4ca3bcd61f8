#include "runtime/frontends/layer/includes.h"

#include "runtime/compile/background.h"
#include "runtime/compile/default_compiler.h"
#include "runtime/compile/preparer.h"
#include "runtime/record/mode.h"
#include "runtime/record/origins.h"

#include <filesystem>
#include <sys/stat.h>

namespace kweld::layer {
namespace {

using SystemTime = std::chrono::system_clock::time_point;

/// The compiler reads no file that is not in the snapshot, so a wrong guess costs only a fusion.
bool may_include(const TranslationUnit &unit) {
  const auto has_option = [&](std::string_view option) {
    return unit.options.starts_with(option) ||
           unit.options.find(" " + std::string(option)) != std::string::npos;
  };
  if (unit.language != Language::opencl_c)
    return false;
  std::string code = unit.code + unit.options;
  std::erase_if(code, [](char letter) { return letter == '\\' || (letter > 0 && letter <= ' '); });
  return code.find("#include") != std::string::npos ||
         code.find("has_include") != std::string::npos || has_option("-include") ||
         has_option("-imacros");
}

void adopt_includes(Program &program, Inspection &inspection) {
  if (!inspection.includes.empty())
    program.units.front().includes = std::move(inspection.includes.front());
}

/// A file that is absent may have been removed, which changes its folder.
bool has_changed(const IncludedFile &file, const std::filesystem::path &directory,
                 SystemTime since) {
  constexpr std::chrono::milliseconds coarsest_clock{10};
  std::filesystem::path path = directory / file.path;
  struct stat status{};
  while (stat(path.c_str(), &status) != 0 && path.has_relative_path())
    path = path.parent_path();
  return std::chrono::system_clock::from_time_t(status.st_ctim.tv_sec) +
             std::chrono::nanoseconds(status.st_ctim.tv_nsec) + coarsest_clock >=
         since;
}

Result<> complete_snapshot(Program &program, const Device &device, const std::string &directory,
                           SystemTime built_at, const Demand &demand) {
  KWELD_ASSIGN(Inspection inspection, preparer::inspect(program, device, directory, demand));
  adopt_includes(program, inspection);
  for (const IncludedFile &file : program.units.front().includes)
    if (has_changed(file, directory, built_at))
      return fail(ErrorKind::io, file.path + " may have changed since the program was built");
  return {};
}

} // namespace

Result<bool> snapshot_includes(Program &program, cl_device_id device) {
  TranslationUnit &unit = program.units.front();
  unit.includes.clear();
  if (!may_include(unit))
    return true;
  KWELD_ASSIGN(const Device description, opencl::describe_device(next(), device));
  std::optional<Inspection> inspection;
  if (record::holds_every_launch()) {
    KWELD_ASSIGN(inspection, default_compiler()->inspect(program, description));
  } else {
    inspection = default_compiler()->inspection_on_disk(program, description);
  }
  if (inspection)
    adopt_includes(program, *inspection);
  return inspection.has_value();
}

void snapshot_includes_later(const std::shared_ptr<ProgramState> &program, SystemTime built_at) {
  std::error_code removed;
  const auto device = opencl::describe_device(next(), program->context->devices.front());
  const auto demand = program->demand_for_includes = std::make_shared<Demand>();
  const auto task = [device, demand, built_at, target = std::weak_ptr(program),
                     source = *program->source, build = program->builds,
                     directory = std::filesystem::current_path(removed).string()]() mutable {
    const Result<> read = complete_snapshot(source, *device, directory, built_at, *demand);
    const auto waiting = target.lock();
    if (!waiting)
      return;
    const Lock lock(*waiting->context);
    if (waiting->builds != build || background::is_stopping())
      return;
    waiting->awaits_includes = false;
    waiting->source = source;
    if (!read)
      waiting->unreadable = read.error().message;
    for (const Digest &binary : std::exchange(waiting->binaries, {}))
      if (waiting->unreadable.empty())
        record::remember_origin(binary, source);
  };
  if (device)
    std::ignore = background::post(background::Worker::compiler, task,
                                   [demand] { return demand->hotness.load(); });
}

void note_launch_without_includes(ProgramState &program) {
  constexpr std::chrono::milliseconds worth_finishing{100};
  const auto now = record::Clock::now();
  program.first_launch = program.first_launch.value_or(now);
  if (const auto &demand = program.demand_for_includes) {
    demand->hotness = (now - *program.first_launch).count();
    demand->outlives_program = now - *program.first_launch >= worth_finishing;
  }
}

} // namespace kweld::layer
