#include "runtime/layer/enqueue.h"

#include "runtime/engine/launches.h"

#include <bit>

namespace kweld::layer {
namespace {

std::optional<Region> part_of(const Region &whole, std::uint64_t offset, std::uint64_t size) {
  if (!whole.storage || whole.storage->untracked || whole.storage->references == 0 ||
      offset > whole.size || size > whole.size - offset)
    return std::nullopt;
  return Region{whole.storage, whole.offset + offset, size};
}

} // namespace

Way make_way(Layer &layer, const Enqueue &enqueue) {
  Recorder *queue = layer.queues.peek(enqueue.queue);
  if (queue)
    queue->flush(layer, enqueue.call);
  return {{layer, enqueue.wait_count, enqueue.wait_list, enqueue.call},
          queue ? queue->take_failure() : CL_SUCCESS};
}

std::optional<Region> region_of(const Layer &layer, const Recorder &queue, cl_mem buffer,
                                std::size_t offset, std::size_t size) {
  const auto memory = layer.memories.find(buffer);
  if (!memory || !memory->region.storage || memory->region.storage->context != &queue.context() ||
      memory->region.offset % queue.context().session->buffer_alignment != 0)
    return std::nullopt;
  return part_of(memory->region, offset, size);
}

std::optional<Region> region_of(const ContextState &context, const void *address,
                                std::size_t size) {
  const auto where = reinterpret_cast<std::uintptr_t>(address);
  const auto after = context.pointers.upper_bound(where);
  if (after == context.pointers.begin())
    return std::nullopt;
  const auto &[start, storage] = *std::prev(after);
  return part_of({storage, 0, storage->size}, where - start, size);
}

std::optional<Command> describe_fill(Session &session, cl_command_type type,
                                     const std::optional<Region> &target, const void *pattern,
                                     std::size_t pattern_size) {
  constexpr std::size_t longest_pattern = 128;
  if (!target || target->size == 0 || !pattern || !std::has_single_bit(pattern_size) ||
      pattern_size > longest_pattern || target->size % pattern_size != 0 ||
      (target->offset + reinterpret_cast<std::uintptr_t>(target->storage->address)) %
              pattern_size !=
          0 ||
      target->offset % pattern_size != 0)
    return std::nullopt;
  return Command{.type = type,
                 .launch =
                     fill_launch(allocation_for(session, *target->storage), target->offset,
                                 target->size, {static_cast<const char *>(pattern), pattern_size}),
                 .storages = {target->storage}};
}

std::optional<Command> describe_copy(Session &session, cl_command_type type,
                                     const std::optional<Region> &target,
                                     const std::optional<Region> &source) {
  if (!target || !source || target->size == 0)
    return std::nullopt;
  const bool overlap = target->storage == source->storage &&
                       target->offset < source->offset + source->size &&
                       source->offset < target->offset + target->size;
  if (overlap || target->storage->api != source->storage->api)
    return std::nullopt;
  return Command{.type = type,
                 .launch = copy_launch(allocation_for(session, *target->storage), target->offset,
                                       allocation_for(session, *source->storage), source->offset,
                                       target->size),
                 .storages = {target->storage, source->storage}};
}

} // namespace kweld::layer
