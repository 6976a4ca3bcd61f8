#pragma once

#include "runtime/backends/opencl/driver.h"

#include <string_view>

// Each kind of object has a file, NAME_calls.cpp, which puts its entry points into the table.

namespace kweld::layer {

void add_context_calls(opencl::Dispatch &table);
void add_queue_calls(opencl::Dispatch &table);
void add_memory_calls(opencl::Dispatch &table);
void add_pointer_calls(opencl::Dispatch &table);
void add_program_calls(opencl::Dispatch &table);
void add_kernel_calls(opencl::Dispatch &table);
void add_launch_calls(opencl::Dispatch &table);
void add_event_calls(opencl::Dispatch &table);
void add_extension_calls(opencl::Dispatch &table);

/// Our entry point for an extension function of that kind of object, or null.
void *queue_extension(std::string_view name);
void *memory_extension(std::string_view name);
void *pointer_extension(std::string_view name);
void *program_extension(std::string_view name);

/// The driver's own extension function, for the platform of the context. Null if it has none.
void *driver_extension(cl_context context, const char *name);

/// How a function fails that returns an object or an address.
inline std::nullptr_t refuse_creation(cl_int *status, cl_int error = CL_INVALID_CONTEXT) {
  if (status)
    *status = error;
  return nullptr;
}

template <class Function> void *address_of(Function *function) {
  return reinterpret_cast<void *>(function);
}

} // namespace kweld::layer
