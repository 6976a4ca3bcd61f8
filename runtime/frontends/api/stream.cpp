#include "runtime/frontends/api/stream.h"

#include "runtime/config/diagnostics.h"
#include "runtime/config/settings.h"
#include "runtime/frontends/api/errors.h"

namespace kweld::detail {

std::shared_ptr<Stream> Stream::open(device_state &owner, property_list properties) {
  const std::shared_ptr<Engine> &engine = owner.engine();
  auto stream = std::make_shared<Stream>(owner, properties);
  auto driver = checked(engine->context().make_queue(
      {true, properties.has_property<property::queue::enable_profiling>()}));
  stream->commands_ = Queue::create(engine, std::move(driver), [weak = std::weak_ptr(stream)] {
    try {
      if (const auto self = weak.lock())
        self->cancel_fusion("an event of one of its commands was needed");
    } catch (const exception &) { // NOLINT(bugprone-empty-catch): the event carries the error
    }
  });
  owner.add(stream);
  return stream;
}

void Stream::start_fusion() {
  const auto held = lock();
  if (fusion_ != 0)
    throw exception(errc::invalid, "the queue is already in fusion mode");
  fusion_ = ++last_fusion_;
}

EventPtr Stream::complete_fusion(property_list properties) {
  const auto held = lock();
  const auto released_afterwards = std::exchange(retained_, {});
  fusion_ = 0;
  const FusionOptions options{properties.has_property<property::no_barriers>(),
                              relaxed_math(properties.has_property<property::relaxed_math>())};
  EventPtr done;
  checked(commands_->fuse(options, &done, properties.has_property<property::force_fusion>()));
  return done;
}

void Stream::cancel_fusion(std::string_view cause) {
  const auto held = lock();
  if (fusion_.exchange(0) == 0)
    return;
  const auto released_afterwards = std::exchange(retained_, {});
  if (!cause.empty())
    explain("fusion cancelled because " + std::string(cause));
  checked(commands_->issue_unfused());
}

void Stream::cancel_fusion(FusionNumber number, std::string_view cause) {
  const auto held = lock();
  if (number == fusion_)
    cancel_fusion(cause);
}

EventPtr Stream::marker() {
  const auto held = lock();
  EventPtr done;
  checked(commands_->marker({{}, &done}));
  return done;
}

void Stream::follow(Stream &other) {
  const EventPtr issued = other.marker();
  checked(commands_->marker({{&issued, 1}}));
}

void Stream::retain(std::shared_ptr<Allocation> memory) {
  const auto held = lock();
  if (fusion_ != 0)
    retained_.push_back(std::move(memory));
}

void Stream::close() noexcept {
  try {
    cancel_fusion("its queue was destroyed");
    checked(commands_->finish());
  } catch (const std::exception &error) {
    warn(std::string("a destroyed queue's command failed: ") + error.what());
  }
  closed_ = true;
}

} // namespace kweld::detail
