#include "test/layer/host.h"

#include <catch2/generators/catch_generators.hpp>

#include <utility>

namespace kweld::test {
namespace {

#define CALL(name) host.extension<name##_fn>(#name)

class Recording {
public:
  explicit Recording(Host &owner) : host(owner) {
    cl_int status = CL_SUCCESS;
    handle = CALL(clCreateCommandBufferKHR)(1, &host.queue, nullptr, &status);
    ok(status);
  }
  Recording(const Recording &) = delete;
  ~Recording() { CALL(clReleaseCommandBufferKHR)(handle); }

  /// After the command before it.
  void run(cl_kernel kernel, cl_mem out, cl_mem in, float k) {
    ok(clSetKernelArg(kernel, 0, sizeof(out), &out));
    ok(clSetKernelArg(kernel, 1, sizeof(in), &in));
    ok(clSetKernelArg(kernel, 2, sizeof(k), &k));
    const cl_sync_point_khr before = last_;
    ok(CALL(clCommandNDRangeKernelKHR)(handle, nullptr, nullptr, kernel, 1, nullptr, &length,
                                       nullptr, before != 0 ? 1 : 0,
                                       before != 0 ? &before : nullptr, &last_, nullptr));
  }
  void finalize() const { ok(CALL(clFinalizeCommandBufferKHR)(handle)); }
  void enqueue(const Waits &waits = {}) const {
    ok(CALL(clEnqueueCommandBufferKHR)(0, nullptr, handle, waits.after.size(),
                                       waits.after.empty() ? nullptr : waits.after.data(),
                                       waits.done));
  }

  Host &host;
  cl_command_buffer_khr handle = nullptr;

private:
  cl_sync_point_khr last_ = 0;
};

} // namespace

TEST_CASE("A command buffer runs fused, after held launches, and others still fuse", "[L7]") {
  Host host(GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  cl_mem values = host.buffer();
  cl_mem temporary = host.buffer();
  Recording recording(host);
  recording.run(host.add, temporary, values, 1);
  recording.run(host.times, values, temporary, 2);
  recording.finalize();

  cl_event *done = host.event();
  host.chain(values, {.done = done});
  for (int i = 0; i < 3; ++i) {
    cl_event before = *std::exchange(done, host.event());
    recording.enqueue({{before}, done});
    ok(clWaitForEvents(1, done));
  }
  CHECK(host.read(values) == line(16, 30));
  CHECK(host.launches() == 4);
  cl_command_type type = 0;
  ok(clGetEventInfo(*done, CL_EVENT_COMMAND_TYPE, sizeof(type), &type, nullptr));
  CHECK(type == CL_COMMAND_COMMAND_BUFFER_KHR);
}

TEST_CASE("A released buffer keeps its stores for a command buffer that runs as it is", "[L5]") {
  Host host;
  cl_mem out = host.buffer();
  cl_mem temporary = host.chain(host.buffer());
  Recording recording(host);
  const std::size_t origin[] = {0, 0, 0};
  const std::size_t region[] = {bytes, 1, 1};
  ok(CALL(clCommandCopyBufferRectKHR)(recording.handle, nullptr, nullptr, temporary, out, origin,
                                      origin, region, 0, 0, 0, 0, 0, nullptr, nullptr, nullptr));
  recording.run(host.add, out, out, 1);
  recording.run(host.times, out, out, 3);
  recording.finalize();
  host.release(temporary);
  recording.enqueue();
  CHECK(host.read(out) == line(3, 6));
  CHECK(host.launches() == 1);
}

#undef CALL

} // namespace kweld::test
