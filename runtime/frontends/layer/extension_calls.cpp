// Functions that a program fetches by address bypass the loader, so we hand out our own.
#include "runtime/frontends/layer/entry_points.h"
#include "runtime/frontends/layer/proxy.h"
#include "runtime/record/journal.h"
#include "runtime/record/process.h"

#include <algorithm>
#include <array>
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
                                        "clGetImageRequirementsInfoEXT",
                                        "clCreateSubDevicesEXT",
                                        "clRetainDeviceEXT",
                                        "clReleaseDeviceEXT"};
  return std::ranges::find(names, name) != std::end(names);
}

/// An unknown function may enqueue, wait or share memory in ways that we cannot follow.
void disable_recording(const std::string &name) {
  static std::atomic<bool> done{false};
  if (done)
    return;
  record::recording_disabled = true;
  for (const auto &session : record::all_sessions()) {
    const Lock lock(*session);
    session->flush_all(name);
  }
  for (const auto &proxy : layer->proxies.all()) {
    const Lock lock(proxy->context());
    proxy->link_handle();
  }
  if (!done.exchange(true))
    record::note_refusal(Reason::unknown_extension, name);
}

/// Many programs fetch every function and call few, so we stand aside at the first call. OpenCL's
/// functions take only integers and pointers, and the caller cleans up, so a relay that passes on
/// more words than were given works for any of them.
using Word = std::uintptr_t;
using Relayed = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                         Word, Word, Word, Word);

struct Relay {
  std::string name;
  void *function = nullptr;
};

constexpr std::size_t relay_count = 128;

/// An entry is written once, before its relay is handed out.
std::array<Relay, relay_count> &relays() {
  static auto *const all = new std::array<Relay, relay_count>;
  return *all;
}

[[gnu::noinline]] Relayed enter_relay(std::size_t index) {
  disable_recording(relays()[index].name);
  return reinterpret_cast<Relayed>(relays()[index].function);
}

template <std::size_t index, class... Words> Word relay(Words... words) {
  return enter_relay(index)(words...);
}

template <std::size_t... index>
constexpr std::array<Relayed, relay_count> relay_entries(std::index_sequence<index...>) {
  return {relay<index>...};
}

void *relay_for(const char *name, void *function) {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto free = std::ranges::find_if(
      relays(), [&](const Relay &each) { return !each.function || each.function == function; });
  if (free == relays().end()) {
    lock.unlock();
    disable_recording(name);
    return function;
  }
  if (!free->function)
    *free = {name, function};
  constexpr auto entries = relay_entries(std::make_index_sequence<relay_count>());
  return reinterpret_cast<void *>(entries[free - relays().begin()]);
}

/// Filled when the layer starts, and never destroyed.
auto &own_extensions = *new std::map<std::string_view, void *>;

void *intercept(const char *name, void *function) {
  if (!function || is_harmless(name))
    return function;
  const auto ours = own_extensions.find(name);
  return ours != own_extensions.end() ? ours->second : relay_for(name, function);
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
