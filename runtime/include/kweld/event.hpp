#pragma once

#include <kweld/export.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace kweld {
namespace detail {
struct event_state;
} // namespace detail

namespace info {

enum class event_command_status { submitted, running, complete };

namespace event {
struct command_execution_status {};
} // namespace event

/// Nanoseconds on the device's clock. Kernels that ran as one divide its time evenly.
namespace event_profiling {
struct command_submit {};
struct command_start {};
struct command_end {};
} // namespace event_profiling

} // namespace info

class KWELD_API event {
public:
  /// An event that is complete.
  event() = default;

  /// Cancels the fusion that holds the command back, if there is one. Throws if the command failed.
  void wait() const;
  void wait_and_throw() const { wait(); }
  static void wait(const std::vector<event> &events);

  /// A command that a fusion holds back stays `submitted`.
  template <class Descriptor> [[nodiscard]] auto get_info() const { return query(Descriptor{}); }
  /// Waits. Throws `errc::invalid` unless the queue has `enable_profiling`.
  template <class Descriptor> [[nodiscard]] std::uint64_t get_profiling_info() const {
    return query(Descriptor{});
  }

private:
  friend detail::internals;
  explicit event(std::shared_ptr<const detail::event_state> state) : state_(std::move(state)) {}

  [[nodiscard]] info::event_command_status query(info::event::command_execution_status) const;
  [[nodiscard]] std::uint64_t query(info::event_profiling::command_submit) const;
  [[nodiscard]] std::uint64_t query(info::event_profiling::command_start) const;
  [[nodiscard]] std::uint64_t query(info::event_profiling::command_end) const;

  std::shared_ptr<const detail::event_state> state_;
};

} // namespace kweld
