#pragma once

#include "runtime/frontends/layer/layer.h"

namespace kweld::layer {

/// The event of a recorded command. Its handle is a user event of the driver, which is safe to pass
/// anywhere; but every call that we know gets the event of the command's batch in its place. Once
/// the program has released it, it serves another command of its queue.
///
/// On NVIDIA each open user event slows every launch, so the handle is complete from the start,
/// unless the command may wait for the program.
class Proxy final : public record::HeldEvent {
public:
  struct Callback {
    cl_int status = CL_COMPLETE;
    void(CL_CALLBACK *function)(cl_event, cl_int, void *) = nullptr;
    void *data = nullptr;
  };

  Proxy(cl_event handle, QueueState &queue)
      : handle_(handle), context_(queue.context), queue_(queue) {}

  /// For the command at this position, or a marker after it. Null if the driver has no handle to
  /// give.
  static Proxy *make(QueueState &queue, cl_command_type type, record::Position position);

  [[nodiscard]] cl_event handle() const { return handle_; }

  /// All else needs this context's lock.
  [[nodiscard]] ContextState &context() const { return *context_; }
  [[nodiscard]] QueueState &queue() const { return queue_; }
  [[nodiscard]] cl_command_type type() const { return type_; }
  [[nodiscard]] cl_uint references() const { return references_; }
  [[nodiscard]] bool is_held() const { return !batch_ && failure_ == CL_SUCCESS; }
  /// Whether a clFinish has returned since, although the command may have yet to run.
  [[nodiscard]] bool counts_as_finished() const {
    return queue_.recorder.counts_as_finished(position_);
  }
  /// Why the command could not be issued.
  [[nodiscard]] cl_int failure() const { return failure_; }
  /// Null unless the command has been issued on a profiling queue.
  [[nodiscard]] const EventPtr &timing() const { return timing_; }

  void retain() { ++references_; }
  void release();

  void resolve(const Result<DriverEventPtr> &batch, EventPtr timing) override;
  /// Issues the command if it is held, and gives the event that the driver should see.
  cl_event for_driver(std::string_view cause);
  void add_callback(const Callback &callback);
  /// Makes the handle's own status true, for calls that we cannot see: an open one completes with
  /// the command, and for another the command is waited for.
  void link_handle();
  /// Whether the program asks for the second time with no launch in between, and so is waiting.
  bool is_polled();

private:
  void register_callback(const Callback &callback);

  cl_event handle_;
  std::shared_ptr<ContextState> context_;
  QueueState &queue_;
  record::Position position_ = 0;
  cl_command_type type_ = 0;
  cl_uint references_ = 0;
  DriverEventPtr batch_;
  EventPtr timing_;
  cl_int failure_ = CL_SUCCESS;
  /// Whether the handle was left open, and whether a callback will complete it.
  bool is_open_ = false;
  bool is_linked_ = false;
  std::uint64_t asked_at_ = 0;
  std::vector<Callback> callbacks_;
};

inline cl_int status_of(const Error &error) {
  return error.driver_code < 0 ? error.driver_code : CL_OUT_OF_RESOURCES;
}

/// The program waits for this event of the driver's. If that is a marker which no launch has
/// followed, a batch would have ended there. Call it with no lock held.
void note_wait(cl_event event, std::string_view cause);

/// A wait list as the driver should see it. Whatever it names has been issued.
/// Make it with no lock held.
class WaitList {
public:
  WaitList(cl_uint count, const cl_event *events, std::string_view cause);

  [[nodiscard]] const cl_event *events() const {
    return replaced_.empty() ? given_ : replaced_.data();
  }

private:
  const cl_event *given_;
  std::vector<cl_event> replaced_;
};

} // namespace kweld::layer
