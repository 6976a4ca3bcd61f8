#include "test/layer/host.h"

#include <catch2/generators/catch_generators.hpp>

#include <atomic>
#include <thread>

namespace kweld::test {

TEST_CASE("Launches are held back, and reach the driver as one") {
  Host host;
  cl_mem out = host.buffer();
  cl_mem temporary = host.chain(out);
  CHECK(host.launches() == 0);
  CHECK(host.read(out) == line(2, 2));
  CHECK(host.read(temporary) == line(1, 1));
  CHECK(host.launches() == 1);
}

TEST_CASE("Fills, copies and tasks are recorded with the launches") {
  Host host;
  const int transfers = spy().transfers;
  cl_mem filled = host.buffer();
  cl_mem sum = host.buffer();
  cl_mem copied = host.buffer();
  const float three = 3;
  ok(clEnqueueFillBuffer(host.queue, filled, &three, sizeof(three), 0, bytes, 0, nullptr, nullptr));
  host.run(host.add, sum, filled, 1);
  ok(clEnqueueCopyBuffer(host.queue, sum, copied, 0, 0, bytes, 0, nullptr, nullptr));
  host.run(host.times, sum, copied, 2);
  ok(clEnqueueTask(host.queue, host.add, 0, nullptr, nullptr));
  CHECK(spy().transfers == transfers);
  CHECK(host.launches() == 0);

  Floats expected = line(0, 8);
  expected[0] = 4;
  CHECK(host.read(sum) == expected);
  CHECK(host.launches() <= 2);
}

TEST_CASE("A launch keeps its arguments, kernel, program and buffers", "[L1]") {
  Host host;
  const char *source = add_and_times;
  cl_program program = clCreateProgramWithSource(host.context, 1, &source, nullptr, nullptr);
  ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  cl_kernel add = clCreateKernel(program, "add", nullptr);
  cl_mem in = host.input();
  cl_mem first = host.buffer();
  cl_mem second = host.buffer();
  host.run(add, first, in, 1);
  host.run(add, second, first, 10);
  const float never_used = 100;
  ok(clSetKernelArg(add, 2, sizeof(never_used), &never_used));
  ok(clReleaseKernel(add));
  ok(clReleaseProgram(program));
  host.release(in);
  host.release(first);
  host.buffer(CL_MEM_COPY_HOST_PTR, line(0, -1).data());

  CHECK(host.read(second) == line(1, 11));
  CHECK(host.launches() == 1);
}

TEST_CASE("A cloned kernel starts with its original's arguments", "[L1]") {
  Host host;
  cl_mem values = host.input();
  host.run(host.add, values, values, 1);
  cl_kernel clone = clCloneKernel(host.add, nullptr);
  host.run(host.add, values, values, 10);
  host.launch(clone);
  ok(clReleaseKernel(clone));
  CHECK(host.read(values) == line(1, 12));
  CHECK(host.launches() == 1);
}

TEST_CASE("A null buffer and a zero are passed on as they were given", "[L1]") {
  Host host;
  cl_kernel pick = host.kernel(host.build(R"(
    kernel void pick(global float *out, global float *a, global float *b, long zero) {
      out[get_global_id(0) + zero] = (a == 0) + 2 * (b == 0);
    })"),
                               "pick");
  cl_mem out = host.buffer();
  const cl_long zero = 0;
  ok(clSetKernelArg(pick, 0, sizeof(out), &out));
  ok(clSetKernelArg(pick, 1, sizeof(cl_mem), nullptr));
  ok(clSetKernelArg(pick, 2, sizeof(cl_mem), &zero));
  ok(clSetKernelArg(pick, 3, sizeof(zero), &zero));
  host.launch(pick);
  CHECK(host.read(out) == line(0, 3));
}

TEST_CASE("A bad launch gets the driver's error from the same call", "[L4]") {
  Host host;
  Host stranger;
  cl_mem out = host.buffer();
  host.chain(out);
  cl_kernel fixed = host.kernel(
      host.build("__attribute__((reqd_work_group_size(8, 1, 1))) kernel void fixed() {}"), "fixed");
  const auto enqueue = [&](cl_kernel kernel, cl_uint dimensions, std::size_t global,
                           std::size_t local) {
    return clEnqueueNDRangeKernel(host.queue, kernel, dimensions, nullptr, &global, &local, 0,
                                  nullptr, nullptr);
  };
  const std::size_t huge = std::size_t{1} << 20U;

  CHECK(enqueue(host.kernel(host.program, "add"), 1, length, 1) == CL_INVALID_KERNEL_ARGS);
  CHECK(enqueue(host.add, 0, length, 1) == CL_INVALID_WORK_DIMENSION);
  CHECK(enqueue(host.add, 1, length, 7) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(enqueue(host.add, 1, huge, huge) != CL_SUCCESS);
  CHECK(enqueue(fixed, 1, length, 4) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(enqueue(stranger.add, 1, length, 1) == CL_INVALID_CONTEXT);
  CHECK(clEnqueueCopyBuffer(host.queue, out, out, 0, 4, 8, 0, nullptr, nullptr) ==
        CL_MEM_COPY_OVERLAP);
  CHECK(clEnqueueFillBuffer(host.queue, out, &huge, 4, 4, bytes, 0, nullptr, nullptr) ==
        CL_INVALID_VALUE);

  CHECK(host.read(out) == line(2, 2));
  CHECK(host.launches() == 1);
}

TEST_CASE("A failure that cannot be foreseen reaches the event and the next wait", "[L4]") {
  Host host;
  cl_mem out = host.buffer();
  cl_event *done = host.event();
  host.chain(out, {.done = done});
  std::atomic<cl_int> told{CL_QUEUED};
  ok(clSetEventCallback(
      *done, CL_COMPLETE,
      [](cl_event, cl_int status, void *data) {
        *static_cast<std::atomic<cl_int> *>(data) = status;
      },
      &told));

  spy().launch_failure = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  const int wait = GENERATE(0, 1, 2);
  Floats values(length);
  const cl_int status = wait == 0   ? clFinish(host.queue)
                        : wait == 1 ? clWaitForEvents(1, done)
                                    : clEnqueueReadBuffer(host.queue, out, CL_TRUE, 0, bytes,
                                                          values.data(), 0, nullptr, nullptr);
  spy().launch_failure = CL_SUCCESS;
  CHECK(status == (wait == 1 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                             : CL_MEM_OBJECT_ALLOCATION_FAILURE));
  CHECK(status_of(*done) == CL_MEM_OBJECT_ALLOCATION_FAILURE);
  while (told == CL_QUEUED)
    std::this_thread::yield();
  CHECK(told == CL_MEM_OBJECT_ALLOCATION_FAILURE);

  clFinish(host.queue);
  host.chain(out);
  CHECK(host.read(out) == line(2, 2));
}

TEST_CASE("Threads record and wait side by side", "[L1][L2]") {
  Host host;
  constexpr int rounds = 50;
  const bool share_a_queue = GENERATE(false, true);
  std::atomic<int> right{0};
  const auto work = [&](cl_command_queue queue, cl_kernel add, cl_kernel times, cl_mem values) {
    for (int round = 1; round <= rounds; ++round) {
      cl_mem doubled = clCreateBuffer(host.context, 0, bytes, nullptr, nullptr);
      cl_event done = nullptr;
      host.run(times, doubled, values, 1, {}, queue);
      host.run(add, values, doubled, 1, {.done = &done}, queue);
      ok(clReleaseMemObject(doubled));
      ok(clSetEventCallback(
          done, CL_COMPLETE, [](cl_event event, cl_int, void *) { clReleaseEvent(event); },
          nullptr));
      right += host.read(values, {}, queue) == line(1, static_cast<float>(round)) ? 1 : 0;
    }
  };
  // On one queue the threads' launches mingle in ever new ways, and each would be compiled.
  const int threads = share_a_queue ? 2 : 4;
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (int i = 0; i < threads; ++i)
      workers.emplace_back(work, share_a_queue ? host.queue : host.make_queue(),
                           host.kernel(host.program, "add"), host.kernel(host.program, "times"),
                           host.input());
  }
  CHECK(right == threads * rounds);
  CHECK(host.launches() < 2 * threads * rounds);
  CHECK((share_a_queue || host.launches() == threads * rounds));
}

TEST_CASE("A context fuses while another is inside the driver") {
  Host slow;
  Host quick;
  cl_mem slow_out = slow.buffer();
  slow.chain(slow_out);
  spy().stalling = false;
  spy().stalled = slow.queue;
  std::thread flusher([&] { ok(clFlush(slow.queue)); });
  while (!spy().stalling)
    std::this_thread::yield();

  cl_mem out = quick.buffer();
  quick.chain(out, {.done = quick.event()});
  CHECK(quick.read(out) == line(2, 2));
  CHECK(quick.launches() == 1);

  spy().stalled = nullptr;
  flusher.join();
  CHECK(slow.read(slow_out) == line(2, 2));
}

TEST_CASE("A queue that is released from inside its own issuing loses no launch") {
  Host host;
  static cl_command_queue queue = nullptr;
  queue = clCreateCommandQueue(host.context, host.device, 0, nullptr);
  std::unique_lock counted(spy().queues_mutex);
  spy().queues.insert(queue);
  counted.unlock();
  cl_kernel adds[] = {host.add, host.kernel(host.build(add_and_times, "-DTWIN"), "add")};
  cl_mem values = host.input();
  int launched = 0;
  const auto launch = [&](cl_event *done) {
    host.run(adds[launched++ % 2], values, values, 1, {.done = done}, queue);
  };
  // Right after a cut two launches are held. With 31 more, they are a batch and one launch.
  while (host.launches() < 4 && launched < 1000)
    launch(nullptr);
  cl_event first = nullptr;
  for (int i = 0; i < 31; ++i)
    launch(i == 0 ? &first : nullptr);

  spy().inside_launch = [] { ok(clReleaseCommandQueue(queue)); };
  ok(clWaitForEvents(1, &first));
  const int issued = host.launches();
  ok(clReleaseEvent(first));
  REQUIRE(host.launches() == issued + 1);
  while (host.read(values) != line(1, static_cast<float>(launched)))
    std::this_thread::yield();
  counted.lock();
  spy().queues.erase(queue);
}

} // namespace kweld::test
