#pragma once

#include <kweld/queue.hpp>

namespace kweld {

/// Controls a queue's fusion. The state is the queue's, so any number of wrappers may share it.
class KWELD_API fusion_wrapper {
public:
  /// Throws `errc::invalid` unless the queue has `property::queue::enable_fusion`.
  explicit fusion_wrapper(const queue &wrapped);

  [[nodiscard]] queue get_queue() const { return queue_; }
  [[nodiscard]] bool is_in_fusion_mode() const;

  /// Holds back what is submitted from now on. Throws `errc::invalid` in fusion mode.
  void start_fusion();
  /// Issues what was held back, unfused and in order. Outside fusion mode it does nothing.
  void cancel_fusion();
  /// Issues what was held back, fused wherever that is safe. The event follows all that was
  /// submitted to the queue, also if the fusion was cancelled meanwhile.
  event complete_fusion(property_list properties = {});

private:
  queue queue_;
};

/// The extension's own spelling, such as `ext::codeplay::experimental::fusion_wrapper`.
namespace ext::codeplay {
namespace experimental = ::kweld;
} // namespace ext::codeplay

} // namespace kweld
