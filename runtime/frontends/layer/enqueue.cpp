#include "runtime/frontends/layer/enqueue.h"

#include "runtime/execute/launches.h"

#include <bit>

namespace kweld::layer {
namespace {

std::optional<Region> part_of(Storage &storage, std::uint64_t offset, std::uint64_t size) {
  if (storage.whole().untracked || offset > storage.size || size > storage.size - offset)
    return std::nullopt;
  return Region{&storage, offset, size};
}

} // namespace

Way make_way(Layer &layer, const Enqueue &enqueue, bool cuts) {
  Recorder *queue = layer.queues.peek(enqueue.queue);
  if (queue && cuts)
    queue->flush(enqueue.call);
  return {{layer, enqueue.wait_count, enqueue.wait_list, enqueue.call},
          queue ? queue->take_failure() : CL_SUCCESS};
}

Way make_way(const Enqueue &enqueue) {
  if (is_skipping(enqueue.queue) && (enqueue.wait_count == 0 || !follows_events()))
    return {WaitList(enqueue.wait_list)};
  return make_way(*Locked(), enqueue, true);
}

bool is_usable(Storage &storage, const Recorder &queue) {
  return storage.context == &queue.context() &&
         (storage.origin == 0 || storage.origin % queue.context().session->buffer_alignment == 0);
}

std::optional<Region> region_of(const Layer &layer, const Recorder &queue, cl_mem buffer,
                                std::size_t offset, std::size_t size) {
  const MemoryState *memory = layer.memories.peek(buffer);
  if (!memory || !memory->storage || !is_usable(*memory->storage, queue))
    return std::nullopt;
  return part_of(*memory->storage, offset, size);
}

std::optional<Region> region_of(const ContextState &context, const void *address,
                                std::size_t size) {
  const auto where = reinterpret_cast<std::uintptr_t>(address);
  const auto after = context.pointers.upper_bound(where);
  if (after == context.pointers.begin())
    return std::nullopt;
  const auto &[start, storage] = *std::prev(after);
  return part_of(*storage, where - start, size);
}

bool describe_fill(Command &command, cl_command_type type, const std::optional<Region> &target,
                   const void *pattern, std::size_t pattern_size) {
  constexpr std::size_t longest_pattern = 128;
  if (!target || target->size == 0 || !pattern || !std::has_single_bit(pattern_size) ||
      pattern_size > longest_pattern || target->size % pattern_size != 0 ||
      target->offset % pattern_size != 0 ||
      (target->storage->origin +
       reinterpret_cast<std::uintptr_t>(target->storage->whole().address)) %
              pattern_size !=
          0)
    return false;
  command = {.type = type,
             .launch = fill_launch(nullptr, target->offset, target->size,
                                   {static_cast<const char *>(pattern), pattern_size}),
             .storages = {target->storage}};
  return true;
}

bool describe_copy(Command &command, cl_command_type type, const std::optional<Region> &target,
                   const std::optional<Region> &source) {
  if (!target || !source || target->size == 0)
    return false;
  const std::uint64_t to = target->storage->origin + target->offset;
  const std::uint64_t from = source->storage->origin + source->offset;
  const bool overlap = &target->storage->whole() == &source->storage->whole() &&
                       to < from + source->size && from < to + target->size;
  if (overlap || target->storage->api != source->storage->api)
    return false;
  command = {.type = type,
             .launch = copy_launch(nullptr, target->offset, nullptr, source->offset, target->size),
             .storages = {target->storage, source->storage}};
  return true;
}

} // namespace kweld::layer
