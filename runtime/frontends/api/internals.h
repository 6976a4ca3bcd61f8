#pragma once

#include "runtime/execute/built_program.h"
#include "runtime/execute/event.h"

#include <kweld/queue.hpp>

namespace kweld::detail {

class Stream;

struct program_state {
  device_state *device;
  std::shared_ptr<BuiltProgram> built;
  Language language;
};

struct kernel_state {
  device_state *device;
  std::shared_ptr<const BuiltKernel> built;
  /// For each parameter, what a pointer points to, where that is a plain number or vector.
  std::vector<number_type> pointees;
};

struct event_state {
  EventPtr event;
  std::shared_ptr<Stream> stream;
};

/// The user's hold on a stream. Buffers and events keep the stream itself for longer.
struct queue_state {
  explicit queue_state(std::shared_ptr<Stream> opened) : stream(std::move(opened)) {}
  queue_state(const queue_state &) = delete;
  queue_state &operator=(const queue_state &) = delete;
  ~queue_state();

  std::shared_ptr<Stream> stream;
};

struct internals {
  template <class Public> static const auto &state_of(const Public &object) {
    return object.state_;
  }
  template <class Public, class State> static Public wrap(State &&state) {
    return Public(std::forward<State>(state));
  }
  template <class Buffer> static const buffer_view &view_of(const Buffer &data) {
    return data.view_;
  }
  static command &command_of(handler &cgh) { return *cgh.command_; }
};

inline const std::shared_ptr<Stream> &stream_of(const queue &owner) {
  return internals::state_of(owner)->stream;
}

inline event make_event(EventPtr done, std::shared_ptr<Stream> stream) {
  return internals::wrap<event>(std::make_shared<event_state>(std::move(done), std::move(stream)));
}

} // namespace kweld::detail
