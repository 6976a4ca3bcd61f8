#pragma once

#include "runtime/execute/queue.h"
#include "runtime/frontends/api/device_state.h"

#include <kweld/property.hpp>

#include <atomic>
#include <mutex>

namespace kweld::detail {

/// Numbers a stream's fusions, from 1. Zero stands for a command that was issued at once.
using FusionNumber = std::uint64_t;

/// A queue's commands and its fusion mode. The driver's queue is always in order, so a command
/// only ever has to wait for other streams.
///
/// Whoever holds one stream's lock takes another's only while holding `buffer_state::lock_all`.
class Stream {
public:
  static std::shared_ptr<Stream> open(device_state &owner, property_list properties);
  /// Use `open`.
  Stream(device_state &owner, property_list properties) : owner_(owner), properties_(properties) {}

  [[nodiscard]] device_state &owner() const { return owner_; }
  [[nodiscard]] Queue &commands() const { return *commands_; }
  [[nodiscard]] property_list properties() const { return properties_; }
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }

  /// Zero outside fusion mode.
  [[nodiscard]] FusionNumber fusion() const { return fusion_; }
  void start_fusion();
  EventPtr complete_fusion(property_list properties);
  /// `cause` ends the sentence "fusion cancelled because"; an empty one is not reported.
  void cancel_fusion(std::string_view cause);
  /// Cancels if that fusion is still in progress.
  void cancel_fusion(FusionNumber number, std::string_view cause);

  /// An event that follows all that has been issued.
  EventPtr marker();
  /// Makes all later commands wait for what `other` has issued.
  void follow(Stream &other);
  /// Keeps freed memory until the fusion in progress ends: a pointer in memory may reach it.
  void retain(std::shared_ptr<Allocation> memory);

  /// For when the user lets go of the queue. Nothing of the stream is running afterwards.
  void close() noexcept;
  [[nodiscard]] bool is_closed() const { return closed_; }

private:
  device_state &owner_;
  property_list properties_;
  std::shared_ptr<Queue> commands_;
  std::recursive_mutex mutex_;
  std::atomic<FusionNumber> fusion_{0};
  FusionNumber last_fusion_ = 0;
  std::vector<std::shared_ptr<Allocation>> retained_;
  std::atomic<bool> closed_{false};
};

} // namespace kweld::detail
