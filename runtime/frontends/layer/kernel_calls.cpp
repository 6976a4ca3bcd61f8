#include "runtime/frontends/layer/entry_points.h"

namespace kweld::layer {
namespace {

using ArgumentIs = ArgumentState::Kind;

cl_kernel track_kernel(cl_program owner, cl_kernel handle) {
  auto program = layer->programs.find(owner);
  if (!handle || !program)
    return handle;
  const std::string name =
      opencl::query_text(next().clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  const Lock lock(*program->context);
  auto &function = program->functions[name];
  if (!function)
    function = std::make_shared<KernelFunction>(name);
  const auto parameters = query_value<cl_uint>(next().clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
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
    track_kernel(program, kernels[i]);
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

/// For SVM and USM.
cl_int set_pointer_argument(auto set, cl_kernel handle, cl_uint index, const void *address) {
  const cl_int status = set(handle, index, address);
  if (ArgumentState *argument = argument_of(handle, index); argument && status == CL_SUCCESS) {
    argument->kind = ArgumentIs::address;
    argument->amount = reinterpret_cast<std::uintptr_t>(address);
  }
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
      kernel->has_indirect_access = true;
  return status;
}

cl_sampler track_sampler(cl_sampler handle, bool is_standard = true) {
  if (handle)
    layer->samplers.add(handle,
                        std::make_shared<SamplerState>(
                            is_standard ? opencl::describe_sampler(next(), handle) : std::nullopt,
                            layer->memories_made++));
  return handle;
}

cl_sampler create_sampler(auto create, cl_context context, const cl_sampler_properties *properties,
                          cl_int *status) {
  cl_sampler handle = create(context, properties, status);
  bool is_standard = true;
  for (; handle && properties && *properties != 0; properties += 2)
    is_standard = is_standard && *properties >= CL_SAMPLER_NORMALIZED_COORDS &&
                  *properties <= CL_SAMPLER_FILTER_MODE;
  return track_sampler(handle, is_standard);
}

} // namespace

void add_kernel_calls(opencl::Dispatch &table) {
  table.clCreateKernel = [](cl_program program, auto... rest) {
    return track_kernel(program, next().clCreateKernel(program, rest...));
  };
  table.clCreateKernelsInProgram = create_all_kernels;
  table.clCloneKernel = clone_kernel;
  KWELD_INTERCEPT(table, clRetainKernel, retain_object<&Layer::kernels>);
  KWELD_INTERCEPT(table, clReleaseKernel, release_object<&Layer::kernels>);

  table.clSetKernelArg = set_argument;
  KWELD_INTERCEPT(table, clSetKernelArgSVMPointer, set_pointer_argument);
  KWELD_INTERCEPT_EXTENSION(clSetKernelArgMemPointerINTEL, set_pointer_argument);
  table.clSetKernelExecInfo = set_exec_info;

  table.clCreateSampler = [](auto... arguments) {
    return track_sampler(next().clCreateSampler(arguments...));
  };
  KWELD_INTERCEPT(table, clCreateSamplerWithProperties, create_sampler);
  KWELD_INTERCEPT(table, clRetainSampler, retain_object<&Layer::samplers>);
  KWELD_INTERCEPT(table, clReleaseSampler, release_object<&Layer::samplers>);
}

} // namespace kweld::layer
