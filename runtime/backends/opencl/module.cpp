#include "runtime/backends/opencl/kernel.h"

#include <algorithm>

namespace kweld::opencl {
namespace {

class ClModule final : public Module {
public:
  ClModule(ClContext &context, ProgramHandle handle)
      : context_(context.shared_from_this()), handle_(std::move(handle)) {}

  Result<std::vector<std::string>> kernel_names() override {
    const std::string list =
        query_text(context_->cl.clGetProgramInfo, handle_.get(), CL_PROGRAM_KERNEL_NAMES);
    std::vector<std::string> names;
    for (std::size_t start = 0; start < list.size(); start += names.back().size() + 1)
      names.push_back(list.substr(start, list.find(';', start) - start));
    return names;
  }

  Result<std::shared_ptr<DriverKernel>> make_kernel(const std::string &name) override {
    const Dispatch &cl = context_->cl;
    cl_int status = CL_SUCCESS;
    KernelHandle kernel(cl, cl.clCreateKernel(handle_.get(), name.c_str(), &status));
    KWELD_TRY(check(status, "making kernel " + name));
    return std::make_shared<ClKernel>(context_, std::move(kernel));
  }

  Result<std::string> binary() override {
    const auto info = context_->cl.clGetProgramInfo;
    const auto devices = query_list<cl_device_id>(info, handle_.get(), CL_PROGRAM_DEVICES);
    const auto sizes = query_list<std::size_t>(info, handle_.get(), CL_PROGRAM_BINARY_SIZES);
    const std::size_t ours = std::ranges::find(devices, context_->device_id) - devices.begin();
    if (ours >= sizes.size() || sizes[ours] == 0)
      return fail(ErrorKind::unsupported, "the driver gives no binary for this program");

    // Not every driver skips a null entry, as it should, so each device gets room.
    std::vector<std::string> binaries(sizes.size());
    std::vector<char *> targets;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      binaries[i].resize(sizes[i]);
      targets.push_back(binaries[i].data());
    }
    KWELD_TRY(check(info(handle_.get(), CL_PROGRAM_BINARIES, targets.size() * sizeof(char *),
                         targets.data(), nullptr),
                    "clGetProgramInfo"));
    return std::move(binaries[ours]);
  }

private:
  ClContextPtr context_;
  ProgramHandle handle_;
};

Result<> check_build(const ClContext &context, cl_program program, cl_int status) {
  if (status == CL_SUCCESS)
    return {};
  Error error = driver_error("the driver's build", status).value();
  if (error.kind == ErrorKind::driver)
    error.kind = ErrorKind::build_failed;
  if (program)
    error.message += ":\n" + query_text(context.cl.clGetProgramBuildInfo, program,
                                        context.device_id, CL_PROGRAM_BUILD_LOG);
  return tl::unexpected(std::move(error));
}

Result<ProgramHandle> from_source(const ClContext &context, const std::string &source) {
  const char *text = source.c_str();
  const std::size_t length = source.size();
  cl_int status = CL_SUCCESS;
  ProgramHandle program(context.cl, context.cl.clCreateProgramWithSource(context.native(), 1, &text,
                                                                         &length, &status));
  KWELD_TRY(check(status, "clCreateProgramWithSource"));
  return program;
}

Result<ProgramHandle> from_spirv(const ClContext &context, std::string_view words) {
  if (context.device().format != CodeFormat::spirv)
    return fail(ErrorKind::unsupported, context.device().name + " takes no SPIR-V");
  cl_int status = CL_SUCCESS;
  ProgramHandle program(context.cl, context.cl.clCreateProgramWithIL(context.native(), words.data(),
                                                                     words.size(), &status));
  KWELD_TRY(check_build(context, nullptr, status));
  return program;
}

Result<ProgramHandle> from_unit(const ClContext &context, const TranslationUnit &unit) {
  if (unit.language == Language::opencl_c)
    return from_source(context, unit.code);
  KWELD_ASSIGN(ProgramHandle program, from_spirv(context, unit.code));
  for (const SpecializationConstant &constant : unit.specializations)
    KWELD_TRY(check(context.cl.clSetProgramSpecializationConstant(
                        program.get(), constant.id, constant.bytes.size(), constant.bytes.data()),
                    "setting specialization constant " + std::to_string(constant.id)));
  return program;
}

/// The parameters' names and types let us check arguments where our compiler cannot.
std::string options_of(const TranslationUnit &unit) {
  return unit.language == Language::opencl_c ? "-cl-kernel-arg-info " + unit.options : unit.options;
}

Result<std::shared_ptr<Module>> build_whole(ClContext &context, ProgramHandle program,
                                            const std::string &options) {
  KWELD_TRY(check_build(context, program.get(),
                        context.cl.clBuildProgram(program.get(), 1, &context.device_id,
                                                  options.c_str(), nullptr, nullptr)));
  return std::make_shared<ClModule>(context, std::move(program));
}

Result<ProgramHandle> compile_unit(const ClContext &context, const TranslationUnit &unit) {
  std::vector<ProgramHandle> owners;
  std::vector<cl_program> headers;
  std::vector<const char *> names;
  for (const IncludedFile &header : unit.headers) {
    KWELD_ASSIGN(ProgramHandle text, from_source(context, header.content.value_or("")));
    headers.push_back(owners.emplace_back(std::move(text)).get());
    names.push_back(header.path.c_str());
  }
  KWELD_ASSIGN(ProgramHandle program, from_unit(context, unit));
  KWELD_TRY(check_build(
      context, program.get(),
      context.cl.clCompileProgram(program.get(), 1, &context.device_id, options_of(unit).c_str(),
                                  headers.size(), headers.data(), names.data(), nullptr, nullptr)));
  return program;
}

Result<std::shared_ptr<Module>> compile_and_link(ClContext &context, const Program &program) {
  std::vector<ProgramHandle> owners;
  std::vector<cl_program> objects;
  for (const TranslationUnit &unit : program.units) {
    KWELD_ASSIGN(ProgramHandle object, compile_unit(context, unit));
    objects.push_back(owners.emplace_back(std::move(object)).get());
  }
  cl_int status = CL_SUCCESS;
  ProgramHandle linked(context.cl,
                       context.cl.clLinkProgram(context.native(), 1, &context.device_id,
                                                program.link_options.c_str(), objects.size(),
                                                objects.data(), nullptr, nullptr, &status));
  KWELD_TRY(check_build(context, linked.get(), status));
  return std::make_shared<ClModule>(context, std::move(linked));
}

} // namespace

bool ClContext::accepts(const Program &program) const {
  const bool specializes = device_.opencl_version >= 220 && cl.clSetProgramSpecializationConstant;
  return std::ranges::all_of(program.units, [&](const TranslationUnit &unit) {
    return unit.language == Language::opencl_c ||
           (device_.format == CodeFormat::spirv &&
            spirv_version(unit.code).value_or(0) <= device_.format_version &&
            (unit.specializations.empty() || specializes));
  });
}

Result<std::shared_ptr<Module>> ClContext::build(const Program &program) {
  if (program.units.size() != 1 || !program.units[0].headers.empty() ||
      !program.link_options.empty())
    return compile_and_link(*this, program);
  KWELD_ASSIGN(ProgramHandle handle, from_unit(*this, program.units[0]));
  return build_whole(*this, std::move(handle), options_of(program.units[0]));
}

Result<std::shared_ptr<Module>> ClContext::load(const DeviceCode &code) {
  if (code.format == CodeFormat::none ||
      (code.format != device_.format && code.format != CodeFormat::opencl_c))
    return fail(ErrorKind::unsupported, device_.name + " does not take code of this format");
  if (code.format == CodeFormat::ptx)
    return load_binary(code.bytes, code.build_options);
  KWELD_ASSIGN(ProgramHandle handle, code.format == CodeFormat::spirv
                                         ? from_spirv(*this, code.bytes)
                                         : from_source(*this, code.bytes));
  return build_whole(*this, std::move(handle), code.build_options);
}

Result<std::shared_ptr<Module>> ClContext::load_binary(std::string_view binary,
                                                       const std::string &build_options) {
  // NVIDIA's driver reads PTX up to a terminator, whatever the length says.
  const std::string terminated(binary);
  const auto *bytes = reinterpret_cast<const unsigned char *>(terminated.c_str());
  const std::size_t size = terminated.size();
  cl_int status = CL_SUCCESS;
  ProgramHandle handle(
      cl, cl.clCreateProgramWithBinary(native(), 1, &device_id, &size, &bytes, nullptr, &status));
  KWELD_TRY(check_build(*this, nullptr, status));
  return build_whole(*this, std::move(handle), build_options);
}

std::shared_ptr<Module> adopt_program(Context &context, cl_program program) {
  ClContext &owner = ClContext::of(context);
  return std::make_shared<ClModule>(owner, ProgramHandle::retain(owner.cl, program));
}

} // namespace kweld::opencl
