#pragma once

#include "runtime/execute/backend.h"

namespace kweld::bench {

/// The driver's own build, where it takes source.
std::shared_ptr<Module> build_plainly(Context &context, const char *source);

/// chain8 straight on the driver, with no engine in between: the baselines. Its functions throw.
class PlainChain8 {
public:
  PlainChain8(std::shared_ptr<Context> context, std::size_t items);

  static std::shared_ptr<Context> default_context();

  void enqueue_eight();
  /// A `group` of zero leaves the work-group size to the driver.
  void enqueue_by_hand(std::uint64_t group);
  void finish();
  /// The hand-fused kernel's time on the device's clock.
  double profile_by_hand(std::uint64_t group);
  /// Zero, and the powers of two from 32 that the hand-fused kernel can take.
  [[nodiscard]] std::vector<std::uint64_t> group_sizes();

private:
  DriverKernel &by_hand();
  void launch_by_hand(DriverQueue &queue, std::uint64_t group, DriverEventPtr *done);

  std::shared_ptr<Context> context_;
  std::uint64_t items_;
  std::shared_ptr<DriverQueue> queue_;
  std::shared_ptr<DriverQueue> profiling_queue_;
  std::vector<std::shared_ptr<DriverKernel>> kernels_;
  std::shared_ptr<DriverKernel> by_hand_;
  std::vector<std::shared_ptr<Allocation>> inputs_;
  std::vector<std::shared_ptr<Allocation>> results_;
};

} // namespace kweld::bench
