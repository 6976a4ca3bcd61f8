#pragma once

#include "runtime/backends/opencl/driver.h"
#include "runtime/execute/backend.h"

// Lets the engine work on objects that a program made itself. Each wrapper retains its handle and
// releases it when it dies. Every `Context`, `Allocation` and so on here must be this back end's.

namespace kweld::opencl {

Result<Device> describe_device(const Dispatch &cl, cl_device_id device);

/// One device of the context. Allocations and events may pass between the wrappers of one context.
Result<std::shared_ptr<Context>> adopt_context(const Dispatch &cl, cl_context context,
                                               cl_device_id device);

Result<std::shared_ptr<DriverQueue>> adopt_queue(Context &context, cl_command_queue queue);

/// For an argument with an offset, the back end makes a sub-buffer of its own, which dies with the
/// wrapper. So a sub-buffer may be adopted only if unfused launches name its start. An image that
/// `describe_image` knows is adopted so too, and has its own size.
std::shared_ptr<Allocation> adopt_buffer(Context &context, cl_mem buffer, std::uint64_t size);

/// Absent for a buffer, and for an image of depths, of a vendor's format or of a buffer's elements.
std::optional<Image> describe_image(const Dispatch &cl, cl_mem handle);
/// Its state. Absent if it has a vendor's mode.
std::optional<std::uint32_t> describe_sampler(const Dispatch &cl, cl_sampler sampler);

enum class PointerApi : std::uint8_t { svm, intel_usm };

/// The wrapper does not free the memory. `on_release` runs when it dies, if it is given: by then
/// no recorded launch names the memory, but issued ones may.
std::shared_ptr<Allocation> adopt_pointer(Context &context, PointerApi api, MemoryKind kind,
                                          void *address, std::uint64_t size,
                                          std::function<void()> on_release = nullptr);

/// A built program. Its `make_kernel` makes a kernel object of the engine's own, so launches never
/// disturb the arguments of the program's. A driver will not rebuild it while one of those lives.
std::shared_ptr<Module> adopt_program(Context &context, cl_program program);

DriverEventPtr adopt_event(Context &context, cl_event event);

/// These do not retain.
cl_event native_event(const DriverEvent &event);
cl_command_queue native_queue(const DriverQueue &queue);
/// Null for memory that has an address.
cl_mem native_buffer(const Allocation &memory);

} // namespace kweld::opencl
