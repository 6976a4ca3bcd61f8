#include "runtime/frontends/api/buffer_state.h"

#include "runtime/execute/launches.h"
#include "runtime/frontends/api/errors.h"
#include "support/warnings.h"

#include <algorithm>
#include <cstring>

namespace kweld::detail {
namespace {

constexpr std::align_val_t host_alignment{128};

void wait_for_all(const std::vector<EventPtr> &events) {
  for (const EventPtr &event : events)
    checked(event->wait());
}

} // namespace

void buffer_state::FreeAligned::operator()(std::byte *bytes) const {
  operator delete(bytes, host_alignment);
}

std::unique_lock<std::mutex> buffer_state::lock_all() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

buffer_state::buffer_state(std::size_t size, const void *initial, bool initial_is_writable)
    : size_(size), host_(static_cast<const std::byte *>(initial)),
      host_is_writable_(initial != nullptr && initial_is_writable),
      host_is_current_(initial != nullptr),
      final_data_(host_is_writable_ ? const_cast<std::byte *>(host_) : nullptr),
      waits_when_destroyed_(initial != nullptr) {}

buffer_state::~buffer_state() {
  try {
    finish();
  } catch (const std::exception &error) {
    warn(std::string("a destroyed buffer's command failed: ") + error.what());
  }
}

void buffer_state::finish() {
  if (transfer_)
    checked(transfer_->wait());
  if (!waits_when_destroyed_ || !write_back_) {
    for (const Use &use : uses_)
      if (use.last_write != 0 && use.last_write == use.stream->fusion())
        use.stream->commands().mark_dead(*allocation_);
    return;
  }
  wait_for_all(issue_uses("a buffer over host memory that it uses was destroyed",
                          host_is_current_ ? nullptr : final_data_));
  if (host_is_current_ && final_data_ != nullptr && final_data_ != host_)
    std::memmove(final_data_, host_, size_);
}

void buffer_state::set_final_data(void *host) {
  const auto lock = lock_all();
  final_data_ = static_cast<std::byte *>(host);
  waits_when_destroyed_ = host != nullptr;
}

void buffer_state::set_write_back(bool enabled) {
  const auto lock = lock_all();
  write_back_ = enabled;
}

/// Issues all commands that use the buffer, and then a copy of the result. Gives what to wait for.
std::vector<EventPtr> buffer_state::issue_uses(std::string_view cause, std::byte *copy_to) {
  std::vector<EventPtr> events;
  for (const Use &use : uses_) {
    use.stream->cancel_fusion(use.last_use, cause);
    if (use.wrote && copy_to != nullptr) {
      checked(use.stream->commands().read(copy_to, *allocation_, 0, size_, {{}, &transfer_}));
      events.push_back(transfer_);
    } else if (!use.stream->is_closed()) {
      events.push_back(use.stream->marker());
    }
  }
  return events;
}

std::byte *buffer_state::writable_host() {
  if (!host_is_writable_) {
    owned_.reset(static_cast<std::byte *>(operator new(size_, host_alignment, std::nothrow)));
    if (!owned_)
      throw exception(errc::memory_allocation,
                      "the host cannot allocate " + std::to_string(size_) + " bytes");
    if (host_is_current_)
      std::memcpy(owned_.get(), host_, size_);
    host_ = owned_.get();
    host_is_writable_ = true;
  }
  return const_cast<std::byte *>(host_);
}

void buffer_state::place_on(const std::shared_ptr<Stream> &stream, bool writes,
                            bool needs_address) {
  if (host_writers_ != 0 || (writes && host_readers_ != 0))
    throw exception(errc::accessor, "the command conflicts with a live host_accessor of a buffer");
  Context &context = stream->commands().engine().context();
  const MemoryKind kind = needs_address && context.supports(MemoryKind::device)
                              ? MemoryKind::device
                              : MemoryKind::buffer;
  if (device_ == &stream->owner()) {
    if (kind == MemoryKind::device && allocation_->kind() != kind)
      move_to_device_memory(stream);
    return;
  }

  wait_for_all(issue_uses("a buffer that it uses was needed on another device",
                          device_is_current_ && !host_is_current_ ? writable_host() : nullptr));
  host_is_current_ = host_is_current_ || device_is_current_;
  allocation_ = checked(context.allocate(kind, size_));
  device_ = &stream->owner();
  device_is_current_ = false;
  uses_.clear();
}

void buffer_state::move_to_device_memory(const std::shared_ptr<Stream> &stream) {
  Queue &commands = stream->commands();
  auto moved = checked(commands.engine().context().allocate(MemoryKind::device, size_));
  order_after_others(stream, true).wrote = device_is_current_;
  if (device_is_current_)
    checked(commands.submit(copy_launch(moved, 0, allocation_, 0, size_)));
  commands.replace(*allocation_, moved);
  allocation_ = std::move(moved);
}

bool buffer_state::conflicts_with_fusion(const Stream &stream, bool writes) const {
  return std::ranges::any_of(uses_, [&](const Use &use) {
    return use.stream.get() == &stream &&
           (writes ? use.last_use : use.last_write) == stream.fusion();
  });
}

buffer_state::Use &buffer_state::order_after_others(const std::shared_ptr<Stream> &stream,
                                                    bool writes) {
  const auto own = std::ranges::find(uses_, stream, &Use::stream);
  if (own != uses_.end() && (!writes || uses_.size() == 1))
    return *own;

  for (const Use &use : uses_) {
    if (use.stream == stream || use.stream->is_closed() || !(writes || use.wrote))
      continue;
    use.stream->cancel_fusion(writes ? use.last_use : use.last_write,
                              "another queue needs a buffer that it uses");
    stream->follow(*use.stream);
  }
  Use mine = own != uses_.end() ? *own : Use{stream};
  std::erase_if(uses_,
                [&](const Use &use) { return writes || (!use.wrote && use.stream->is_closed()); });
  return uses_.emplace_back(std::move(mine));
}

void buffer_state::acquire(const std::shared_ptr<Stream> &stream, FusionNumber fusion, bool writes,
                           bool discards) {
  const bool uploads = host_is_current_ && !device_is_current_ && !discards;
  Use &use = order_after_others(stream, writes || uploads);
  if (uploads)
    checked(stream->commands().write(*allocation_, 0, host_, size_, {{}, &transfer_}));

  use.last_use = std::max(use.last_use, fusion);
  if (writes) {
    use.last_write = std::max(use.last_write, fusion);
    host_is_current_ = false;
  }
  if (writes || uploads) {
    use.wrote = true;
    device_is_current_ = true;
  }
}

std::byte *buffer_state::acquire_host(bool writes, bool discards) {
  auto lock = lock_all();
  std::byte *bytes = writable_host();
  std::vector<EventPtr> pending = issue_uses("a host accessor needs a buffer that it uses",
                                             host_is_current_ || discards ? nullptr : bytes);
  if (transfer_)
    pending.push_back(transfer_);
  host_is_current_ = true;
  device_is_current_ = device_is_current_ && !writes;
  ++(writes ? host_writers_ : host_readers_);
  lock.unlock();

  try {
    wait_for_all(pending);
  } catch (const exception &) {
    release_host(writes);
    throw;
  }
  return bytes;
}

void buffer_state::release_host(bool writes) {
  const auto lock = lock_all();
  --(writes ? host_writers_ : host_readers_);
}

} // namespace kweld::detail
