#pragma once

#include "runtime/record/traces/device_clock.h"
#include "runtime/record/traces/trace.h"

namespace kweld::record {

/// Finds out whether traces make their loop faster. A measurement times a stretch of the loop with
/// them replayed and then one with their launches passed straight on. So it counts all that the
/// program feels: the host, the device and any overlap that holding launches loses. One plain round
/// can cost as much as a hundred fused ones, so it is spared if the whole fused loop beats what the
/// launches took in the plan's trial.
///
/// While the device keeps up, the host's clock times a stretch, which disturbs the loop less.
class LoopTimer {
public:
  struct Occurrence {
    Trace &trace;
    std::uint8_t size_class = 0;
    bool replayed = false;
    /// A guess at its time on the device, for a host that runs far ahead.
    Nanoseconds estimate = 0;
    Clock::time_point now;
    /// It has just been issued there.
    DriverQueue &queue;
  };

  explicit LoopTimer(Context &context) : clock_(context) {}

  [[nodiscard]] TimingMode mode() const { return mode_; }

  void note(const Occurrence &occurrence);
  /// Hands the results of the measurements that have ended to their traces.
  void collect();

private:
  struct Measurement;

  [[nodiscard]] std::uint64_t allowed_gap() const;
  void begin(const Occurrence &occurrence);
  void advance(const Occurrence &occurrence);
  void note_completion(const DriverEventPtr &marker, std::size_t moment);
  [[nodiscard]] bool is_last_stretch() const;
  void leave_stretch();
  void end();

  DeviceClock clock_;
  TimingMode mode_ = TimingMode::untimed;
  std::shared_ptr<Measurement> measurement_;
  /// Their markers have yet to complete.
  std::vector<std::shared_ptr<Measurement>> running_;
  /// Stretches begin and end where this trace does, on this queue.
  const Trace *anchor_ = nullptr;
  const DriverQueue *queue_ = nullptr;
  /// Occurrences of other traces since the anchor's last.
  std::uint64_t gap_ = 0;
  std::uint64_t widest_gap_ = 0;
  bool timing_ = false;
  bool lingers_ = false;
  Clock::time_point started_;
  /// It follows the round before the stretch, and is kept until the next round.
  DriverEventPtr opening_;
  bool keeps_up_ = false;
  Nanoseconds estimate_ = 0;
};

} // namespace kweld::record
