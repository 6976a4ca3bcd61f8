#include "runtime/frontends/layer/entry_points.h"
#include "runtime/record/process.h"

namespace kweld::layer {
namespace {

cl_context create_context(auto create, auto... arguments) {
  cl_context handle = create(arguments...);
  if (!handle)
    return handle;
  auto context = std::make_shared<ContextState>();
  context->handle = handle;
  context->devices = query_list<cl_device_id>(next().clGetContextInfo, handle, CL_CONTEXT_DEVICES);
  if (context->devices.empty())
    return handle;
  record::add_session(context);
  layer->contexts.add(handle, context);
  return handle;
}

} // namespace

void add_context_calls(opencl::Dispatch &table) {
  KWELD_INTERCEPT(table, clCreateContext, create_context);
  KWELD_INTERCEPT(table, clCreateContextFromType, create_context);
  KWELD_INTERCEPT(table, clRetainContext, retain_object<&Layer::contexts>);
  KWELD_INTERCEPT(table, clReleaseContext, release_object<&Layer::contexts>);
}

} // namespace kweld::layer
