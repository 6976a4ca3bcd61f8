#include "runtime/frontends/api/device_state.h"

#include "runtime/frontends/api/errors.h"

#include <list>

namespace kweld::detail {

device_state &device_state::of(const std::shared_ptr<DriverDevice> &driver) {
  // Never destroyed: a user's static objects may need them, and drivers unload in any order.
  static auto &states = *new std::list<device_state>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  for (device_state &state : states)
    if (state.driver_ == driver)
      return state;
  return states.emplace_back(driver);
}

const std::shared_ptr<Engine> &device_state::engine() {
  const std::lock_guard lock(mutex_);
  if (!engine_)
    engine_ = Engine::create(checked(driver_->make_context()));
  return engine_;
}

void device_state::add(const std::shared_ptr<Stream> &stream) {
  const std::lock_guard lock(mutex_);
  std::erase_if(streams_, [](const auto &known) { return known.expired(); });
  streams_.push_back(stream);
}

std::vector<std::shared_ptr<Stream>> device_state::streams() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Stream>> live;
  for (const auto &known : streams_)
    if (auto stream = known.lock())
      live.push_back(std::move(stream));
  return live;
}

} // namespace kweld::detail
