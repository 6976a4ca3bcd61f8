#pragma once

#include "runtime/frontends/layer/layer.h"

#include <string_view>
#include <tuple>

// Each kind of object has a file, NAME_calls.cpp, which puts its entry points into the table.

namespace kweld::layer {

void add_context_calls(opencl::Dispatch &table);
void add_queue_calls(opencl::Dispatch &table);
void add_memory_calls(opencl::Dispatch &table);
void add_pointer_calls(opencl::Dispatch &table);
void add_program_calls(opencl::Dispatch &table);
void add_kernel_calls(opencl::Dispatch &table);
void add_launch_calls(opencl::Dispatch &table);
void add_marker_calls(opencl::Dispatch &table);
void add_event_calls(opencl::Dispatch &table);
void add_command_buffer_calls(opencl::Dispatch &table);
void add_extension_calls(opencl::Dispatch &table);

/// The function below ours that a call is meant for.
template <class Return, class... Parameters> struct Callee {
  std::string_view name;
  Return(CL_API_CALL *function)(Parameters...);

  Return operator()(Parameters... arguments) const { return function(arguments...); }

  /// Reports an error as the function would, without calling it.
  static Return fail(cl_int error, [[maybe_unused]] Parameters... arguments) {
    if constexpr (std::is_pointer_v<Return>) {
      if (cl_int *status = std::get<cl_int *>(std::tuple(arguments...)))
        *status = error;
      return nullptr;
    } else {
      return error;
    }
  }
};

/// Makes `handler(callee, arguments...)` the table's entry for a function.
#define KWELD_INTERCEPT(table, name, handler)                                                      \
  (table).name = [](auto... arguments) { return handler(Callee{#name, next().name}, arguments...); }

/// The driver's own extension function, for the platform of the object. Null if it has none.
void *driver_extension(cl_context context, const char *name);
void *driver_extension(cl_command_queue queue, const char *name);
void *driver_extension(cl_kernel kernel, const char *name);
void *driver_extension(cl_command_buffer_khr handle, const char *name);
constexpr cl_int invalid_handle(cl_command_buffer_khr) { return CL_INVALID_COMMAND_BUFFER_KHR; }
constexpr cl_int invalid_handle(cl_context) { return CL_INVALID_CONTEXT; }
constexpr cl_int invalid_handle(cl_command_queue) { return CL_INVALID_COMMAND_QUEUE; }
constexpr cl_int invalid_handle(cl_kernel) { return CL_INVALID_KERNEL; }

/// Such an entry for an extension function. It fails if the driver has none for its first argument.
#define KWELD_EXTENSION(name, handler)                                                             \
  static_cast<name##_fn>([](auto object, auto... rest) {                                           \
    const Callee callee{#name, reinterpret_cast<name##_fn>(driver_extension(object, #name))};      \
    return callee.function ? handler(callee, object, rest...)                                      \
                           : callee.fail(invalid_handle(object), object, rest...);                 \
  })

/// For good, since the program has called that function, which we do not know.
void disable_recording(const std::string &name);

/// A program that asks for the address of that function gets ours.
void add_extension(std::string_view name, void *ours);
#define KWELD_INTERCEPT_EXTENSION(name, handler)                                                   \
  add_extension(#name, reinterpret_cast<void *>(KWELD_EXTENSION(name, handler)))

/// Handlers for an object that needs nothing else done when its references change.
template <auto table> cl_int retain_object(auto retain, auto handle) {
  const cl_int status = retain(handle);
  if (status == CL_SUCCESS)
    (layer->*table).retain(handle);
  return status;
}

template <auto table> cl_int release_object(auto release, auto handle) {
  (layer->*table).release(handle);
  return release(handle);
}

} // namespace kweld::layer
