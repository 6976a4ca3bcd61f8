#include "runtime/compile/background.h"
#include "runtime/execute/built_program.h"
#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/includes.h"
#include "runtime/model/encoding.h"
#include "runtime/record/library_caches.h"
#include "runtime/record/origins.h"
#include "runtime/record/process.h"

#include <cstring>

namespace kweld::layer {
namespace {

using BuildCallback = void(CL_CALLBACK *)(cl_program, void *);

cl_program track_program(cl_context context, cl_program handle, BuildInput input,
                         bool from_binary = false) {
  if (auto owner = layer->contexts.find(context); owner && handle)
    layer->programs.add(handle, std::make_shared<ProgramState>(std::move(input), handle,
                                                               std::move(owner), from_binary));
  return handle;
}

cl_program CL_API_CALL create_from_source(cl_context context, cl_uint count, const char **strings,
                                          const std::size_t *lengths, cl_int *status) {
  cl_program handle = next().clCreateProgramWithSource(context, count, strings, lengths, status);
  TranslationUnit unit;
  for (cl_uint i = 0; handle && i < count; ++i)
    unit.code.append(strings[i], lengths && lengths[i] != 0 ? lengths[i] : std::strlen(strings[i]));
  // Programs often count the terminator, and drivers stop there.
  unit.code.resize(std::strlen(unit.code.c_str()));
  return track_program(context, handle, {Program{{std::move(unit)}}});
}

cl_program create_from_spirv(auto create, cl_context context, const void *words, std::size_t size,
                             cl_int *status) {
  cl_program handle = create(context, words, size, status);
  if (!handle)
    return handle;
  TranslationUnit unit{Language::spirv, std::string(static_cast<const char *>(words), size)};
  return track_program(context, handle, {Program{{std::move(unit)}}});
}

cl_program CL_API_CALL create_from_binary(cl_context context, cl_uint count,
                                          const cl_device_id *devices, const std::size_t *sizes,
                                          const unsigned char **binaries, cl_int *statuses,
                                          cl_int *status) {
  cl_program handle =
      next().clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
  std::optional<Program> origin;
  for (cl_uint i = 0; handle && i < count && (i == 0 || origin); ++i) {
    auto found = record::recall_origin(
        digest_of(std::string_view(reinterpret_cast<const char *>(binaries[i]), sizes[i])));
    origin =
        found && (i == 0 || encode(*found) == encode(*origin)) ? std::move(found) : std::nullopt;
  }
  return track_program(context, handle, {std::move(origin)}, true);
}

void note_binary(cl_program handle, const Digest &binary) {
  const auto program = layer->programs.find(handle);
  if (!program)
    return;
  const Lock lock(*program->context);
  if (program->awaits_includes)
    program->binaries.push_back(binary);
  else if (program->source && program->unreadable.empty())
    record::remember_origin(binary, *program->source);
}

cl_int CL_API_CALL get_program_info(cl_program handle, cl_program_info name, std::size_t room,
                                    void *value, std::size_t *size_ret) {
  const cl_int status = next().clGetProgramInfo(handle, name, room, value, size_ret);
  if (status != CL_SUCCESS || name != CL_PROGRAM_BINARIES || !value)
    return status;
  const auto sizes =
      query_list<std::size_t>(next().clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
  const auto *binaries = static_cast<const char *const *>(value);
  for (std::size_t i = 0; i < std::min(sizes.size(), room / sizeof(char *)); ++i)
    if (binaries[i] && sizes[i] > 0)
      note_binary(handle, digest_of(std::string_view(binaries[i], sizes[i])));
  return status;
}

cl_int CL_API_CALL specialize(cl_program handle, cl_uint id, std::size_t size, const void *value) {
  const cl_int status = next().clSetProgramSpecializationConstant(handle, id, size, value);
  if (const auto program = layer->programs.find(handle); program && status == CL_SUCCESS) {
    const Lock lock(*program->context);
    program->specializations[id].assign(static_cast<const char *>(value), size);
  }
  return status;
}

/// What a program is once it has been built or compiled with these options.
BuildInput compiled_form(const ProgramState &program, const char *options,
                         std::vector<IncludedFile> headers) {
  if (!program.source || program.from_binary)
    return program;
  BuildInput compiled{program.source, hidden_build_options()};
  TranslationUnit &unit = compiled.source->units.front();
  unit.options = options ? options : "";
  unit.headers = std::move(headers);
  unit.specializations.clear();
  for (const auto &[id, bytes] : program.specializations)
    unit.specializations.push_back({id, bytes});
  return compiled;
}

/// A driver will not build a program that has kernels, so the engine's own must go first.
void release_own_kernels(ProgramState &program, std::string_view call) {
  if (!program.built)
    return;
  program.context->flush_all(call);
  program.context->retired.push_back(std::exchange(program.built, nullptr));
  for (const auto &[name, function] : program.functions) {
    program.context->retired.push_back(std::exchange(function->built, nullptr));
    function->prepared = false;
  }
}

void exchange_source(ProgramState &program, BuildInput &other) {
  const Lock lock(*program.context);
  std::swap<BuildInput>(program, other);
  program.key = 0;
}

/// Absent for a null pointer.
std::optional<std::string> without_cache_option(const char *given) {
  if (!given)
    return std::nullopt;
  std::string options = given;
  const std::string start = " " + std::string(record::cache_option);
  for (auto at = options.find(start); at != std::string::npos; at = options.find(start))
    options.erase(at, options.find(' ', at + 1) - at);
  return options;
}

/// The program takes its new form before the driver is called, which may call back when done.
/// `forward` takes the options.
template <class Forward>
cl_int build_or_compile(std::string_view call, cl_program handle,
                        std::span<const cl_device_id> devices, const char *given_options,
                        std::vector<IncludedFile> headers, Forward forward) {
  const auto own_options = without_cache_option(given_options);
  const char *options = own_options ? own_options->c_str() : nullptr;
  const auto program = layer->programs.find(handle);
  if (!program)
    return forward(options);
  const auto built_at = std::chrono::system_clock::now();
  BuildInput other;
  bool was_used = false;
  {
    const Lock lock(*program->context);
    was_used = program->built != nullptr;
    release_own_kernels(*program, call);
    other = compiled_form(*program, options, std::move(headers));
    // Its other devices keep what they were built with before.
    const bool partly = !devices.empty() && devices.size() < program->context->devices.size();
    if (program->builds++ > 0 && partly && other.source &&
        encode(other.source) != encode(program->source))
      other.unreadable = "it was built with different options for different devices";
  }
  if (was_used)
    background::drain(background::Worker::tester);
  const std::vector<cl_device_id> &all_devices = program->context->devices;
  if (other.source && !program->from_binary) {
    const Result<bool> read = snapshot_includes(*other.source, all_devices.front());
    other.awaits_includes = read && !*read;
    other.unreadable = read ? other.unreadable : read.error().message;
  }

  exchange_source(*program, other);
  // Stored plans are loaded while the driver builds, so that they are there for the first launch.
  if (const Lock lock(*program->context); program->source && all_devices.size() == 1 &&
                                          !record::recording_disabled &&
                                          program->context->serves(all_devices.front()))
    program->open_traces();
  const cl_int status = forward(options);
  if (status != CL_SUCCESS)
    exchange_source(*program, other);
  else if (const Lock lock(*program->context); program->awaits_includes && !program->from_binary)
    snapshot_includes_later(program, built_at);
  return status;
}

cl_int CL_API_CALL build_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                                 const char *options, BuildCallback done, void *data) {
  return build_or_compile("clBuildProgram", handle, {devices, devices ? count : 0}, options, {},
                          [&](const char *passed) {
                            return next().clBuildProgram(handle, count, devices, passed, done,
                                                         data);
                          });
}

cl_int CL_API_CALL compile_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                                   const char *options, cl_uint header_count,
                                   const cl_program *header_programs, const char **header_names,
                                   BuildCallback done, void *data) {
  std::vector<IncludedFile> headers;
  for (cl_uint i = 0; header_programs && header_names && i < header_count; ++i)
    if (const auto header = layer->programs.find(header_programs[i]))
      if (const Lock lock(*header->context); header->source && header_names[i])
        headers.push_back({header_names[i], header->source->units.front().code});
  return build_or_compile("clCompileProgram", handle, {devices, devices ? count : 0}, options,
                          std::move(headers), [&](const char *passed) {
                            return next().clCompileProgram(handle, count, devices, passed,
                                                           header_count, header_programs,
                                                           header_names, done, data);
                          });
}

cl_program CL_API_CALL link_program(cl_context context, cl_uint count, const cl_device_id *devices,
                                    const char *options, cl_uint input_count,
                                    const cl_program *inputs, BuildCallback done, void *data,
                                    cl_int *status) {
  cl_program handle = next().clLinkProgram(context, count, devices, options, input_count, inputs,
                                           done, data, status);
  const auto owner = layer->contexts.find(context);
  if (!handle || !owner)
    return handle;
  const Lock lock(*owner);
  Program linked{.link_options = options ? options : ""};
  std::string unreadable;
  for (cl_program input : std::span(inputs, input_count)) {
    const auto part = layer->programs.find(input);
    if (!part || !part->source)
      return track_program(context, handle, {}, true);
    linked.units.insert(linked.units.end(), part->source->units.begin(), part->source->units.end());
    unreadable += part->awaits_includes ? "it was linked before its included files were known"
                                        : part->unreadable;
  }
  return track_program(context, handle, {std::move(linked), std::move(unreadable)}, true);
}

} // namespace

void add_program_calls(opencl::Dispatch &table) {
  table.clCreateProgramWithSource = create_from_source;
  KWELD_INTERCEPT(table, clCreateProgramWithIL, create_from_spirv);
  KWELD_INTERCEPT_EXTENSION(clCreateProgramWithILKHR, create_from_spirv);
  table.clCreateProgramWithBinary = create_from_binary;
  table.clCreateProgramWithBuiltInKernels = [](cl_context context, auto... rest) {
    return track_program(context, next().clCreateProgramWithBuiltInKernels(context, rest...), {});
  };
  KWELD_INTERCEPT(table, clRetainProgram, retain_object<&Layer::programs>);
  KWELD_INTERCEPT(table, clReleaseProgram, release_object<&Layer::programs>);
  table.clGetProgramInfo = get_program_info;
  table.clSetProgramSpecializationConstant = specialize;
  add_extension("clSetProgramSpecializationConstant", reinterpret_cast<void *>(specialize));
  table.clBuildProgram = build_program;
  table.clCompileProgram = compile_program;
  table.clLinkProgram = link_program;
}

} // namespace kweld::layer
