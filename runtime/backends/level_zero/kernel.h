#pragma once

#include "runtime/backends/level_zero/stream.h"

namespace kweld::level_zero {

class ZeKernel final : public DriverKernel {
public:
  /// `module` owns `module_handle`.
  static Result<std::shared_ptr<DriverKernel>> make(const ZeContextPtr &context, Resource module,
                                                    ze_module_handle_t module_handle,
                                                    const std::string &name);
  ZeKernel(ZeContextPtr context, Resource module, ze_kernel_handle_t handle, std::string name);
  ~ZeKernel() override;

  [[nodiscard]] const KernelLimits &limits() const override { return limits_; }
  /// Level Zero tells how many parameters there are, but not what they are.
  [[nodiscard]] std::optional<KernelSignature> signature() const override { return std::nullopt; }

  Result<> launch(Stream &stream, std::span<const DriverArgument> arguments, const NdRange &range,
                  const Ordering &ordering);

private:
  struct Handles {
    Resource module;
    Owned<ze_kernel_handle_t, &Functions::zeKernelDestroy> kernel;
  };

  ZeContextPtr context_;
  std::shared_ptr<Handles> handles_;
  std::string name_;
  std::uint32_t parameter_count_ = 0;
  KernelLimits limits_;
  /// Arguments, group size and offset are state of the driver's kernel until it is appended.
  std::mutex mutex_;
  Extent offset_{};

  [[nodiscard]] ze_kernel_handle_t handle() const { return handles_->kernel.get(); }
  Result<> read_limits();
  [[nodiscard]] Result<> check_arguments(std::span<const DriverArgument> arguments) const;
  [[nodiscard]] Result<Extent> group_for(const NdRange &range) const;
  Result<> set_arguments(std::span<const DriverArgument> arguments);
  Result<> set_offset(const Extent &offset);
};

} // namespace kweld::level_zero
