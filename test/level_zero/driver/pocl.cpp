#include "test/level_zero/driver/pocl.h"

#include "test/level_zero/driver/driver.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstring>
#include <sstream>

namespace kweld::test::level_zero {
namespace {

struct Pocl {
  const cl_icd_dispatch *call = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};

Pocl open_pocl() {
  void *library = dlopen(KWELD_POCL_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return {};
  const auto find =
      reinterpret_cast<void *(*)(const char *)>(dlsym(library, "clGetExtensionFunctionAddress"));
  const auto get_platforms =
      reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  if (get_platforms(1, &platform, nullptr) != CL_SUCCESS)
    return {};

  // Every object of an installable driver begins with the address of its dispatch table.
  Pocl pocl{*reinterpret_cast<const cl_icd_dispatch **>(platform)};
  if (pocl.call->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &pocl.device, nullptr))
    return {};
  pocl.context = pocl.call->clCreateContext(nullptr, 1, &pocl.device, nullptr, nullptr, nullptr);
  pocl.queue = pocl.call->clCreateCommandQueue(pocl.context, pocl.device, 0, nullptr);
  return pocl;
}

const Pocl &pocl() {
  static const Pocl only = open_pocl();
  return only;
}

template <class Query> std::string query_text(Query query) {
  std::size_t size = 0;
  query(0, nullptr, &size);
  std::string text(size + 1, '\0');
  query(size, text.data(), nullptr);
  text.resize(text.find('\0'));
  return text;
}

} // namespace

bool pocl_available() { return pocl().queue != nullptr; }

std::unique_ptr<PoclProgram> PoclProgram::build(const std::string &spirv,
                                                const std::string &options,
                                                const std::map<cl_uint, std::string> &constants,
                                                std::string &log) {
  const auto &call = *pocl().call;
  cl_program handle =
      call.clCreateProgramWithIL(pocl().context, spirv.data(), spirv.size(), nullptr);
  if (!handle) {
    log = "error: the input is not a SPIR-V module";
    return nullptr;
  }
  auto program = std::make_unique<PoclProgram>(handle);
  for (const auto &[id, bytes] : constants)
    call.clSetProgramSpecializationConstant(handle, id, bytes.size(), bytes.data());
  const std::string flags = options + " -cl-kernel-arg-info";
  if (call.clBuildProgram(handle, 0, nullptr, flags.c_str(), nullptr, nullptr) == CL_SUCCESS)
    return program;
  log = query_text([&](auto... out) {
    call.clGetProgramBuildInfo(handle, pocl().device, CL_PROGRAM_BUILD_LOG, out...);
  });
  return nullptr;
}

PoclProgram::~PoclProgram() { pocl().call->clReleaseProgram(program_); }

std::vector<std::string> PoclProgram::kernel_names() const {
  std::istringstream list(query_text([&](auto... out) {
    pocl().call->clGetProgramInfo(program_, CL_PROGRAM_KERNEL_NAMES, out...);
  }));
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ';');)
    names.push_back(name);
  return names;
}

std::unique_ptr<PoclKernel> PoclProgram::kernel(const char *name) const {
  cl_kernel handle = pocl().call->clCreateKernel(program_, name, nullptr);
  return handle ? std::make_unique<PoclKernel>(handle) : nullptr;
}

PoclKernel::PoclKernel(cl_kernel kernel) : kernel_(kernel) {
  const auto &call = *pocl().call;
  cl_uint count = 0;
  call.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  for (cl_uint i = 0; i < count; ++i) {
    cl_kernel_arg_address_qualifier space = 0;
    require(call.clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                    &space, nullptr) == CL_SUCCESS,
            "PoCL does not describe a kernel's parameters");
    parameters.push_back(space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? AddressSpace::value
                         : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? AddressSpace::local
                                                                : AddressSpace::global);
  }
  call.clGetKernelWorkGroupInfo(kernel, pocl().device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                sizeof required_group, required_group.data(), nullptr);
  call.clGetKernelWorkGroupInfo(kernel, pocl().device, CL_KERNEL_LOCAL_MEM_SIZE,
                                sizeof static_local_bytes, &static_local_bytes, nullptr);
}

PoclKernel::~PoclKernel() { pocl().call->clReleaseKernel(kernel_); }

void PoclKernel::run(const std::vector<PoclArgument> &arguments, const PoclRange &range) {
  const auto &call = *pocl().call;
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    const auto &[bytes, local_size] = arguments[i];
    cl_int status = CL_SUCCESS;
    if (parameters[i] == AddressSpace::global) {
      void *address = nullptr;
      std::memcpy(static_cast<void *>(&address), bytes.data(), sizeof address);
      status = call.clSetKernelArgSVMPointer(kernel_, i, address);
    } else if (parameters[i] == AddressSpace::local) {
      status = call.clSetKernelArg(kernel_, i, local_size, nullptr);
    } else {
      status = call.clSetKernelArg(kernel_, i, bytes.size(), bytes.data());
    }
    require(status == CL_SUCCESS, "a kernel's argument does not suit its parameter");
  }
  // A launch has no count of dimensions. Intel's driver infers one in this way.
  const cl_uint dimensions = range.global[2] > 1 || range.offset[2] > 0   ? 3
                             : range.global[1] > 1 || range.offset[1] > 0 ? 2
                                                                          : 1;
  require(call.clEnqueueNDRangeKernel(pocl().queue, kernel_, dimensions, range.offset.data(),
                                      range.global.data(), range.group.data(), 0, nullptr,
                                      nullptr) == CL_SUCCESS &&
              call.clFinish(pocl().queue) == CL_SUCCESS,
          "PoCL could not run a kernel");
}

} // namespace kweld::test::level_zero
