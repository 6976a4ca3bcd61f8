#pragma once

#include "runtime/execute/built_program.h"

namespace kweld::record {

/// What all kernel objects of one name in one program share.
struct KernelFunction {
  std::string name;
  /// The same in every run of the program.
  std::uint32_t token = 0;
  /// Null until its first launch, and if the engine cannot take it.
  std::shared_ptr<const BuiltKernel> built;
  const KernelLimits *limits = nullptr;
  bool prepared = false;
  /// Whether it is known to do nothing that the host sees, except through its arguments.
  bool is_confined = false;
  std::uint64_t launches = 0;
  /// The largest work-group that the driver has taken. NVIDIA's takes more than its `limits` say.
  std::atomic<std::uint64_t> accepted_group_items{0};
  /// Whether a queue that is skipping launches must look at this one's.
  std::atomic<bool> of_interest{true};

  /// Gives the engine a kernel object of its own. `key` is the one of the program's traces.
  bool bind(BuiltProgram &program, std::uint64_t key);
};

/// Notices a program that builds a new kernel in every iteration, as libraries do that write
/// scalars into their source. With such a kernel in it, no batch would ever repeat.
class OneOffDetector {
public:
  /// Counts a launch, and says whether its kernel is likely never to be launched again.
  bool is_one_off(const std::shared_ptr<KernelFunction> &function) {
    if (function->launches++ > 0) {
      repeated_ = true;
      streak_ = function->launches == 2 && function == latest_.lock() ? 0 : streak_;
      return false;
    }
    streak_ = repeated_ && issued_ && function->name == latest_name_ ? streak_ + 1 : 0;
    repeated_ = issued_ = false;
    latest_ = function;
    latest_name_ = function->name;
    return streak_ >= required_streak;
  }

  void note_batch_issued() { issued_ = true; }

private:
  static constexpr std::uint32_t required_streak = 3;

  std::weak_ptr<KernelFunction> latest_;
  std::string latest_name_;
  /// Since the latest new kernel: whether an old one was launched, and a batch issued.
  bool repeated_ = false;
  bool issued_ = false;
  /// New kernels of one name that came so in a row, and were not launched again before the next.
  std::uint32_t streak_ = 0;
};

} // namespace kweld::record
