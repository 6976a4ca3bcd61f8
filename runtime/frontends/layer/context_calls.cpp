#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/layer.h"
#include "runtime/record/process.h"

namespace kweld::layer {
namespace {

cl_context follow_context(cl_context handle) {
  if (!handle)
    return handle;
  auto context = std::make_shared<ContextState>();
  context->handle = handle;
  context->devices = ask_list<cl_device_id>(next().clGetContextInfo, handle, CL_CONTEXT_DEVICES);
  if (context->devices.empty())
    return handle;
  context->platform =
      ask<cl_platform_id>(next().clGetDeviceInfo, context->devices.front(), CL_DEVICE_PLATFORM);
  record::add_session(context);
  layer->contexts.add(handle, context);
  return handle;
}

} // namespace

void add_context_calls(opencl::Dispatch &table) {
  table.clCreateContext = [](auto... arguments) {
    return follow_context(next().clCreateContext(arguments...));
  };
  table.clCreateContextFromType = [](auto... arguments) {
    return follow_context(next().clCreateContextFromType(arguments...));
  };
  table.clRetainContext = retain_object<&Layer::contexts, &opencl::Dispatch::clRetainContext>;
  table.clReleaseContext = release_object<&Layer::contexts, &opencl::Dispatch::clReleaseContext>;
}

} // namespace kweld::layer
