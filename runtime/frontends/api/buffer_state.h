#pragma once

#include "runtime/frontends/api/stream.h"

#include <kweld/buffer_view.hpp>

namespace kweld::detail {

/// A buffer's bytes: where the current ones are, and which streams have used them.
class buffer_state {
public:
  /// Guards every buffer, so that a command takes its place among all of its buffers' users at
  /// once. Only the functions that say so need it; the rest take it themselves.
  [[nodiscard]] static std::unique_lock<std::mutex> lock_all();

  buffer_state(std::size_t size, const void *initial, bool initial_is_writable);
  ~buffer_state();

  [[nodiscard]] std::size_t size() const { return size_; }
  void set_final_data(void *host);
  void set_write_back(bool enabled);

  /// Under the lock: gives the buffer memory on the stream's device, if the host lets go of it.
  /// A driver's buffer is cheap to make and drop, but a kernel can enter one only at coarse
  /// offsets, so a buffer that `needs_address` gets device memory instead.
  void place_on(const std::shared_ptr<Stream> &stream, bool writes, bool needs_address);
  /// Under the lock, after `place_on`.
  [[nodiscard]] const std::shared_ptr<Allocation> &allocation() const { return allocation_; }
  /// Under the lock: whether a command could not go ahead of the stream's fusion in progress.
  [[nodiscard]] bool conflicts_with_fusion(const Stream &stream, bool writes) const;
  /// Under the lock, after `place_on`: makes the stream wait for what its next command needs.
  void acquire(const std::shared_ptr<Stream> &stream, FusionNumber fusion, bool writes,
               bool discards);

  /// Waits until the host may use the bytes, which it may until `release_host`.
  std::byte *acquire_host(bool writes, bool discards);
  void release_host(bool writes);

private:
  /// A write drops all other streams' uses, so at most one has `wrote`, and the rest follow it.
  struct Use {
    std::shared_ptr<Stream> stream;
    bool wrote = false;
    FusionNumber last_use = 0;
    FusionNumber last_write = 0;
  };

  struct FreeAligned {
    void operator()(std::byte *bytes) const;
  };

  void move_to_device_memory(const std::shared_ptr<Stream> &stream);
  Use &order_after_others(const std::shared_ptr<Stream> &stream, bool writes);
  std::vector<EventPtr> issue_uses(std::string_view cause, std::byte *copy_to);
  std::byte *writable_host();
  void finish();

  std::size_t size_;
  /// The user's memory, or `owned_`, or null.
  const std::byte *host_;
  bool host_is_writable_;
  std::unique_ptr<std::byte, FreeAligned> owned_;
  bool host_is_current_;
  unsigned host_readers_ = 0;
  unsigned host_writers_ = 0;

  std::byte *final_data_;
  bool write_back_ = true;
  bool waits_when_destroyed_;

  device_state *device_ = nullptr;
  std::shared_ptr<Allocation> allocation_;
  bool device_is_current_ = false;
  /// The last copy to or from `host_`, which may still be running.
  EventPtr transfer_;
  std::vector<Use> uses_;
};

} // namespace kweld::detail
