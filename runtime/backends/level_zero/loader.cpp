#include "runtime/backends/level_zero/loader.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace kweld::level_zero {
namespace {

constexpr const char *loader_name = "libze_loader.so.1";

Functions functions;
auto &started_drivers = *new std::vector<ze_driver_handle_t>;
std::atomic<bool> has_own_driver = false;
std::atomic<bool> exiting = false;
std::atomic<unsigned> exit_delays = 0;

void stop_calling_the_driver() {
  exiting = true;
  // Bounded, because a forked child inherits the count without the threads behind it.
  for (int waited = 0; exit_delays > 0 && waited < 1000; ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

Result<> find_functions(void *library) {
  constexpr bool required = true;
  constexpr bool optional = false;
  const char *missing = nullptr;
  const auto find = [&](const char *name, bool needed) {
    void *address = dlsym(library, name);
    if (!address && needed)
      missing = name;
    return address;
  };
#define KWELD_ZE(name, need) functions.name = reinterpret_cast<decltype(&name)>(find(#name, need));
#include "runtime/backends/level_zero/functions.def"
#undef KWELD_ZE
  if (missing)
    return fail(ErrorKind::no_device,
                std::string("the Level Zero loader is too old: it lacks ") + missing);
  return {};
}

/// Each way of starting finds only the drivers that have it, and the older one is deprecated.
ze_result_t find_drivers() {
  const auto add = [](auto get) {
    for (auto *driver :
         list_of<ze_driver_handle_t>("", get).value_or(std::vector<ze_driver_handle_t>()))
      if (std::ranges::count(started_drivers, driver) == 0)
        started_drivers.push_back(driver);
  };
  ze_init_driver_type_desc_t gpus{ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, nullptr,
                                  ZE_INIT_DRIVER_TYPE_FLAG_GPU};
  if (functions.zeInitDrivers)
    add([&](auto... out) { return functions.zeInitDrivers(out..., &gpus); });
  const ze_result_t result = functions.zeInit(ZE_INIT_FLAG_GPU_ONLY);
  if (result == ZE_RESULT_SUCCESS)
    add(functions.zeDriverGet);
  return started_drivers.empty() ? result : ZE_RESULT_SUCCESS;
}

Result<> start_drivers() {
  if (has_own_driver)
    return {};
  void *library = dlopen(loader_name, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return fail(ErrorKind::no_device,
                std::string("the Level Zero loader is not installed: ") + dlerror());
  KWELD_TRY(find_functions(library));
  if (const ze_result_t result = find_drivers())
    return fail(ErrorKind::no_device, "the Level Zero loader found no driver with a GPU", result);
  // Registered after the driver's own clean-up, so that it runs before it.
  std::atexit(stop_calling_the_driver);
  return {};
}

struct Meaning {
  ErrorKind kind;
  const char *text;
};

Meaning meaning_of(ze_result_t result) {
  switch (result) {
  case ZE_RESULT_ERROR_DEVICE_LOST:
  case ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET:
    return {ErrorKind::device_lost, "the device was lost: it hung, was reset or was removed"};
  case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
    return {ErrorKind::out_of_memory, "the host is out of memory"};
  case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
    return {ErrorKind::out_of_memory, "the device is out of memory"};
  case ZE_RESULT_ERROR_MODULE_BUILD_FAILURE:
  case ZE_RESULT_ERROR_MODULE_LINK_FAILURE:
    return {ErrorKind::build_failed, "the driver's compiler rejected it"};
  case ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED:
    return {ErrorKind::build_failed, "the module calls a function that it does not define"};
  case ZE_RESULT_ERROR_INVALID_NATIVE_BINARY:
    return {ErrorKind::build_failed, "the binary is damaged or is for another device"};
  case ZE_RESULT_ERROR_INVALID_KERNEL_NAME:
    return {ErrorKind::invalid_argument, "the module has no such kernel"};
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX:
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE:
    return {ErrorKind::kernel_argument, "it does not suit the kernel's parameter"};
  case ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION:
    return {ErrorKind::invalid_argument, "the kernel cannot run in work-groups of this size"};
  case ZE_RESULT_ERROR_INVALID_ARGUMENT:
    return {ErrorKind::invalid_argument, "an argument is invalid"};
  case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:
  case ZE_RESULT_ERROR_UNSUPPORTED_VERSION:
  case ZE_RESULT_ERROR_UNSUPPORTED_SIZE:
    return {ErrorKind::unsupported, "the driver does not support it"};
  default:
    return {ErrorKind::driver, "the driver failed"};
  }
}

} // namespace

Result<> open_loader() {
  static const auto *const outcome = new Result<>(start_drivers());
  return *outcome;
}

void use_driver(const Functions &driver) {
  functions = driver;
  has_own_driver = true;
  std::atexit(stop_calling_the_driver);
}

const Functions &ze() { return functions; }

const std::vector<ze_driver_handle_t> &drivers() { return started_drivers; }

bool driver_is_gone() { return exiting; }

ExitDelay::ExitDelay() { ++exit_delays; }
ExitDelay::~ExitDelay() { --exit_delays; }

tl::unexpected<Error> driver_error(ze_result_t result, std::string_view action) {
  const auto [kind, text] = meaning_of(result);
  char code[24];
  std::snprintf(code, sizeof code, " (error 0x%x)", static_cast<unsigned>(result));
  return fail(kind, "Level Zero could not " + std::string(action) + ": " + text + code, result);
}

} // namespace kweld::level_zero
