#pragma once

#include "runtime/execute/engine.h"

#include <mutex>

namespace kweld::detail {

class Stream;

/// One for each device, for the life of the process.
class device_state {
public:
  static device_state &of(const std::shared_ptr<DriverDevice> &driver);

  explicit device_state(std::shared_ptr<DriverDevice> driver) : driver_(std::move(driver)) {}

  [[nodiscard]] const DriverDevice &driver() const { return *driver_; }
  [[nodiscard]] const Device &description() const { return driver_->description(); }
  /// The first call makes the context.
  const std::shared_ptr<Engine> &engine();

  void add(const std::shared_ptr<Stream> &stream);
  std::vector<std::shared_ptr<Stream>> streams();

private:
  std::shared_ptr<DriverDevice> driver_;
  std::mutex mutex_;
  std::shared_ptr<Engine> engine_;
  std::vector<std::weak_ptr<Stream>> streams_;
};

} // namespace kweld::detail
