#pragma once

#include "runtime/backends/opencl/context.h"

namespace kweld::opencl {

class ClKernel final : public DriverKernel {
public:
  ClKernel(ClContextPtr context, KernelHandle handle);

  [[nodiscard]] const KernelLimits &limits() const override { return limits_; }
  [[nodiscard]] std::optional<KernelSignature> signature() const override;
  /// At each launch, a driver pays for every pointer that the kernel was told of.
  void forgo_indirect_access() override { reaches_any_memory_ = false; }

  /// Sets the arguments and calls `enqueue(cl_kernel)`, with no other thread in between.
  template <class Enqueue>
  Result<> launch(std::span<const DriverArgument> arguments, Enqueue enqueue) {
    const std::lock_guard lock(mutex_);
    const auto pointers_held = context_->hold_pointers();
    KWELD_TRY(set_arguments(arguments));
    return enqueue(launched_.get());
  }

private:
  /// What the driver was last given for one parameter.
  struct Slot {
    bool known = false;
    ArgumentKind kind = ArgumentKind::value;
    bool is_svm = false;
    std::uint64_t serial = 0;
    std::uint64_t amount = 0;
    std::string bytes;

    [[nodiscard]] bool holds(const DriverArgument &argument) const;
  };

  [[nodiscard]] cl_kernel native() const { return handle_.get(); }
  Result<> renew_if_svm_lingers(std::span<const DriverArgument> arguments);
  /// Tells the driver only of those that differ from the last launch's.
  Result<> set_arguments(std::span<const DriverArgument> arguments);
  Result<> set_argument(cl_uint index, const DriverArgument &argument);
  Result<cl_int> set_pointer(cl_uint index, Allocation &memory, std::uint64_t offset);
  [[nodiscard]] std::optional<Parameter> parameter(cl_uint index) const;
  [[nodiscard]] std::string name() const;

  ClContextPtr context_;
  KernelHandle handle_;
  KernelLimits limits_;
  std::mutex mutex_;
  /// The object whose arguments `slots_` describes. At first it is `handle_`.
  KernelHandle launched_ = KernelHandle::retain(context_->cl, native());
  std::vector<Slot> slots_;
  bool reaches_any_memory_ = true;
  std::uint64_t pointer_generation_ = 0;
};

} // namespace kweld::opencl
