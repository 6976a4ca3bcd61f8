// Functions that a program fetches by address bypass the loader, so we hand out our own.
#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/proxy.h"
#include "runtime/record/relays.h"

#include <algorithm>
#include <map>

namespace kweld::layer {
namespace {

/// These touch nothing that we hold back or follow.
bool is_harmless(std::string_view name) {
  constexpr std::string_view names[] = {"clGetICDLoaderInfoOCLICD",
                                        "clIcdGetPlatformIDsKHR",
                                        "clGetGLContextInfoKHR",
                                        "clGetGLObjectInfo",
                                        "clGetGLTextureInfo",
                                        "clGetKernelSubGroupInfoKHR",
                                        "clGetKernelSuggestedLocalWorkSizeKHR",
                                        "clGetKernelSuggestedLocalWorkSizeINTEL",
                                        "clGetMemAllocInfoINTEL",
                                        "clGetDeviceFunctionPointerINTEL",
                                        "clGetDeviceGlobalVariablePointerINTEL",
                                        "clGetImageRequirementsInfoEXT",
                                        "clCreateSubDevicesEXT",
                                        "clRetainDeviceEXT",
                                        "clReleaseDeviceEXT"};
  return std::ranges::find(names, name) != std::end(names);
}

/// Filled when the layer starts, and never destroyed.
auto &own_extensions = *new std::map<std::string_view, void *>;

void *intercept(const char *name, void *function) {
  if (!function || is_harmless(name))
    return function;
  const auto ours = own_extensions.find(name);
  return ours != own_extensions.end() ? ours->second
                                      : record::relay_for(name, function, disable_recording);
}

void *find_in_driver(cl_context context, const char *name) {
  const auto devices =
      query_list<cl_device_id>(next().clGetContextInfo, context, CL_CONTEXT_DEVICES);
  if (devices.empty())
    return nullptr;
  return next().clGetExtensionFunctionAddressForPlatform(
      query_value<cl_platform_id>(next().clGetDeviceInfo, devices.front(), CL_DEVICE_PLATFORM),
      name);
}

} // namespace

void disable_recording(const std::string &name) {
  record::stand_aside(name, [] {
    for (const auto &proxy : layer->proxies.all()) {
      const Lock lock(proxy->context());
      proxy->link_handle();
    }
  });
}

void add_extension(std::string_view name, void *ours) { own_extensions[name] = ours; }

void *driver_extension(cl_context handle, const char *name) {
  const auto context = layer->contexts.find(handle);
  if (!context)
    return find_in_driver(handle, name);
  const Lock lock(*context);
  void *&function = context->extensions[name];
  if (!function)
    function = find_in_driver(handle, name);
  return function;
}

void *driver_extension(cl_command_queue queue, const char *name) {
  return driver_extension(
      query_value<cl_context>(next().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), name);
}

void *driver_extension(cl_kernel kernel, const char *name) {
  return driver_extension(
      query_value<cl_context>(next().clGetKernelInfo, kernel, CL_KERNEL_CONTEXT), name);
}

void add_extension_calls(opencl::Dispatch &table) {
  table.clGetExtensionFunctionAddress = [](const char *name) {
    return intercept(name, next().clGetExtensionFunctionAddress(name));
  };
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char *name) {
    return intercept(name, next().clGetExtensionFunctionAddressForPlatform(platform, name));
  };
}

} // namespace kweld::layer
