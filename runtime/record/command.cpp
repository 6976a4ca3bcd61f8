#include "runtime/record/command.h"

#include "runtime/execute/launches.h"

#include <bit>

namespace kweld::record {

std::optional<Region> part_of(Storage &storage, std::uint64_t offset, std::uint64_t size) {
  if (storage.whole().untracked || offset > storage.size || size > storage.size - offset)
    return std::nullopt;
  return Region{&storage, offset, size};
}

bool describe_fill(Command &command, std::uint32_t type, const std::optional<Region> &target,
                   const void *pattern, std::size_t pattern_size) {
  constexpr std::size_t longest_pattern = 128;
  if (!target || target->size == 0 || !pattern || !std::has_single_bit(pattern_size) ||
      pattern_size > longest_pattern)
    return false;
  Storage &storage = *target->storage;
  const auto start = reinterpret_cast<std::uintptr_t>(storage.whole().address) + storage.origin;
  if (start % pattern_size != 0 || target->offset % pattern_size != 0 ||
      target->size % pattern_size != 0)
    return false;
  command = {.type = type,
             .launch = fill_launch(nullptr, target->offset, target->size,
                                   {static_cast<const char *>(pattern), pattern_size}),
             .storages = {target->storage}};
  return true;
}

bool describe_copy(Command &command, std::uint32_t type, const std::optional<Region> &target,
                   const std::optional<Region> &source) {
  if (!target || !source || target->size == 0)
    return false;
  const std::uint64_t to = target->storage->origin + target->offset;
  const std::uint64_t from = source->storage->origin + source->offset;
  const bool overlap = &target->storage->whole() == &source->storage->whole() &&
                       to < from + source->size && from < to + target->size;
  if (overlap || target->storage->is_usm != source->storage->is_usm)
    return false;
  command = {.type = type,
             .launch = copy_launch(nullptr, target->offset, nullptr, source->offset, target->size),
             .storages = {target->storage, source->storage}};
  return true;
}

} // namespace kweld::record
