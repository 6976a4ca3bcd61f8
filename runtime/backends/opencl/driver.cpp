#include "runtime/backends/opencl/driver.h"

#include <dlfcn.h>

namespace kweld::opencl {
namespace {

Result<const Dispatch *> open_loader() {
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return fail(ErrorKind::no_device, std::string("no OpenCL loader: ") + dlerror());

  static Dispatch table{};
  std::string missing;
#define KWELD_OPTIONAL(name)                                                                       \
  (table.name = reinterpret_cast<decltype(table.name)>(dlsym(library, #name)))
#define KWELD_REQUIRED(name) missing += KWELD_OPTIONAL(name) ? "" : " " #name
  KWELD_REQUIRED(clGetPlatformIDs);
  KWELD_REQUIRED(clGetPlatformInfo);
  KWELD_REQUIRED(clGetExtensionFunctionAddressForPlatform);
  KWELD_REQUIRED(clGetDeviceIDs);
  KWELD_REQUIRED(clGetDeviceInfo);
  KWELD_REQUIRED(clCreateContext);
  KWELD_REQUIRED(clRetainContext);
  KWELD_REQUIRED(clReleaseContext);
  KWELD_REQUIRED(clCreateCommandQueue);
  KWELD_REQUIRED(clRetainCommandQueue);
  KWELD_REQUIRED(clReleaseCommandQueue);
  KWELD_REQUIRED(clGetCommandQueueInfo);
  KWELD_REQUIRED(clCreateBuffer);
  KWELD_REQUIRED(clCreateSubBuffer);
  KWELD_REQUIRED(clCreateImage);
  KWELD_REQUIRED(clGetImageInfo);
  KWELD_REQUIRED(clCreateSampler);
  KWELD_REQUIRED(clReleaseSampler);
  KWELD_REQUIRED(clRetainMemObject);
  KWELD_REQUIRED(clReleaseMemObject);
  KWELD_REQUIRED(clGetMemObjectInfo);
  KWELD_REQUIRED(clCreateProgramWithSource);
  KWELD_REQUIRED(clCreateProgramWithBinary);
  KWELD_REQUIRED(clRetainProgram);
  KWELD_REQUIRED(clReleaseProgram);
  KWELD_REQUIRED(clBuildProgram);
  KWELD_REQUIRED(clCompileProgram);
  KWELD_REQUIRED(clLinkProgram);
  KWELD_REQUIRED(clGetProgramInfo);
  KWELD_REQUIRED(clGetProgramBuildInfo);
  KWELD_REQUIRED(clCreateKernel);
  KWELD_REQUIRED(clRetainKernel);
  KWELD_REQUIRED(clReleaseKernel);
  KWELD_REQUIRED(clSetKernelArg);
  KWELD_REQUIRED(clGetKernelInfo);
  KWELD_REQUIRED(clGetKernelArgInfo);
  KWELD_REQUIRED(clGetKernelWorkGroupInfo);
  KWELD_REQUIRED(clWaitForEvents);
  KWELD_REQUIRED(clGetEventInfo);
  KWELD_REQUIRED(clRetainEvent);
  KWELD_REQUIRED(clReleaseEvent);
  KWELD_REQUIRED(clSetEventCallback);
  KWELD_REQUIRED(clGetEventProfilingInfo);
  KWELD_REQUIRED(clFlush);
  KWELD_REQUIRED(clFinish);
  KWELD_REQUIRED(clEnqueueNDRangeKernel);
  KWELD_REQUIRED(clEnqueueReadBuffer);
  KWELD_REQUIRED(clEnqueueWriteBuffer);
  KWELD_REQUIRED(clEnqueueCopyBuffer);
  KWELD_REQUIRED(clEnqueueFillBuffer);
  KWELD_REQUIRED(clEnqueueReadImage);
  KWELD_REQUIRED(clEnqueueCopyImage);
  KWELD_REQUIRED(clEnqueueMapBuffer);
  KWELD_REQUIRED(clEnqueueUnmapMemObject);
  KWELD_REQUIRED(clEnqueueMarkerWithWaitList);
  KWELD_OPTIONAL(clCreateProgramWithIL);
  KWELD_OPTIONAL(clSetProgramSpecializationConstant);
  KWELD_OPTIONAL(clSVMAlloc);
  KWELD_OPTIONAL(clSVMFree);
  KWELD_OPTIONAL(clSetKernelArgSVMPointer);
  KWELD_OPTIONAL(clSetKernelExecInfo);
  KWELD_OPTIONAL(clEnqueueSVMMemcpy);
  KWELD_OPTIONAL(clEnqueueSVMMemFill);
#undef KWELD_REQUIRED
#undef KWELD_OPTIONAL
  if (!missing.empty())
    return fail(ErrorKind::no_device, "the OpenCL loader is older than 1.2: it lacks" + missing);
  return &table;
}

ErrorKind kind_of(cl_int status) {
  switch (status) {
  case CL_MEM_OBJECT_ALLOCATION_FAILURE:
  case CL_OUT_OF_HOST_MEMORY:
  case CL_INVALID_BUFFER_SIZE:
    return ErrorKind::out_of_memory;
  case CL_DEVICE_NOT_AVAILABLE:
    return ErrorKind::device_lost;
  case CL_BUILD_PROGRAM_FAILURE:
  case CL_COMPILE_PROGRAM_FAILURE:
  case CL_LINK_PROGRAM_FAILURE:
    return ErrorKind::build_failed;
  case CL_INVALID_ARG_INDEX:
  case CL_INVALID_ARG_VALUE:
  case CL_INVALID_ARG_SIZE:
  case CL_INVALID_KERNEL_ARGS:
    return ErrorKind::kernel_argument;
  case CL_INVALID_KERNEL_NAME:
  case CL_INVALID_WORK_GROUP_SIZE:
  case CL_INVALID_WORK_ITEM_SIZE:
  case CL_INVALID_GLOBAL_OFFSET:
  case CL_INVALID_GLOBAL_WORK_SIZE:
  case CL_MISALIGNED_SUB_BUFFER_OFFSET:
  case CL_MEM_COPY_OVERLAP:
  case CL_PROFILING_INFO_NOT_AVAILABLE:
    return ErrorKind::invalid_argument;
  default:
    return ErrorKind::driver;
  }
}

} // namespace

Result<const Dispatch *> load_icd_loader() {
  // Never destroyed: queues may be made while the process exits.
  static const auto &loader = *new Result<const Dispatch *>(open_loader());
  return loader;
}

std::string status_name(cl_int status) {
  switch (status) {
#define KWELD_STATUS(name)                                                                         \
  case name:                                                                                       \
    return #name
    KWELD_STATUS(CL_SUCCESS);
    KWELD_STATUS(CL_DEVICE_NOT_FOUND);
    KWELD_STATUS(CL_DEVICE_NOT_AVAILABLE);
    KWELD_STATUS(CL_COMPILER_NOT_AVAILABLE);
    KWELD_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    KWELD_STATUS(CL_OUT_OF_RESOURCES);
    KWELD_STATUS(CL_OUT_OF_HOST_MEMORY);
    KWELD_STATUS(CL_PROFILING_INFO_NOT_AVAILABLE);
    KWELD_STATUS(CL_MEM_COPY_OVERLAP);
    KWELD_STATUS(CL_BUILD_PROGRAM_FAILURE);
    KWELD_STATUS(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    KWELD_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    KWELD_STATUS(CL_COMPILE_PROGRAM_FAILURE);
    KWELD_STATUS(CL_LINK_PROGRAM_FAILURE);
    KWELD_STATUS(CL_INVALID_VALUE);
    KWELD_STATUS(CL_INVALID_PLATFORM);
    KWELD_STATUS(CL_INVALID_DEVICE);
    KWELD_STATUS(CL_INVALID_CONTEXT);
    KWELD_STATUS(CL_INVALID_QUEUE_PROPERTIES);
    KWELD_STATUS(CL_INVALID_COMMAND_QUEUE);
    KWELD_STATUS(CL_INVALID_MEM_OBJECT);
    KWELD_STATUS(CL_INVALID_BINARY);
    KWELD_STATUS(CL_INVALID_BUILD_OPTIONS);
    KWELD_STATUS(CL_INVALID_COMPILER_OPTIONS);
    KWELD_STATUS(CL_INVALID_LINKER_OPTIONS);
    KWELD_STATUS(CL_INVALID_PROGRAM);
    KWELD_STATUS(CL_INVALID_PROGRAM_EXECUTABLE);
    KWELD_STATUS(CL_INVALID_KERNEL_NAME);
    KWELD_STATUS(CL_INVALID_KERNEL);
    KWELD_STATUS(CL_INVALID_ARG_INDEX);
    KWELD_STATUS(CL_INVALID_ARG_VALUE);
    KWELD_STATUS(CL_INVALID_ARG_SIZE);
    KWELD_STATUS(CL_INVALID_KERNEL_ARGS);
    KWELD_STATUS(CL_INVALID_WORK_DIMENSION);
    KWELD_STATUS(CL_INVALID_WORK_GROUP_SIZE);
    KWELD_STATUS(CL_INVALID_WORK_ITEM_SIZE);
    KWELD_STATUS(CL_INVALID_GLOBAL_OFFSET);
    KWELD_STATUS(CL_INVALID_GLOBAL_WORK_SIZE);
    KWELD_STATUS(CL_INVALID_EVENT_WAIT_LIST);
    KWELD_STATUS(CL_INVALID_EVENT);
    KWELD_STATUS(CL_INVALID_OPERATION);
    KWELD_STATUS(CL_INVALID_BUFFER_SIZE);
    KWELD_STATUS(CL_INVALID_SPEC_ID);
    KWELD_STATUS(CL_PLATFORM_NOT_FOUND_KHR);
#undef KWELD_STATUS
  default:
    return "OpenCL error " + std::to_string(status);
  }
}

tl::unexpected<Error> driver_error(std::string_view call, cl_int status) {
  return fail(kind_of(status), std::string(call) + " failed with " + status_name(status), status);
}

} // namespace kweld::opencl
