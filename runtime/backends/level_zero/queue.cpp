#include "runtime/backends/level_zero/context.h"
#include "runtime/backends/level_zero/interop.h"
#include "runtime/backends/level_zero/kernel.h"

#include <bit>

namespace kweld::level_zero {
namespace {

/// The shortest pattern that fills alike, such as one byte for zeros.
std::string_view shortest_period(std::string_view pattern) {
  while (pattern.size() > 1 && pattern.ends_with(pattern.substr(0, pattern.size() / 2)))
    pattern.remove_suffix(pattern.size() / 2);
  return pattern;
}

class ZeQueue final : public DriverQueue {
public:
  ZeQueue(std::unique_ptr<Stream> stream, std::size_t max_fill_pattern)
      : stream_(std::move(stream)), max_fill_pattern_(max_fill_pattern) {}

  [[nodiscard]] QueueProperties properties() const override { return stream_->properties(); }

  Result<> launch(DriverKernel &kernel, std::span<const DriverArgument> arguments,
                  const NdRange &range, const Ordering &ordering) override {
    return static_cast<ZeKernel &>(kernel).launch(*stream_, arguments, range, ordering);
  }

  Result<> fill(Allocation &target, std::uint64_t offset, std::uint64_t size,
                std::string_view pattern, const Ordering &ordering) override {
    KWELD_TRY(check_bounds(target, offset, size));
    if (!std::has_single_bit(pattern.size()) || (offset | size) % pattern.size() != 0)
      return fail(
          ErrorKind::invalid_argument,
          "a fill's pattern must be a power of two in size, and divide its offset and size");
    if (size == 0)
      return marker(ordering);
    char *start = device_address(target, offset);
    if (pattern.size() > max_fill_pattern_)
      pattern = shortest_period(pattern);
    if (pattern.size() > max_fill_pattern_)
      return fill_from_host(start, size, pattern, ordering);
    return stream_->submit(Work::compute, ordering, [&](const ListSlot &slot) {
      return check(ze().zeCommandListAppendMemoryFill(slot.list, start, pattern.data(),
                                                      pattern.size(), size, slot.signal,
                                                      slot.wait_count, slot.waits),
                   "fill memory");
    });
  }

  Result<> copy(Allocation &target, std::uint64_t target_offset, Allocation &source,
                std::uint64_t source_offset, std::uint64_t size,
                const Ordering &ordering) override {
    KWELD_TRY(check_bounds(target, target_offset, size));
    KWELD_TRY(check_bounds(source, source_offset, size));
    // Within the device's own memory, the compute engines copy faster than a copy engine.
    const bool crosses = target.kind() == MemoryKind::host || source.kind() == MemoryKind::host;
    return move_bytes(crosses ? Work::transfer : Work::compute,
                      device_address(target, target_offset), device_address(source, source_offset),
                      size, ordering);
  }

  Result<> read(void *host, Allocation &source, std::uint64_t offset, std::uint64_t size,
                const Ordering &ordering) override {
    KWELD_TRY(check_bounds(source, offset, size));
    return move_bytes(Work::transfer, host, device_address(source, offset), size, ordering);
  }

  Result<> write(Allocation &target, std::uint64_t offset, const void *host, std::uint64_t size,
                 const Ordering &ordering) override {
    KWELD_TRY(check_bounds(target, offset, size));
    return move_bytes(Work::transfer, device_address(target, offset), host, size, ordering);
  }

  Result<> marker(const Ordering &ordering) override { return stream_->marker(ordering); }

  /// An immediate command list submits each command as it is appended.
  Result<> flush() override { return {}; }
  Result<> finish() override { return stream_->finish(); }

private:
  std::unique_ptr<Stream> stream_;
  std::size_t max_fill_pattern_;

  Result<> move_bytes(Work work, void *target, const void *source, std::uint64_t size,
                      const Ordering &ordering) {
    if (size == 0)
      return marker(ordering);
    const auto to = reinterpret_cast<std::uintptr_t>(target);
    const auto from = reinterpret_cast<std::uintptr_t>(source);
    if (!target || !source)
      return fail(ErrorKind::invalid_argument, "a copy was given a null pointer");
    if (to < from + size && from < to + size)
      return fail(ErrorKind::invalid_argument, "a copy's source and target overlap");
    return stream_->submit(work, ordering, [&](const ListSlot &slot) {
      return check(ze().zeCommandListAppendMemoryCopy(slot.list, target, source, size, slot.signal,
                                                      slot.wait_count, slot.waits),
                   "copy memory");
    });
  }

  /// For a pattern longer than the engine takes.
  Result<> fill_from_host(char *start, std::uint64_t size, std::string_view pattern,
                          const Ordering &ordering) {
    const auto bytes = std::make_shared<std::string>();
    bytes->reserve(size);
    while (bytes->size() < size)
      *bytes += pattern;
    KWELD_TRY(move_bytes(Work::transfer, start, bytes->data(), size, ordering));
    stream_->keep_until_idle(bytes);
    return {};
  }
};

Result<std::shared_ptr<DriverQueue>> open_queue(ZeContext &context,
                                                const QueueProperties &properties,
                                                const std::optional<BorrowedList> &borrowed) {
  KWELD_ASSIGN(auto stream, Stream::make(context.shared_from_this(), properties, borrowed));
  return std::make_shared<ZeQueue>(std::move(stream), context.capabilities().max_fill_pattern);
}

} // namespace

Result<std::shared_ptr<DriverQueue>> ZeContext::make_queue(const QueueProperties &properties) {
  return open_queue(*this, properties, std::nullopt);
}

Result<std::shared_ptr<DriverQueue>> adopt_queue(Context &context, ze_command_list_handle_t list,
                                                 bool list_is_in_order) {
  if (!list)
    return fail(ErrorKind::invalid_argument, "a Level Zero command list is null");
  return open_queue(static_cast<ZeContext &>(context), {}, BorrowedList{list, list_is_in_order});
}

Result<std::shared_ptr<DriverQueue>>
adopt_ordinary_list(Context &context, ze_command_list_handle_t list, bool list_is_in_order) {
  return open_queue(static_cast<ZeContext &>(context), {},
                    BorrowedList{list, list_is_in_order, /*is_immediate=*/false});
}

ze_event_handle_t native_event(const DriverEvent &event) {
  return static_cast<const Signal &>(event).handle();
}

} // namespace kweld::level_zero
