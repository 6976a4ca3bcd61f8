// Markers, barriers and clFinish that need not end a batch.
#include "test/layer/host.h"

#include <catch2/generators/catch_generators.hpp>

#include <array>
#include <cstring>
#include <semaphore>
#include <thread>

namespace kweld::test {
namespace {

constexpr const char *deferring = "KWELD_DEFER_FINISH=1";

/// `values = (values + 1) * 2`, with something between the two launches.
void around(Host &host, cl_mem values, const std::function<void()> &between) {
  host.run(host.add, values, values, 1);
  between();
  host.run(host.times, values, values, 2);
}

void finish_after_each(Host &host, cl_mem values) {
  around(host, values, [&] { ok(clFinish(host.queue)); });
  ok(clFinish(host.queue));
}

cl_event *marker(Host &host, const std::vector<cl_event> &after = {}) {
  cl_event *done = host.event();
  ok(clEnqueueMarkerWithWaitList(host.queue, after.size(), after.empty() ? nullptr : after.data(),
                                 done));
  return done;
}

cl_ulong time_of(cl_event event, cl_profiling_info name) {
  cl_ulong time = 0;
  ok(clGetEventProfilingInfo(event, name, sizeof(time), &time, nullptr));
  return time;
}

/// A driver's thread may still be releasing the semaphore when the test has acquired it.
std::counting_semaphore<> &signal_when_complete(cl_event event) {
  static std::counting_semaphore<> called(0);
  ok(clSetEventCallback(
      event, CL_COMPLETE, [](cl_event, cl_int, void *) { called.release(); }, nullptr));
  return called;
}

} // namespace

TEST_CASE("Barriers and markers on an in-order queue end no batch", "[L6]") {
  Host host;
  cl_mem values = host.input();
  around(host, values, [&] {
    cl_event *first = marker(host);
    ok(clEnqueueBarrier(host.queue));
    ok(clEnqueueBarrierWithWaitList(host.queue, 0, nullptr, nullptr));
    ok(clEnqueueBarrierWithWaitList(host.queue, 1, first, host.event()));
    ok(clEnqueueMarker(host.queue, host.event()));
    cl_event released = nullptr;
    ok(clEnqueueMarkerWithWaitList(host.queue, 0, nullptr, &released));
    ok(clReleaseEvent(released));
  });
  CHECK(host.launches() == 0);
  CHECK(host.read(values) == line(2, 2));
  CHECK(host.launches() == 1);
}

TEST_CASE("A held marker's event completes after the launches before it", "[L6]") {
  Host host;
  cl_command_queue other = host.make_queue();
  cl_mem out = host.buffer();
  host.chain(out);
  cl_event marked = *marker(host);
  cl_command_type type = 0;
  ok(clGetEventInfo(marked, CL_EVENT_COMMAND_TYPE, sizeof(type), &type, nullptr));
  CHECK(type == CL_COMMAND_MARKER);
  CHECK(host.launches() == 0);

  Waits waits;
  SECTION("waited for") { ok(clWaitForEvents(1, &marked)); }
  SECTION("in another queue's wait list") { waits.after = {marked}; }
  SECTION("polled") {
    while (status_of(marked) > CL_COMPLETE)
      std::this_thread::yield();
  }
  SECTION("with a callback") {
    auto &called = signal_when_complete(marked);
    ok(clFlush(host.queue));
    called.acquire();
  }
  CHECK(host.read(out, waits, other) == line(2, 2));
  CHECK(host.launches() == 1);
}

TEST_CASE("A held barrier waits for another queue's command", "[L6]") {
  Host host;
  cl_command_queue other = host.make_queue();
  cl_mem own = host.input();
  cl_mem produced = host.buffer();
  cl_event *done = host.event();
  host.run(host.add, produced, host.input(), 5, {.done = done}, other);
  host.run(host.add, own, own, 1);
  ok(clEnqueueBarrierWithWaitList(host.queue, 1, done, nullptr));
  CHECK(host.launches() == 1);
  host.run(host.times, own, produced, 2);
  CHECK(host.read(own) == line(2, 10));
  CHECK(host.launches() == 2);
}

TEST_CASE("A barrier behind a user event holds up only the launches behind it", "[L6]") {
  Host host;
  cl_mem values = host.input();
  cl_event gate = host.user_event();
  const std::array events{host.event(), host.event()};
  host.run(host.add, values, values, 1, {.done = events[0]});
  ok(clEnqueueBarrierWithWaitList(host.queue, 1, &gate, nullptr));
  host.run(host.times, values, values, 2, {.done = events[1]});
  ok(clFlush(host.queue));
  ok(clWaitForEvents(1, events[0]));
  CHECK(status_of(*events[1]) > CL_COMPLETE);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(host.read(values) == line(2, 2));
  CHECK(host.launches() == 2);
}

TEST_CASE("A marker inside a fused kernel has its time between the launches'", "[L6]") {
  Host host(CL_QUEUE_PROFILING_ENABLE);
  cl_mem values = host.input();
  const std::array events{host.event(), host.event()};
  host.run(host.add, values, values, 1, {.done = events[0]});
  cl_event between = *marker(host);
  host.run(host.times, values, values, 2, {.done = events[1]});
  CHECK(host.read(values) == line(2, 2));
  CHECK(time_of(between, CL_PROFILING_COMMAND_QUEUED) > 0);
  CHECK(time_of(between, CL_PROFILING_COMMAND_START) >=
        time_of(*events[0], CL_PROFILING_COMMAND_END));
  CHECK(time_of(between, CL_PROFILING_COMMAND_END) <=
        time_of(*events[1], CL_PROFILING_COMMAND_START));
  CHECK(host.launches() == 1);
}

TEST_CASE("A bad marker gets the driver's error, and a marker after a lost launch fails", "[L4]") {
  Host host;
  cl_mem values = host.input();
  host.run(host.add, values, values, 1);
  CHECK(clEnqueueBarrierWithWaitList(host.queue, 1, nullptr, nullptr) ==
        CL_INVALID_EVENT_WAIT_LIST);
  CHECK(host.read(values) == line(1, 1));

  host.run(host.add, values, values, 1);
  cl_event marked = *marker(host);
  spy().launch_failure = CL_OUT_OF_RESOURCES;
  CHECK(clFinish(host.queue) == CL_OUT_OF_RESOURCES);
  spy().launch_failure = CL_SUCCESS;
  CHECK(status_of(marked) == CL_OUT_OF_RESOURCES);
}

TEST_CASE("Any number of markers may follow one launch", "[L12]") {
  Host host;
  cl_mem values = host.input();
  std::vector<cl_event> marks;
  around(host, values, [&] {
    for (int i = 0; i < 200; ++i)
      marks.push_back(*marker(host));
  });
  ok(clWaitForEvents(marks.size(), marks.data()));
  CHECK(host.read(values) == line(2, 2));
  CHECK(host.launches() == 2);
}

TEST_CASE("clFinish ends the batch, unless a setting says otherwise") {
  Host host;
  cl_mem values = host.input();
  finish_after_each(host, values);
  CHECK(host.launches() == 2);
  CHECK(host.read(values) == line(2, 2));
}

TEST_CASE("fuse across clFinish", "[.deferring]") {
  Host host;
  cl_mem values = host.input();
  finish_after_each(host, values);
  CHECK(host.launches() == 0);
  SECTION("read") { CHECK(host.read(values) == line(2, 2)); }
  SECTION("read on a new queue") { CHECK(host.read(values, {}, host.make_queue()) == line(2, 2)); }
  CHECK(host.launches() == 1);
}

TEST_CASE("finish with a transfer that did not block", "[.deferring]") {
  Host host;
  cl_mem values = host.buffer();
  Floats written = line(1, 0);
  Floats seen(length);
  ok(clEnqueueWriteBuffer(host.queue, values, CL_FALSE, 0, bytes, written.data(), 0, nullptr,
                          nullptr));
  ok(clEnqueueReadBuffer(host.queue, values, CL_FALSE, 0, bytes, seen.data(), 0, nullptr, nullptr));
  around(host, values, [&] {
    ok(clFinish(host.queue));
    CHECK(seen == line(1, 0));
    std::ranges::fill(written, -1.0F);
  });
  CHECK(host.read(values) == line(2, 2));
  CHECK(host.launches() == 1);
}

TEST_CASE("finish with memory that the host sees", "[.deferring]") {
  Floats own = line(1, 0);
  Host host;
  SECTION("a host pointer") {
    finish_after_each(host, host.buffer(CL_MEM_USE_HOST_PTR, own.data()));
  }
  SECTION("a map") {
    cl_mem whole = host.buffer(0, nullptr, 2 * bytes);
    cl_mem part = host.part_of(whole, 0, bytes);
    ok(clEnqueueWriteBuffer(host.queue, part, CL_TRUE, 0, bytes, own.data(), 0, nullptr, nullptr));
    void *mapped = clEnqueueMapBuffer(host.queue, whole, CL_TRUE, CL_MAP_READ, bytes, bytes, 0,
                                      nullptr, nullptr, nullptr);
    finish_after_each(host, part);
    CHECK(host.launches() == 2);
    ok(clEnqueueUnmapMemObject(host.queue, whole, mapped, 0, nullptr, nullptr));
    own = host.read(part);
  }
  SECTION("SVM") {
    void *shared =
        clSVMAlloc(host.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0);
    std::memcpy(shared, own.data(), bytes);
    for (const auto &[kernel, k] : {std::pair(host.add, 1.0F), {host.times, 2.0F}}) {
      ok(clSetKernelArgSVMPointer(kernel, 0, shared));
      ok(clSetKernelArgSVMPointer(kernel, 1, shared));
      ok(clSetKernelArg(kernel, 2, sizeof(k), &k));
      host.launch(kernel);
      ok(clFinish(host.queue));
    }
    std::memcpy(own.data(), shared, bytes);
    clSVMFree(host.context, shared);
  }
  CHECK(host.launches() == 2);
  CHECK(own == line(2, 2));
}

TEST_CASE("finish where order is not the queue's alone", "[.deferring]") {
  const bool in_order = GENERATE(false, true);
  Host host(in_order ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_command_queue reader = in_order ? host.make_queue() : host.queue;
  cl_mem values = host.input();
  finish_after_each(host, values);
  CHECK(host.launches() == 2);
  CHECK(host.read(values, {}, reader) == line(2, 2));
}

TEST_CASE("finish with a kernel that prints", "[.deferring]") {
  Host host;
  cl_mem values = host.input();
  const char *source = R"(kernel void tell(global float *out, global const float *in, float k) {
    if (get_global_id(0) == 7) printf("told %d\n", (int)in[7]);
  })";
  host.run(host.kernel(host.build(source), "tell"), values, values, 0);
  ok(clFinish(host.queue));
  CHECK(host.launches() == 1);
}

TEST_CASE("finish with events that the program holds", "[.deferring]") {
  Host host(CL_QUEUE_PROFILING_ENABLE);
  cl_mem values = host.input();
  const std::array events{host.event(), host.event()};
  host.run(host.add, values, values, 1, {.done = events[0]});
  ok(clFinish(host.queue));
  CHECK(status_of(*events[0]) == CL_COMPLETE);
  host.run(host.times, values, values, 2, {.done = events[1]});
  CHECK(status_of(*events[1]) == CL_QUEUED);
  ok(clFinish(host.queue));
  CHECK(host.launches() == 0);

  SECTION("timed") { CHECK(time_of(*events[1], CL_PROFILING_COMMAND_END) > 0); }
  SECTION("given a callback") { signal_when_complete(*events[1]).acquire(); }
  CHECK(host.launches() == 1);
  CHECK(host.read(values) == line(2, 2));
}

TEST_CASE("finish with a callback", "[.deferring]") {
  Host host;
  cl_mem values = host.input();
  cl_event *done = host.event();
  host.run(host.add, values, values, 1, {.done = done});
  auto &called = signal_when_complete(*done);
  ok(clFinish(host.queue));
  REQUIRE(host.launches() == 1);
  called.acquire();
}

TEST_CASE("build a program again after a finish", "[.deferring]") {
  Host host;
  cl_mem values = host.input();
  cl_program program = host.build(add_and_times);
  cl_kernel add = clCreateKernel(program, "add", nullptr);
  host.run(add, values, values, 1);
  ok(clFinish(host.queue));
  ok(clReleaseKernel(add));
  CHECK(host.launches() == 0);
  // PoCL lets go of a launch's kernel a moment after its event completes.
  while (clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_INVALID_OPERATION)
    std::this_thread::yield();
  CHECK(host.launches() == 1);
  CHECK(host.read(values) == line(1, 1));
}

TEST_CASE("KWELD_DEFER_FINISH carries a batch across a clFinish, unless the host could tell") {
  const Scenario run = run_scenario("[deferring]", {deferring});
  CHECK(run.out.find("told 7") != std::string::npos);
}

TEST_CASE("exit after a finish", "[.scenario]") {
  static Host &host = *new Host;
  finish_after_each(host, host.input());
  ok(clFlush(host.queue));
  finish_after_each(host, host.input());
}

TEST_CASE("A program may exit with launches that it takes for finished", "[L8]") {
  CHECK(run_scenario("exit after a finish", {deferring})["kernels_launched"] == 1);
}

TEST_CASE("wait after each launch of a loop until it fuses", "[.scenario]") {
  const std::string wait = std::getenv("LAYER_TEST_WAIT");
  Host host;
  cl_mem values = host.input();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  int steps = 0;
  for (int before = -2; host.launches() != before + 1; ++steps) {
    REQUIRE(std::chrono::steady_clock::now() < deadline);
    before = host.launches();
    host.run(host.add, values, values, 1);
    ok(wait == "finish" ? clFinish(host.queue) : clEnqueueBarrier(host.queue));
    host.run(host.times, values, values, 1);
    if (wait == "marker") {
      cl_event marked = nullptr;
      ok(clEnqueueMarker(host.queue, &marked));
      ok(clWaitForEvents(1, &marked));
      ok(clReleaseEvent(marked));
    } else {
      REQUIRE(host.read(values) == line(1, steps + 1));
    }
  }
  CHECK(host.read(values) == line(1, steps));
}

TEST_CASE("With the default settings, a loop is found across its needless waits", "[unsanitized]") {
  const std::string wait = GENERATE("marker", "finish");
  const TempDir folder;
  const Scenario run = run_scenario("wait after each launch of a loop until it fuses",
                                    {"KWELD_COMPILE=auto", "LAYER_TEST_CACHE=" + folder.path(),
                                     "LAYER_TEST_WAIT=" + wait, deferring});
  CHECK(run["fused_launches"] == 1);
}

} // namespace kweld::test
