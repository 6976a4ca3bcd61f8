#pragma once

#include "runtime/frontends/layer/layer.h"

namespace kweld::layer {

/// The event of a recorded command. Its handle is a user event of the driver, which is safe to pass
/// anywhere; but every call that we know gets the event of the command's batch in its place.
class Proxy {
public:
  struct Callback {
    cl_int status = CL_COMPLETE;
    void(CL_CALLBACK *function)(cl_event, cl_int, void *) = nullptr;
    void *data = nullptr;
  };

  Proxy(cl_event handle, std::shared_ptr<Recorder> queue, cl_command_type type)
      : handle_(handle), queue_(std::move(queue)), type_(type) {}

  [[nodiscard]] cl_event handle() const { return handle_; }
  [[nodiscard]] Recorder &queue() const { return *queue_; }
  [[nodiscard]] cl_command_type type() const { return type_; }
  [[nodiscard]] cl_uint references() const { return references_; }
  [[nodiscard]] bool is_held() const { return !batch_ && failure_ == CL_SUCCESS; }
  /// Why the command could not be issued.
  [[nodiscard]] cl_int failure() const { return failure_; }
  /// Null unless the command has been issued.
  [[nodiscard]] const DriverEventPtr &batch() const { return batch_; }
  /// Null unless the command has been issued on a profiling queue.
  [[nodiscard]] const EventPtr &timing() const { return timing_; }

  void retain() { ++references_; }
  void release(Layer &layer);

  void set_issued(Layer &layer, DriverEventPtr batch, EventPtr timing);
  void set_failed(Layer &layer, cl_int failure);
  /// Issues the command if it is held, and gives the event that the driver should see.
  cl_event for_driver(std::string_view cause);
  void add_callback(Layer &layer, const Callback &callback);
  /// Makes the handle itself complete with the command, for calls that we cannot see.
  void tie_handle(Layer &layer);
  /// Whether the program asks for the second time with no launch in between, and so is waiting.
  bool is_polled();

private:
  void hand_over(Layer &layer, const Callback &callback);

  cl_event handle_;
  std::shared_ptr<Recorder> queue_;
  cl_command_type type_;
  cl_uint references_ = 1;
  DriverEventPtr batch_;
  EventPtr timing_;
  cl_int failure_ = CL_SUCCESS;
  /// Whether the handle's own status is spoken for, so that it cannot be used again.
  bool spent_ = false;
  std::uint64_t asked_at_ = 0;
  std::vector<Callback> callbacks_;
};

/// False if every event is the driver's own business. It needs no lock.
inline bool follows_events() {
  return unlocked_layer().followed_events.load(std::memory_order_relaxed) != 0;
}

/// Null if the event is not one of ours.
Proxy *find_proxy(Layer &layer, cl_event event);

/// A wait list as the driver should see it. Whatever it names has been issued.
class WaitList {
public:
  WaitList(Layer &layer, cl_uint count, const cl_event *events, std::string_view cause);
  /// For a list that names no proxy.
  explicit WaitList(const cl_event *events) : given_(events) {}

  [[nodiscard]] const cl_event *events() const {
    return replaced_.empty() ? given_ : replaced_.data();
  }

private:
  const cl_event *given_;
  std::vector<cl_event> replaced_;
};

} // namespace kweld::layer
