#include "test/layer/host.h"

#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <array>
#include <future>
#include <semaphore>
#include <thread>
#include <utility>

namespace kweld::test {
namespace {

template <class T> T event_info(cl_event event, cl_event_info name) {
  T value{};
  ok(clGetEventInfo(event, name, sizeof(value), &value, nullptr));
  return value;
}

struct Called {
  cl_event event;
  cl_int status;
};

std::future<Called> when_complete(cl_event event) {
  auto *promise = new std::promise<Called>;
  auto future = promise->get_future();
  const auto fulfil = [](cl_event complete, cl_int, void *data) {
    const std::unique_ptr<std::promise<Called>> own(static_cast<std::promise<Called> *>(data));
    own->set_value({complete, status_of(complete)});
  };
  ok(clSetEventCallback(event, CL_COMPLETE, fulfil, promise));
  return future;
}

/// Blocks a queue of its own until the permit is given.
cl_event *wait_in_native_kernel(Host &host, std::counting_semaphore<> &permit) {
  cl_command_queue queue = host.make_queue();
  std::counting_semaphore<> *argument = &permit;
  cl_event *done = host.event();
  const auto wait = [](void *block) {
    (*static_cast<std::counting_semaphore<> **>(block))->acquire();
  };
  ok(clEnqueueNativeKernel(queue, wait, static_cast<void *>(&argument), sizeof(void *), 0, nullptr,
                           nullptr, 0, nullptr, done));
  ok(clFlush(queue));
  return done;
}

/// No trial is waited for while the program may hold up the queue, so this has it done beforehand.
void try_chain() {
  Host host;
  host.chain(host.buffer());
  ok(clFinish(host.queue));
}

} // namespace

TEST_CASE("A held launch's event answers as the driver's would", "[L2]") {
  Host host;
  cl_event *done = host.event();
  host.chain(host.buffer(), {.done = done});
  ok(clRetainEvent(*done));
  CHECK(event_info<cl_uint>(*done, CL_EVENT_REFERENCE_COUNT) == 2);
  ok(clReleaseEvent(*done));
  CHECK(event_info<cl_command_queue>(*done, CL_EVENT_COMMAND_QUEUE) == host.queue);
  CHECK(event_info<cl_context>(*done, CL_EVENT_CONTEXT) == host.context);
  CHECK(event_info<cl_command_type>(*done, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_NDRANGE_KERNEL);
  CHECK(status_of(*done) == CL_QUEUED);
  CHECK(clSetUserEventStatus(*done, CL_COMPLETE) == CL_INVALID_EVENT);
  CHECK(host.launches() == 0);
}

TEST_CASE("Polling an event makes progress", "[L2]") {
  Host host;
  cl_mem out = host.buffer();
  cl_event *done = host.event();
  host.chain(out, {.done = done});
  while (status_of(*done) > CL_COMPLETE)
    std::this_thread::yield();
  CHECK(host.read(out, {}, host.make_queue()) == line(2, 2));
  CHECK(host.launches() == 1);
}

TEST_CASE("A callback cuts no batch, and gets its event even once that is released", "[L2]") {
  Host host;
  cl_mem values = host.input();
  cl_event first = nullptr;
  host.run(host.add, values, values, 1, {.done = &first});
  auto called = when_complete(first);
  ok(clReleaseEvent(first));
  host.run(host.times, values, values, 2);
  ok(clFlush(host.queue));

  auto [event, status] = called.get();
  CHECK(event == first);
  CHECK(status == CL_COMPLETE);
  CHECK(host.launches() == 1);
}

TEST_CASE("wait for a callback without flushing", "[.scenario]") {
  Host host;
  cl_event *done = host.event();
  host.chain(host.buffer(), {.done = done});
  CHECK(when_complete(*done).wait_for(std::chrono::seconds(60)) == std::future_status::ready);
}

TEST_CASE("An idle device is given what is held, though the program never flushes", "[L2]") {
  const Scenario run = run_scenario("wait for a callback without flushing", {"KWELD_HOLD_MS=5"});
  CHECK(run["kernels_submitted"] == 2);
}

TEST_CASE("A user event holds up only the launches behind it", "[L2]") {
  try_chain();
  Host host(GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  cl_mem early = host.buffer();
  cl_mem late = host.buffer();
  cl_event gate = host.user_event();
  cl_event *before = host.event();
  cl_event *behind = host.event();
  host.chain(early, {.done = before});
  host.run(host.add, late, early, 5, {{gate, *before}, behind});

  ok(clWaitForEvents(1, before));
  CHECK(status_of(*behind) > CL_COMPLETE);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(host.read(late, {{*behind}}) == line(2, 7));
  CHECK(host.launches() == 2);
}

TEST_CASE("A native kernel that waits for the host holds up only the launches behind it", "[L2]") {
  try_chain();
  Host host;
  cl_mem early = host.buffer();
  cl_mem late = host.buffer();
  std::counting_semaphore<> permit(0);
  cl_event *gate = wait_in_native_kernel(host, permit);
  cl_event *before = host.event();
  host.chain(early, {.done = before});
  host.run(host.add, late, early, 5, {{*gate}});

  CHECK(host.launches() == 2);
  permit.release();
  CHECK(host.read(late) == line(2, 7));
}

TEST_CASE("release a temporary while a native kernel waits", "[.scenario]") {
  Host host;
  std::counting_semaphore<> permit(0);
  cl_event *gate = wait_in_native_kernel(host, permit);
  cl_mem out = host.buffer();
  host.release(host.chain(out));
  ok(clFlush(host.queue));
  permit.release();
  ok(clWaitForEvents(1, gate));
  CHECK(host.read(out) == line(2, 2));
}

TEST_CASE("A temporary keeps its stores while a command behind a native kernel could read it",
          "[L5]") {
  const Scenario run =
      run_scenario("release a temporary while a native kernel waits", {"KWELD_TRIAL=0"});
  CHECK(run["kernels_launched"] == 1);
  CHECK(run["buffers_internalized"] == 0);
}

TEST_CASE("drop a user event and release a temporary", "[.scenario]") {
  Host host;
  ok(clReleaseEvent(clCreateUserEvent(host.context, nullptr)));
  cl_mem out = host.buffer();
  host.release(host.chain(out));
  CHECK(host.read(out) == line(2, 2));
}

TEST_CASE("A user event that is released unset keeps no temporary alive") {
  CHECK(run_scenario("drop a user event and release a temporary")["buffers_internalized"] == 1);
}

TEST_CASE("call OpenCL from a callback while a plan is verified", "[.scenario]") {
  Host host;
  struct Seen {
    cl_mem buffer;
    std::counting_semaphore<> entered{0};
    std::counting_semaphore<> permit{0};
    std::counting_semaphore<> left{0};
  };
  static Seen seen{host.buffer()};
  const auto slow = [](cl_event, cl_int, void *) {
    seen.entered.release();
    seen.permit.acquire();
    clRetainMemObject(seen.buffer);
    clReleaseMemObject(seen.buffer);
    seen.left.release();
  };
  // A driver calls back on few threads, so only a relay lets all of these wait side by side.
  constexpr int callbacks = 8;
  for (int i = 0; i < callbacks; ++i) {
    cl_event *done = host.event();
    host.run(host.add, seen.buffer, host.input(), 1, {.done = done});
    ok(clSetEventCallback(*done, CL_COMPLETE, slow, nullptr));
    ok(clFinish(host.queue));
    seen.entered.acquire();
  }
  cl_mem out = host.buffer();
  host.chain(out);
  CHECK(host.read(out) == line(2, 2));
  for (int i = 0; i < callbacks; ++i) {
    seen.permit.release();
    seen.left.acquire();
  }
}

TEST_CASE("While plans are verified, no callback holds up a thread of the driver's", "[L2]") {
  CHECK(run_scenario("call OpenCL from a callback while a plan is verified",
                     {"KWELD_VERIFY=1"})["fused_launches"] == 1);
}

TEST_CASE("Another queue's wait issues the batch, and cuts none of its own", "[L2]") {
  Host host;
  cl_command_queue other = host.make_queue();
  cl_mem produced = host.buffer();
  cl_mem own = host.input();
  cl_event *done = host.event();
  host.chain(produced, {.done = done});
  host.run(host.add, own, own, 1, {}, other);
  host.run(host.times, own, produced, 2, {{*done}}, other);
  CHECK(host.launches() == 1);
  CHECK(host.read(own, {}, other) == line(4, 4));
  CHECK(host.launches() == 2);
}

TEST_CASE("Another thread's wait issues the batch", "[L2]") {
  Host host;
  cl_event *done = host.event();
  host.chain(host.buffer(), {.done = done});
  CHECK(std::async(std::launch::async, clWaitForEvents, 1, done).get() == CL_SUCCESS);
  CHECK(host.launches() == 1);
}

TEST_CASE("Waiting for an event already issued cuts no batch", "[L2]") {
  Host host;
  cl_mem values = host.buffer();
  cl_event *old = host.event();
  host.chain(values, {.done = old});
  ok(clFlush(host.queue));
  host.run(host.add, values, values, 1, {{*old}});
  ok(clWaitForEvents(1, old));
  host.run(host.times, values, values, 2);
  CHECK(host.read(values) == line(4, 6));
  CHECK(host.launches() == 2);
}

TEST_CASE("An out-of-order queue fuses across wait lists, and keeps batches in order", "[L6]") {
  Host host(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem values = host.buffer();
  cl_event *last = host.event();
  const Floats start = line(1, 0);
  ok(clEnqueueWriteBuffer(host.queue, values, CL_FALSE, 0, bytes, start.data(), 0, nullptr, last));
  for (int batch = 0; batch < 20; ++batch) {
    for (cl_kernel kernel : {host.add, host.times}) {
      cl_event *done = host.event();
      host.run(kernel, values, values, 1, {{*last}, done});
      last = done;
    }
    ok(clFlush(host.queue));
  }
  CHECK(host.read(values, {{*last}}) == line(1, 20));
  CHECK(host.launches() == 20);
}

TEST_CASE("Markers and barriers come after what was held", "[L6]") {
  Host host(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem out = host.buffer();
  cl_event *marked = host.event();
  cl_event *behind = host.event();
  host.chain(out);
  ok(GENERATE(false, true) ? clEnqueueMarker(host.queue, marked)
                           : clEnqueueMarkerWithWaitList(host.queue, 0, nullptr, marked));
  ok(clWaitForEvents(1, marked));
  CHECK(host.read(out, {}, host.make_queue()) == line(2, 2));

  // Not sooner: while a user event is open, a plan that has had no trial runs unfused.
  cl_event gate = host.user_event();
  ok(clEnqueueBarrierWithWaitList(host.queue, 1, &gate, nullptr));
  host.chain(host.buffer(), {.done = behind});
  ok(clFlush(host.queue));
  CHECK(status_of(*behind) > CL_COMPLETE);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(clWaitForEvents(1, behind));
  CHECK(host.launches() == 2);
}

TEST_CASE("Fused launches have timestamps in their order", "[L6]") {
  Host host(CL_QUEUE_PROFILING_ENABLE);
  cl_mem values = host.input();
  const std::array events{host.event(), host.event(), host.event()};
  host.run(host.add, values, values, 1, {.done = events[0]});
  host.run(host.times, values, values, 2, {.done = events[1]});
  ok(clEnqueueMarker(host.queue, events[2]));
  ok(clFinish(host.queue));

  cl_ulong previous_end = 0;
  for (cl_event *event : events) {
    std::array<cl_ulong, 4> times{};
    for (cl_uint i = 0; i < times.size(); ++i)
      ok(clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_QUEUED + i, sizeof(cl_ulong),
                                 &times.at(i), nullptr));
    CHECK(times[0] > 0);
    CHECK(std::is_sorted(times.begin(), times.end()));
    CHECK(times[2] >= std::exchange(previous_end, times[3]));
  }
  CHECK(host.launches() == 1);
}

TEST_CASE("A queue that does not profile gives no timestamps", "[L6]") {
  Host host;
  cl_event *done = host.event();
  host.chain(host.buffer(), {.done = done});
  ok(clFinish(host.queue));
  cl_ulong time = 0;
  CHECK(clGetEventProfilingInfo(*done, CL_PROFILING_COMMAND_END, sizeof(time), &time, nullptr) ==
        CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_CASE("The layer keeps a user event open only while the program does", "[L2]") {
  constexpr int steps = 200;
  const auto open = [] { return spy().user_events_made - spy().user_events_set; };
  const int open_before = open();
  const bool has_gate = GENERATE(false, true);
  {
    Host host;
    cl_event gate = has_gate ? host.user_event() : nullptr;
    cl_mem values = host.input();
    for (int i = 0; i < steps; ++i)
      host.step(values, host.event());
    CHECK(open() == open_before + (has_gate ? 1 + steps : 0));
    if (has_gate)
      ok(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(host.read(values) == line(1, steps));
    // No plan is tried while the gate is open.
    CHECK((has_gate || host.launches() < steps));
  }
  CHECK(open() == open_before);
}

TEST_CASE("A queue's releases between held launches spare the driver, and leak nothing", "[L2]") {
  constexpr int steps = 10;
  std::promise<void> destroyed;
  {
    Host host;
    const auto ended = [](cl_context, void *promise) {
      static_cast<std::promise<void> *>(promise)->set_value();
    };
    ok(clSetContextDestructorCallback(host.context, ended, &destroyed));
    cl_mem values = host.input();
    const int releases = spy().queue_releases;
    for (int i = 0; i < steps; ++i) {
      ok(clRetainCommandQueue(host.queue));
      host.step(values);
      ok(clReleaseCommandQueue(host.queue));
    }
    CHECK(spy().queue_releases == releases);
    CHECK(host.read(values) == line(1, steps));
    CHECK(host.launches() == 1);
  }
  CHECK(destroyed.get_future().wait_for(std::chrono::seconds(60)) == std::future_status::ready);
}

TEST_CASE("A callback from inside a launch may wait for a command that is still held", "[L2]") {
  static cl_command_queue other = nullptr;
  static cl_event *last = nullptr;
  static cl_mem values = nullptr;
  static Floats seen(length);
  Host host;
  other = host.make_queue();
  values = host.input();
  last = host.event();
  host.step(values, last);
  spy().inside_launch = [] {
    ok(clEnqueueReadBuffer(other, values, CL_FALSE, 0, bytes, seen.data(), 1, last, nullptr));
    ok(clFlush(other));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  };
  ok(clFinish(host.queue));
  ok(clFinish(other));
  CHECK(seen == line(1, 1));
}

} // namespace kweld::test
