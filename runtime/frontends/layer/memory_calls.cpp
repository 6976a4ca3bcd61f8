#include "runtime/frontends/layer/callbacks.h"
#include "runtime/frontends/layer/enqueue.h"
#include "runtime/record/process.h"

namespace kweld::layer {
namespace {

/// The engine takes two allocations to share no byte, so those that do are kept from it.
void find_aliases(ContextState &context, const std::shared_ptr<Storage> &storage) {
  const auto mark_aliased = [&](Storage &other) {
    if (other.all_held_uses > 0 || !other.buffer)
      context.flush_all("clCreateBuffer");
    storage->untracked = other.untracked = other.exposed = true;
    if (!other.buffer && other.allocation)
      context.engine->addresses().remove(other.address);
  };
  context.host_buffers.add(storage, mark_aliased);
  const auto start = reinterpret_cast<std::uintptr_t>(storage->address);
  for (auto below = std::make_reverse_iterator(context.pointers.lower_bound(start + storage->size));
       below != context.pointers.rend() && below->first + below->second->size > start; ++below)
    mark_aliased(*below->second);
}

cl_mem track_memory(cl_mem handle, MemoryState memory = {}) {
  memory.serial = layer->memories_made++;
  if (handle)
    layer->memories.add(handle, std::make_shared<MemoryState>(std::move(memory)));
  return handle;
}

bool is_unrestricted(cl_mem_flags flags) {
  return (flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) == 0;
}

/// Also an image that has its own memory.
cl_mem track_buffer(cl_mem handle, cl_context context, cl_mem_flags flags, std::size_t size,
                    void *host) {
  const auto owner = layer->contexts.find(context);
  if (!handle || !owner)
    return track_memory(handle);
  auto storage = std::make_shared<Storage>(Storage{{size}, owner.get(), handle});
  record::allocated_bytes += size;
  storage->unrestricted = is_unrestricted(flags);
  storage->filled = (flags & CL_MEM_COPY_HOST_PTR) != 0;
  // A vendor's flag can give the host pointer another meaning, or forbid some commands.
  constexpr cl_mem_flags standard_flags = (CL_MEM_HOST_NO_ACCESS << 1U) - 1;
  storage->untracked = (flags & ~standard_flags) != 0;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    storage->address = host;
    storage->exposed = true;
    const Lock lock(*owner);
    find_aliases(*owner, storage);
  }
  return track_memory(handle, {owner, std::move(storage)});
}

cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, std::size_t size,
                                 void *host, cl_int *status) {
  cl_mem handle = next().clCreateBuffer(context, flags, size, host, status);
  return track_buffer(handle, context, flags, size, host);
}

/// A property can import memory that others reach, or give the buffer an address.
cl_mem create_with_properties(auto create, cl_context context, const cl_mem_properties *properties,
                              cl_mem_flags flags, std::size_t size, void *host, cl_int *status) {
  cl_mem handle = create(context, properties, flags, size, host, status);
  return properties && *properties != 0 ? track_memory(handle)
                                        : track_buffer(handle, context, flags, size, host);
}

cl_mem create_opaque(auto create, auto... arguments) { return track_memory(create(arguments...)); }

cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                     const void *info, cl_int *status) {
  cl_mem handle = next().clCreateSubBuffer(parent, flags, type, info, status);
  const auto whole = layer->memories.find(parent);
  if (!handle || !whole || !whole->storage)
    return track_memory(handle);
  const Lock lock(*whole->context);
  Storage &storage = *whole->storage;
  if (type != CL_BUFFER_CREATE_TYPE_REGION) {
    storage.exposed = true;
    return track_memory(handle);
  }
  const auto &[origin, size] = *static_cast<const cl_buffer_region *>(info);
  ++storage.references;
  auto part = std::make_shared<Storage>(Storage{{size}, storage.session, handle});
  part->parent = whole->storage;
  part->origin = origin;
  part->unrestricted = storage.unrestricted && is_unrestricted(flags);
  return track_memory(handle, {whole->context, std::move(part), whole});
}

/// Of the whole buffer, if the handle is a sub-buffer's.
template <class Change> void change_storage(cl_mem handle, Change change) {
  if (const auto memory = layer->memories.find(handle); memory && memory->storage) {
    const Lock lock(*memory->context);
    change(memory->storage->whole());
  }
}

/// Of the host's memory that an image uses, with the gaps between its rows.
std::size_t bytes_spanned(const Image &image, const cl_image_desc &shape) {
  const auto &[width, height, depth] = image.extent;
  const std::size_t row =
      std::max(shape.image_row_pitch, std::size_t{width} * image.format.texel_bytes);
  const std::size_t layers = image.format.type == ImageType::line_array ? height : depth;
  return std::max(row * height * depth, shape.image_slice_pitch * layers);
}

/// An image that shares another object's memory is not followed, and keeps that one's stores.
cl_mem track_image(cl_mem handle, cl_context context, cl_mem_flags flags,
                   const cl_image_desc *shape, void *host, bool has_properties = false) {
  if (!handle)
    return handle;
  change_storage(shape->buffer, [](Storage &storage) { storage.exposed = true; });
  const auto image = opencl::describe_image(next(), handle);
  if (!image || has_properties || shape->buffer || shape->num_mip_levels > 1 ||
      shape->num_samples > 0)
    return track_memory(handle, {.parent = layer->memories.find(shape->buffer)});
  const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0;
  return track_buffer(handle, context, flags,
                      uses_host ? bytes_spanned(*image, *shape) : image->bytes(), host);
}

cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                const cl_image_format *format, const cl_image_desc *shape,
                                void *host, cl_int *status) {
  cl_mem handle = next().clCreateImage(context, flags, format, shape, host, status);
  return track_image(handle, context, flags, shape, host);
}

cl_mem create_image_with_properties(auto create, cl_context context,
                                    const cl_mem_properties *properties, cl_mem_flags flags,
                                    const cl_image_format *format, const cl_image_desc *shape,
                                    void *host, cl_int *status) {
  cl_mem handle = create(context, properties, flags, format, shape, host, status);
  return track_image(handle, context, flags, shape, host, properties && *properties != 0);
}

cl_mem create_plane(auto create, cl_context context, cl_mem_flags flags,
                    const cl_image_format *format, std::size_t width, std::size_t height,
                    std::size_t row, void *host, cl_int *status) {
  const cl_image_desc shape{.image_row_pitch = row};
  cl_mem handle = create(context, flags, format, width, height, row, host, status);
  return track_image(handle, context, flags, &shape, host);
}

cl_mem create_volume(auto create, cl_context context, cl_mem_flags flags,
                     const cl_image_format *format, std::size_t width, std::size_t height,
                     std::size_t depth, std::size_t row, std::size_t slice, void *host,
                     cl_int *status) {
  const cl_image_desc shape{.image_row_pitch = row, .image_slice_pitch = slice};
  cl_mem handle = create(context, flags, format, width, height, depth, row, slice, host, status);
  return track_image(handle, context, flags, &shape, host);
}

cl_int CL_API_CALL retain_memory(cl_mem handle) {
  const cl_int status = next().clRetainMemObject(handle);
  if (status == CL_SUCCESS && layer->memories.retain(handle))
    change_storage(handle, [](Storage &storage) {
      record::allocated_bytes += storage.references++ == 0 ? storage.size : 0;
    });
  return status;
}

void note_release(const std::shared_ptr<Storage> &storage) {
  if (storage->held_uses > 0)
    storage->self = storage;
  Storage &whole = storage->whole();
  if (--whole.references > 0)
    return;
  record::allocated_bytes -= whole.size;
  if (whole.unreachable() && whole.session->recorders.contains(storage->recorder))
    storage->recorder->note_release(*storage);
}

cl_int CL_API_CALL release_memory(cl_mem handle) {
  const auto memory = layer->memories.find(handle);
  if (memory && memory->storage) {
    const Lock lock(*memory->context);
    if (layer->memories.release(handle).object)
      note_release(memory->storage);
  } else {
    layer->memories.release(handle);
  }
  return next().clReleaseMemObject(handle);
}

cl_int CL_API_CALL get_memory_info(cl_mem handle, cl_mem_info name, std::size_t room, void *value,
                                   std::size_t *size_ret) {
  const auto memory = name == CL_MEM_REFERENCE_COUNT ? layer->memories.find(handle) : nullptr;
  if (!value || !memory || !memory->storage)
    return next().clGetMemObjectInfo(handle, name, room, value, size_ret);
  const Lock lock(*memory->context);
  const cl_int status = next().clGetMemObjectInfo(handle, name, room, value, size_ret);
  if (status == CL_SUCCESS && memory->storage->allocation)
    --*static_cast<cl_uint *>(value);
  return status;
}

cl_int CL_API_CALL set_destructor(cl_mem handle, void(CL_CALLBACK *function)(cl_mem, void *),
                                  void *data) {
  if (!function || !record::waits_for_trials())
    return next().clSetMemObjectDestructorCallback(handle, function, data);
  const auto relay = [=](cl_mem) { run_callback([=] { function(handle, data); }); };
  return set_callback<cl_mem>(relay, next().clSetMemObjectDestructorCallback, handle);
}

/// Absent for an image, which the driver would reject.
std::optional<Region> buffer_region(const QueueState &queue, cl_mem buffer, std::size_t offset,
                                    std::size_t size) {
  const auto region = region_of(queue, buffer, offset, size);
  return region && !opencl::describe_image(next(), buffer) ? region : std::nullopt;
}

cl_int fill_buffer(auto fill, cl_command_queue handle, cl_mem buffer, const void *pattern,
                   std::size_t pattern_size, std::size_t offset, std::size_t size, auto... events) {
  const auto describe = [&](QueueState &queue, Command &command) {
    return describe_fill(command, CL_COMMAND_FILL_BUFFER,
                         buffer_region(queue, buffer, offset, size), pattern, pattern_size);
  };
  return record_or_forward(observed_queue(handle), {fill.name, handle, events...}, describe, fill,
                           buffer, pattern, pattern_size, offset, size);
}

cl_int copy_buffer(auto copy, cl_command_queue handle, cl_mem source, cl_mem target,
                   std::size_t source_offset, std::size_t target_offset, std::size_t size,
                   auto... events) {
  const auto describe = [&](QueueState &queue, Command &command) {
    return describe_copy(command, CL_COMMAND_COPY_BUFFER,
                         buffer_region(queue, target, target_offset, size),
                         buffer_region(queue, source, source_offset, size));
  };
  return record_or_forward(observed_queue(handle), {copy.name, handle, events...}, describe, copy,
                           source, target, source_offset, target_offset, size);
}

void *map_memory(auto map, cl_command_queue queue, cl_mem buffer, auto... rest) {
  void *mapped = forward_in_order(map, queue, buffer, rest...);
  if (mapped)
    change_storage(buffer, [](Storage &storage) { ++storage.maps; });
  return mapped;
}

cl_int unmap_memory(auto unmap, cl_command_queue queue, cl_mem buffer, auto... rest) {
  const cl_int status = forward_in_order(unmap, queue, buffer, rest...);
  if (status == CL_SUCCESS)
    change_storage(buffer, [](Storage &storage) { storage.maps -= storage.maps > 0 ? 1 : 0; });
  return status;
}

void add_opaque_memory_calls(opencl::Dispatch &table) {
  KWELD_INTERCEPT(table, clCreatePipe, create_opaque);
  KWELD_INTERCEPT(table, clCreateFromGLBuffer, create_opaque);
  KWELD_INTERCEPT(table, clCreateFromGLTexture, create_opaque);
  KWELD_INTERCEPT(table, clCreateFromGLTexture2D, create_opaque);
  KWELD_INTERCEPT(table, clCreateFromGLTexture3D, create_opaque);
  KWELD_INTERCEPT(table, clCreateFromGLRenderbuffer, create_opaque);
  KWELD_INTERCEPT(table, clCreateFromEGLImageKHR, create_opaque);
}

void add_transfer_calls(opencl::Dispatch &table) {
  KWELD_INTERCEPT(table, clEnqueueFillBuffer, fill_buffer);
  KWELD_INTERCEPT(table, clEnqueueCopyBuffer, copy_buffer);
  KWELD_INTERCEPT(table, clEnqueueMapBuffer, map_memory);
  KWELD_INTERCEPT(table, clEnqueueUnmapMemObject, unmap_memory);
  KWELD_INTERCEPT(table, clEnqueueReadBuffer, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueWriteBuffer, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueReadBufferRect, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueWriteBufferRect, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueCopyBufferRect, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueMigrateMemObjects, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueReadImage, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueWriteImage, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueCopyImage, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueFillImage, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueMapImage, map_memory);
  KWELD_INTERCEPT(table, clEnqueueCopyImageToBuffer, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueCopyBufferToImage, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueAcquireGLObjects, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueReleaseGLObjects, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueAcquireEGLObjectsKHR, forward_in_order);
  KWELD_INTERCEPT(table, clEnqueueReleaseEGLObjectsKHR, forward_in_order);
}

} // namespace

void add_memory_calls(opencl::Dispatch &table) {
  table.clCreateBuffer = create_buffer;
  KWELD_INTERCEPT(table, clCreateBufferWithProperties, create_with_properties);
  KWELD_INTERCEPT_EXTENSION(clCreateBufferWithPropertiesINTEL, create_with_properties);
  table.clCreateSubBuffer = create_sub_buffer;
  table.clCreateImage = create_image;
  KWELD_INTERCEPT(table, clCreateImageWithProperties, create_image_with_properties);
  KWELD_INTERCEPT(table, clCreateImage2D, create_plane);
  KWELD_INTERCEPT(table, clCreateImage3D, create_volume);
  table.clRetainMemObject = retain_memory;
  table.clReleaseMemObject = release_memory;
  table.clGetMemObjectInfo = get_memory_info;
  table.clSetMemObjectDestructorCallback = set_destructor;
  add_opaque_memory_calls(table);
  add_transfer_calls(table);
}

} // namespace kweld::layer
