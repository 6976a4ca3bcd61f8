#pragma once

#include <kweld/device.hpp>
#include <kweld/handler.hpp>

#include <initializer_list>

namespace kweld {
namespace detail {

struct queue_state;

/// No event, one, or several.
struct event_list {
  event_list() = default;
  event_list(const event &one) : events{one} {}
  event_list(std::initializer_list<event> several) : events(several) {}
  event_list(std::vector<event> several) : events(std::move(several)) {}

  std::vector<event> events;
};

} // namespace detail

/// Copies are the same queue. When the last one goes, it cancels its fusion and waits.
class KWELD_API queue {
public:
  /// `enable_fusion` throws `errc::invalid` on a device without `info::device::supports_fusion`.
  explicit queue(const device &target, property_list properties = {});
  explicit queue(property_list properties = {}) : queue(device(), properties) {}
  explicit queue(device_selector selector, property_list properties = {})
      : queue(device(selector), properties) {}
  template <std::invocable<const device &> Selector>
  explicit queue(const Selector &score, property_list properties = {})
      : queue(device(score), properties) {}

  [[nodiscard]] device get_device() const;
  template <class Property> [[nodiscard]] bool has_property() const {
    return properties_.has_property<Property>();
  }
  [[nodiscard]] bool is_in_order() const { return has_property<property::queue::in_order>(); }
  [[nodiscard]] bool ext_codeplay_supports_fusion() const {
    return has_property<property::queue::enable_fusion>();
  }

  /// Calls `describe` with a handler. If either throws, nothing is submitted.
  template <class Describe> event submit(Describe &&describe) {
    handler cgh;
    std::forward<Describe>(describe)(cgh);
    return enqueue(cgh);
  }

  /// Cancels a fusion in progress. Throws if a command failed.
  void wait();
  void wait_and_throw() { wait(); }

  // Each of these submits the handler's function of the same name.
  template <class... Arguments> event parallel_for(const Arguments &...arguments) {
    return submit([&](handler &cgh) { cgh.parallel_for(arguments...); });
  }
  template <class... Arguments> event single_task(const Arguments &...arguments) {
    return submit([&](handler &cgh) { cgh.single_task(arguments...); });
  }
  event memcpy(void *target, const void *source, std::size_t bytes,
               const detail::event_list &after = {}) {
    return submit_after(after, [&](handler &cgh) { cgh.memcpy(target, source, bytes); });
  }
  template <class T>
  event copy(const T *source, T *target, std::size_t count, const detail::event_list &after = {}) {
    return submit_after(after, [&](handler &cgh) { cgh.copy(source, target, count); });
  }
  event memset(void *target, int value, std::size_t bytes, const detail::event_list &after = {}) {
    return submit_after(after, [&](handler &cgh) { cgh.memset(target, value, bytes); });
  }
  template <class T>
  event fill(void *target, const T &pattern, std::size_t count,
             const detail::event_list &after = {}) {
    return submit_after(after, [&](handler &cgh) { cgh.fill(target, pattern, count); });
  }

  bool operator==(const queue &other) const { return state_ == other.state_; }

private:
  friend detail::internals;

  template <class Describe> event submit_after(const detail::event_list &after, Describe describe) {
    return submit([&](handler &cgh) {
      cgh.depends_on(after.events);
      describe(cgh);
    });
  }
  event enqueue(handler &cgh);

  std::shared_ptr<detail::queue_state> state_;
  property_list properties_;
};

} // namespace kweld
