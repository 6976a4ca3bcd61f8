#include "runtime/frontends/layer/kernel_calls.h"

#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/layer.h"

namespace kweld::layer {
namespace {

using ArgumentIs = ArgumentState::Kind;

cl_kernel follow_kernel(cl_program owner, cl_kernel handle) {
  if (!handle)
    return handle;
  auto letters = ask_list<char>(next().clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  letters.push_back('\0');
  const std::string name = letters.data();

  auto program = layer->programs.find(owner);
  if (!program)
    return handle;
  const Lock lock(*program->context);
  auto &function = program->functions[name];
  if (!function)
    function = std::make_shared<KernelFunction>(name);
  const auto parameters = ask<cl_uint>(next().clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
  layer->kernels.add(handle, std::make_shared<KernelState>(program, function,
                                                           std::vector<ArgumentState>(parameters)));
  return handle;
}

cl_int CL_API_CALL create_all_kernels(cl_program program, cl_uint room, cl_kernel *kernels,
                                      cl_uint *count_ret) {
  cl_uint own_count = 0;
  cl_uint *count = count_ret || !kernels ? count_ret : &own_count;
  const cl_int status = next().clCreateKernelsInProgram(program, room, kernels, count);
  for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < std::min(*count, room); ++i)
    follow_kernel(program, kernels[i]);
  return status;
}

cl_kernel CL_API_CALL clone_kernel(cl_kernel source, cl_int *status) {
  cl_kernel handle = next().clCloneKernel(source, status);
  if (const auto kernel = layer->kernels.find(source); kernel && handle)
    layer->kernels.add(handle, std::make_shared<KernelState>(*kernel));
  return handle;
}

/// Null if the kernel is unknown or has no such parameter.
ArgumentState *argument_of(cl_kernel handle, cl_uint index) {
  KernelState *kernel = layer->kernels.peek(handle);
  return kernel && index < kernel->arguments.size() ? &kernel->arguments[index] : nullptr;
}

cl_int CL_API_CALL set_argument(cl_kernel handle, cl_uint index, std::size_t size,
                                const void *value) {
  const cl_int status = next().clSetKernelArg(handle, index, size, value);
  ArgumentState *argument = argument_of(handle, index);
  if (!argument)
    return status;
  // After a failure, drivers differ in whether the old value stays.
  argument->kind = status != CL_SUCCESS ? ArgumentIs::unset
                   : value              ? ArgumentIs::bytes
                                        : ArgumentIs::local;
  argument->amount = value ? layer->memories_made.load(std::memory_order_relaxed) : size;
  if (argument->kind == ArgumentIs::bytes)
    overwrite(argument->bytes, value, size);
  return status;
}

cl_int CL_API_CALL set_exec_info(cl_kernel handle, cl_kernel_exec_info name, std::size_t size,
                                 const void *value) {
  const cl_int status = next().clSetKernelExecInfo(handle, name, size, value);
  // The engine's own kernels may always reach USM indirectly.
  const bool implied = name == CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
                       name == CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL ||
                       name == CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL;
  if (status == CL_SUCCESS && !implied)
    if (const auto kernel = layer->kernels.find(handle))
      kernel->reaches_further = true;
  return status;
}

/// A sampler stays listed after its release. At worst, a number that equals it costs a fusion.
cl_sampler follow_sampler(cl_sampler handle) {
  if (handle)
    layer->samplers.add(handle, std::make_shared<bool>());
  return handle;
}

} // namespace

void note_pointer_argument(cl_kernel handle, cl_uint index, const void *address) {
  if (ArgumentState *argument = argument_of(handle, index)) {
    argument->kind = ArgumentIs::address;
    argument->amount = reinterpret_cast<std::uintptr_t>(address);
  }
}

void add_kernel_calls(opencl::Dispatch &table) {
  table.clCreateKernel = [](cl_program program, auto... rest) {
    return follow_kernel(program, next().clCreateKernel(program, rest...));
  };
  table.clCreateKernelsInProgram = create_all_kernels;
  table.clCloneKernel = clone_kernel;
  table.clRetainKernel = retain_object<&Layer::kernels, &opencl::Dispatch::clRetainKernel>;
  table.clReleaseKernel = release_object<&Layer::kernels, &opencl::Dispatch::clReleaseKernel>;

  table.clSetKernelArg = set_argument;
  table.clSetKernelArgSVMPointer = [](cl_kernel kernel, cl_uint index, const void *address) {
    const cl_int status = next().clSetKernelArgSVMPointer(kernel, index, address);
    if (status == CL_SUCCESS)
      note_pointer_argument(kernel, index, address);
    return status;
  };
  table.clSetKernelExecInfo = set_exec_info;

  table.clCreateSampler = [](auto... arguments) {
    return follow_sampler(next().clCreateSampler(arguments...));
  };
  table.clCreateSamplerWithProperties = [](auto... arguments) {
    return follow_sampler(next().clCreateSamplerWithProperties(arguments...));
  };
}

} // namespace kweld::layer
