#include "runtime/layer/enqueue.h"
#include "runtime/layer/entry_points.h"
#include "runtime/layer/host_code.h"

namespace kweld::layer {
namespace {

bool share_bytes(const Storage &a, const Storage &b) {
  const auto start = [](const Storage &each) {
    return reinterpret_cast<std::uintptr_t>(each.address);
  };
  return start(a) < start(b) + b.size && start(b) < start(a) + a.size;
}

/// The engine takes two allocations to share no byte, so those that do are kept from it.
void find_aliases(Layer &layer, ContextState &context, const std::shared_ptr<Storage> &storage) {
  const auto compare = [&](Storage &other) {
    if (!share_bytes(*storage, other))
      return;
    layer.flush_all("clCreateBuffer");
    storage->untracked = other.untracked = other.exposed = true;
    if (!other.buffer && other.allocation)
      context.session->engine->addresses().remove(other.address);
  };
  std::erase_if(layer.host_buffers, [](const auto &each) { return each.expired(); });
  for (const auto &each : layer.host_buffers)
    if (const auto other = each.lock(); other && (other->references > 0 || other->held_uses > 0))
      compare(*other);
  for (const auto &[address, other] : context.pointers)
    compare(*other);
  layer.host_buffers.push_back(storage);
}

/// An object whose bytes we do not follow.
cl_mem follow_opaque(cl_mem handle) {
  if (handle)
    Locked()->memories.add(handle, std::make_shared<MemoryState>());
  return handle;
}

cl_mem follow_buffer(cl_mem handle, cl_context context, cl_mem_flags flags, std::size_t size,
                     void *host) {
  const Locked layer;
  const auto owner = layer->contexts.find(context);
  if (!handle || !owner)
    return follow_opaque(handle);
  auto storage = std::make_shared<Storage>(Storage{owner.get(), size, handle});
  // A vendor's flag can give the host pointer another meaning, or forbid some commands.
  constexpr cl_mem_flags standard_flags = (CL_MEM_HOST_NO_ACCESS << 1U) - 1;
  storage->untracked = (flags & ~standard_flags) != 0;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    storage->address = host;
    storage->exposed = true;
    find_aliases(*layer, *owner, storage);
  }
  layer->memories.add(handle, std::make_shared<MemoryState>(Region{std::move(storage), 0, size}));
  return handle;
}

/// A property can import memory that others reach, or give the buffer an address.
template <class Create>
cl_mem create_with_properties(Create create, cl_context context,
                              const cl_mem_properties *properties, cl_mem_flags flags,
                              std::size_t size, void *host, cl_int *status) {
  cl_mem handle = create(context, properties, flags, size, host, status);
  return properties && *properties != 0 ? follow_opaque(handle)
                                        : follow_buffer(handle, context, flags, size, host);
}

cl_mem CL_API_CALL create_buffer_intel(cl_context context, const cl_mem_properties *properties,
                                       cl_mem_flags flags, std::size_t size, void *host,
                                       cl_int *status) {
  const auto create = reinterpret_cast<clCreateBufferWithPropertiesINTEL_fn>(
      driver_extension(context, "clCreateBufferWithPropertiesINTEL"));
  return create ? create_with_properties(create, context, properties, flags, size, host, status)
                : refuse_creation(status);
}

cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                     const void *info, cl_int *status) {
  cl_mem handle = next().clCreateSubBuffer(parent, flags, type, info, status);
  const Locked layer;
  const auto whole = layer->memories.find(parent);
  if (!handle || !whole || !whole->region.storage)
    return follow_opaque(handle);
  Storage &storage = *whole->region.storage;
  if (type != CL_BUFFER_CREATE_TYPE_REGION) {
    storage.exposed = true;
    return follow_opaque(handle);
  }
  const auto &[origin, size] = *static_cast<const cl_buffer_region *>(info);
  ++storage.references;
  layer->memories.add(
      handle, std::make_shared<MemoryState>(Region{whole->region.storage, origin, size}, whole));
  return handle;
}

template <class Change> void change_storage(cl_mem handle, Change change) {
  const Locked layer;
  if (const auto memory = layer->memories.find(handle); memory && memory->region.storage)
    change(*memory->region.storage);
}

cl_mem follow_image(cl_mem handle, const cl_image_desc *description) {
  if (!handle)
    return handle;
  const Locked layer;
  change_storage(description->buffer, [](Storage &storage) { storage.exposed = true; });
  layer->memories.add(
      handle, std::make_shared<MemoryState>(Region{}, layer->memories.find(description->buffer)));
  return handle;
}

cl_int CL_API_CALL retain_memory(cl_mem handle) {
  const cl_int status = next().clRetainMemObject(handle);
  if (status != CL_SUCCESS)
    return status;
  const Locked layer;
  if (const MemoryState *memory = layer->memories.retain(handle); memory && memory->region.storage)
    ++memory->region.storage->references;
  return status;
}

cl_int CL_API_CALL release_memory(cl_mem handle) {
  {
    const Locked layer;
    auto [memory, was_last] = layer->memories.release(handle);
    Storage *storage = memory ? memory->region.storage.get() : nullptr;
    if (storage && --storage->references == 0 && storage->held_uses > 0 && storage->unreachable())
      for (const auto &queue : layer->holding)
        queue->note_temporary(*storage);
    if (was_last)
      layer->retired.push_back(std::move(memory));
  }
  return next().clReleaseMemObject(handle);
}

cl_int CL_API_CALL get_memory_info(cl_mem handle, cl_mem_info name, std::size_t room, void *value,
                                   std::size_t *size_ret) {
  if (name != CL_MEM_REFERENCE_COUNT || !value)
    return next().clGetMemObjectInfo(handle, name, room, value, size_ret);
  const Locked layer;
  const cl_int status = next().clGetMemObjectInfo(handle, name, room, value, size_ret);
  change_storage(handle, [&](const Storage &storage) {
    if (status == CL_SUCCESS && storage.buffer == handle && storage.allocation)
      --*static_cast<cl_uint *>(value);
  });
  return status;
}

cl_int CL_API_CALL set_destructor(cl_mem handle, void(CL_CALLBACK *function)(cl_mem, void *),
                                  void *data) {
  if (!function || !relays_callbacks())
    return next().clSetMemObjectDestructorCallback(handle, function, data);
  using Call = std::function<void()>;
  const auto relay = [](cl_mem, void *call) {
    run_callback(std::move(*std::unique_ptr<Call>(static_cast<Call *>(call))));
  };
  auto *call = new Call([=] { function(handle, data); });
  const cl_int status = next().clSetMemObjectDestructorCallback(handle, relay, call);
  if (status != CL_SUCCESS)
    delete call;
  return status;
}

cl_int CL_API_CALL fill_buffer(cl_command_queue handle, cl_mem buffer, const void *pattern,
                               std::size_t pattern_size, std::size_t offset, std::size_t size,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  return record_or_forward(
      {"clEnqueueFillBuffer", handle, wait_count, wait_list, event},
      [&](Layer &layer, Recorder &queue, Session &session) -> std::optional<Command> {
        if (pattern_size == 0 || offset % pattern_size != 0)
          return std::nullopt;
        return describe_fill(session, CL_COMMAND_FILL_BUFFER,
                             region_of(layer, queue, buffer, offset, size), pattern, pattern_size);
      },
      [&](const cl_event *waits) {
        return next().clEnqueueFillBuffer(handle, buffer, pattern, pattern_size, offset, size,
                                          wait_count, waits, event);
      });
}

cl_int CL_API_CALL copy_buffer(cl_command_queue handle, cl_mem source, cl_mem target,
                               std::size_t source_offset, std::size_t target_offset,
                               std::size_t size, cl_uint wait_count, const cl_event *wait_list,
                               cl_event *event) {
  return record_or_forward(
      {"clEnqueueCopyBuffer", handle, wait_count, wait_list, event},
      [&](Layer &layer, Recorder &queue, Session &session) {
        return describe_copy(session, CL_COMMAND_COPY_BUFFER,
                             region_of(layer, queue, target, target_offset, size),
                             region_of(layer, queue, source, source_offset, size));
      },
      [&](const cl_event *waits) {
        return next().clEnqueueCopyBuffer(handle, source, target, source_offset, target_offset,
                                          size, wait_count, waits, event);
      });
}

void add_map_calls(opencl::Dispatch &table) {
  table.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
    void *mapped =
        forward_in_order("clEnqueueMapBuffer", next().clEnqueueMapBuffer, queue, buffer, rest...);
    if (mapped)
      change_storage(buffer, [](Storage &storage) { ++storage.maps; });
    return mapped;
  };
  table.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
    const cl_int status = forward_in_order("clEnqueueUnmapMemObject",
                                           next().clEnqueueUnmapMemObject, queue, buffer, rest...);
    if (status == CL_SUCCESS)
      change_storage(buffer, [](Storage &storage) { storage.maps -= storage.maps > 0 ? 1 : 0; });
    return status;
  };
}

#define KWELD_FOLLOW_OPAQUE(table, name)                                                           \
  (table).name = [](auto... arguments) { return follow_opaque(next().name(arguments...)); }

void add_opaque_memory_calls(opencl::Dispatch &table) {
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, auto... rest) {
    return follow_image(next().clCreateImage(context, flags, format, description, rest...),
                        description);
  };
  table.clCreateImageWithProperties = [](cl_context context, const cl_mem_properties *properties,
                                         cl_mem_flags flags, const cl_image_format *format,
                                         const cl_image_desc *description, auto... rest) {
    return follow_image(next().clCreateImageWithProperties(context, properties, flags, format,
                                                           description, rest...),
                        description);
  };
  KWELD_FOLLOW_OPAQUE(table, clCreateImage2D);
  KWELD_FOLLOW_OPAQUE(table, clCreateImage3D);
  KWELD_FOLLOW_OPAQUE(table, clCreatePipe);
  KWELD_FOLLOW_OPAQUE(table, clCreateFromGLBuffer);
  KWELD_FOLLOW_OPAQUE(table, clCreateFromGLTexture);
  KWELD_FOLLOW_OPAQUE(table, clCreateFromGLTexture2D);
  KWELD_FOLLOW_OPAQUE(table, clCreateFromGLTexture3D);
  KWELD_FOLLOW_OPAQUE(table, clCreateFromGLRenderbuffer);
  KWELD_FOLLOW_OPAQUE(table, clCreateFromEGLImageKHR);
}

void add_transfer_calls(opencl::Dispatch &table) {
  table.clEnqueueFillBuffer = fill_buffer;
  table.clEnqueueCopyBuffer = copy_buffer;
  KWELD_FORWARD_IN_ORDER(table, clEnqueueReadBuffer);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueWriteBuffer);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueReadBufferRect);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueWriteBufferRect);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueCopyBufferRect);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueMigrateMemObjects);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueReadImage);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueWriteImage);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueCopyImage);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueFillImage);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueMapImage);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueCopyImageToBuffer);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueCopyBufferToImage);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueAcquireGLObjects);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueReleaseGLObjects);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueAcquireEGLObjectsKHR);
  KWELD_FORWARD_IN_ORDER(table, clEnqueueReleaseEGLObjectsKHR);
}

} // namespace

void add_memory_calls(opencl::Dispatch &table) {
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, std::size_t size, void *host,
                            cl_int *status) {
    return follow_buffer(next().clCreateBuffer(context, flags, size, host, status), context, flags,
                         size, host);
  };
  table.clCreateBufferWithProperties = [](auto... arguments) {
    return create_with_properties(next().clCreateBufferWithProperties, arguments...);
  };
  table.clCreateSubBuffer = create_sub_buffer;
  table.clRetainMemObject = retain_memory;
  table.clReleaseMemObject = release_memory;
  table.clGetMemObjectInfo = get_memory_info;
  table.clSetMemObjectDestructorCallback = set_destructor;
  add_map_calls(table);
  add_opaque_memory_calls(table);
  add_transfer_calls(table);
}

void *memory_extension(std::string_view name) {
  return name == "clCreateBufferWithPropertiesINTEL" ? address_of(create_buffer_intel) : nullptr;
}

} // namespace kweld::layer
