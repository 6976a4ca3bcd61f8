#include "test/layer/host.h"

#include <catch2/generators/catch_generators.hpp>

#include <future>
#include <thread>

namespace kweld::test {
namespace {

Floats floats_at(const void *address) {
  return {static_cast<const float *>(address), static_cast<const float *>(address) + length};
}

void *map_whole(const Host &host, cl_mem buffer) {
  cl_int status = CL_SUCCESS;
  void *mapped = clEnqueueMapBuffer(host.queue, buffer, CL_TRUE, CL_MAP_READ, 0, bytes, 0, nullptr,
                                    nullptr, &status);
  ok(status);
  return mapped;
}

template <class SetPointer>
void run_on_pointers(const Host &host, SetPointer set, cl_kernel kernel, float *out, float *in,
                     float k) {
  ok(set(kernel, 0, out));
  ok(set(kernel, 1, in));
  ok(clSetKernelArg(kernel, 2, sizeof(k), &k));
  host.launch(kernel);
}

#define KWELD_FETCH(host, name) (host).extension<name##_fn>(#name)

} // namespace

TEST_CASE("A map sees the launches before it", "[L3]") {
  Host host;
  Floats own(length);
  cl_mem out = GENERATE(false, true) ? host.buffer(CL_MEM_USE_HOST_PTR, own.data()) : host.buffer();
  host.chain(out);
  void *mapped = map_whole(host, out);
  CHECK(floats_at(mapped) == line(2, 2));
  ok(clEnqueueUnmapMemObject(host.queue, out, mapped, 0, nullptr, nullptr));
  ok(clFinish(host.queue));
  CHECK(host.launches() == 1);
}

TEST_CASE("A write does not overtake a held launch", "[L3]") {
  Host host;
  cl_mem in = host.input();
  cl_mem out = host.buffer();
  host.run(host.add, out, in, 1);
  ok(clEnqueueWriteBuffer(host.queue, in, CL_TRUE, 0, bytes, line(0, 9).data(), 0, nullptr,
                          nullptr));
  CHECK(host.read(out) == line(1, 1));
}

TEST_CASE("The host sees SVM after a wait", "[L3]") {
  Host host;
  auto *shared = static_cast<float *>(
      clSVMAlloc(host.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 2 * bytes, 0));
  const float one = 1;
  ok(clEnqueueSVMMemFill(host.queue, shared, &one, sizeof(one), bytes, 0, nullptr, nullptr));
  run_on_pointers(host, clSetKernelArgSVMPointer, host.add, shared + length, shared, 2);
  run_on_pointers(host, clSetKernelArgSVMPointer, host.times, shared, shared + length, 5);
  ok(clFinish(host.queue));
  CHECK(floats_at(shared) == line(0, 15));
  CHECK(floats_at(shared + length) == line(0, 3));
  CHECK(host.launches() == 1);
  clSVMFree(host.context, shared);
}

TEST_CASE("USM functions fetched by address are seen, and freeing issues the batch", "[L3][L7]") {
  Host host;
  const auto allocate = [&] {
    return static_cast<float *>(KWELD_FETCH(host, clSharedMemAllocINTEL)(
        host.context, host.device, nullptr, bytes, 0, nullptr));
  };
  const auto set = KWELD_FETCH(host, clSetKernelArgMemPointerINTEL);
  const auto free = KWELD_FETCH(host, clMemBlockingFreeINTEL);
  float *values = allocate();
  float *temporary = allocate();
  const Floats start = line(1, 0);
  ok(KWELD_FETCH(host, clEnqueueMemcpyINTEL)(host.queue, CL_TRUE, values, start.data(), bytes, 0,
                                             nullptr, nullptr));
  run_on_pointers(host, set, host.add, temporary, values, 1);
  run_on_pointers(host, set, host.times, values, temporary, 2);
  CHECK(host.launches() == 0);
  ok(free(host.context, temporary));
  CHECK(host.launches() == 1);
  ok(clFinish(host.queue));
  CHECK(floats_at(values) == line(2, 2));
  ok(free(host.context, values));
}

TEST_CASE("leave launches on shared memory held", "[.scenario]") {
  spy().discrete = std::getenv("LAYER_TEST_DISCRETE") != nullptr;
  Host host;
  auto *values = static_cast<float *>(KWELD_FETCH(host, clSharedMemAllocINTEL)(
      host.context, host.device, nullptr, bytes, 0, nullptr));
  std::ranges::copy(line(1, 0), values);
  const auto set = KWELD_FETCH(host, clSetKernelArgMemPointerINTEL);
  run_on_pointers(host, set, host.add, values, values, 1);
  run_on_pointers(host, set, host.times, values, values, 2);
  for (int naps = 0; host.launches() == 0 && (!spy().discrete || naps < 60); ++naps)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  std::puts(host.launches() == 0 ? "still held" : "issued");
  ok(clFinish(host.queue));
  CHECK(floats_at(values) == line(2, 2));
  ok(KWELD_FETCH(host, clMemBlockingFreeINTEL)(host.context, values));
}

// Intel's driver migrates such memory at the enqueue, and would race with the program's writes.
TEST_CASE("Only the program's own calls issue launches on a discrete device's shared memory") {
  const std::string name = "leave launches on shared memory held";
  CHECK(run_scenario(name, {"KWELD_HOLD_MS=1"}).out.find("issued") != std::string::npos);
  CHECK(run_scenario(name, {"KWELD_HOLD_MS=1", "LAYER_TEST_DISCRETE=1"}).out.find("still held") !=
        std::string::npos);
}

TEST_CASE("Sub-buffers reach the driver as the program made them, however many there are") {
  Host host;
  constexpr int count = 500;
  const int made_before = spy().sub_buffers;
  cl_mem arena = host.buffer(0, nullptr, count * bytes);
  spy().watched = arena;
  cl_mem previous = host.input();
  for (int i = 0; i < count; ++i) {
    cl_mem part = host.part_of(arena, i * bytes, bytes);
    host.run(host.add, part, std::exchange(previous, part), 1);
    if (i % 4 == 3)
      ok(clFlush(host.queue));
  }
  CHECK(host.read(previous) == line(1, count));
  CHECK(host.launches() == count / 4);
  CHECK(spy().sub_buffers == made_before + count);
  CHECK(spy().watched_arguments == 0);
  spy().watched = nullptr;
}

TEST_CASE("A sub-buffer fuses with a parent that the batch also uses") {
  Host host;
  cl_mem whole = host.buffer(0, nullptr, 2 * bytes);
  cl_mem out = host.buffer();
  host.run(host.add, whole, host.input(), 1);
  host.run(host.times, out, host.part_of(whole, 0, bytes), 2);
  CHECK(host.read(out) == line(2, 2));
  CHECK(host.launches() == 1);
}

TEST_CASE("launch on sub-buffers that overlap in part", "[.scenario]") {
  Host host;
  cl_mem whole = host.buffer(CL_MEM_COPY_HOST_PTR, Floats(2 * length).data(), 2 * bytes);
  cl_mem out = host.buffer();
  host.run(host.add, host.part_of(whole, bytes / 2, bytes), host.input(), 1);
  host.run(host.times, out, host.part_of(whole, 0, bytes), 2);
  CHECK(host.read(out).back() == length);
}

TEST_CASE("Sub-buffers that overlap in part are not taken to be apart", "[L3]") {
  const Scenario run = run_scenario("launch on sub-buffers that overlap in part");
  CHECK(run["untracked_memory"] == 1);
  CHECK(run["kernels_launched"] == 2);
}

TEST_CASE("gather from large temporaries one after the other", "[.scenario]") {
  Host host;
  cl_kernel gather = host.kernel(host.build(R"(
    kernel void gather(global float *out, global const float *in, float k) {
      out[get_global_id(0)] = in[(int)out[get_global_id(0)]];
    })"),
                                 "gather");
  cl_mem in = host.input();
  std::vector<cl_mem> results;
  for (int i = 0; i < 8; ++i) {
    cl_mem temporary = host.buffer(0, nullptr, 8U << 20U);
    host.run(host.add, temporary, in, 1);
    host.run(gather, results.emplace_back(host.input()), temporary, 0);
    host.release(temporary);
  }
  for (cl_mem result : results)
    CHECK(host.read(result) == line(1, 1));
}

TEST_CASE("A plan is not used if it would keep more temporaries alive than its launches") {
  CHECK(run_scenario("gather from large temporaries one after the other")["more_memory"] > 0);
}

TEST_CASE("launch on two buffers over the same host memory", "[.scenario]") {
  Host host;
  alignas(4096) static std::array<float, 2 * length> own{};
  cl_mem low = host.buffer(CL_MEM_USE_HOST_PTR, own.data());
  cl_mem high = host.buffer(CL_MEM_USE_HOST_PTR, own.data() + length / 2);
  cl_mem out = host.buffer();
  host.run(host.add, high, host.input(), 1);
  host.run(host.times, out, low, 2);
  CHECK(host.read(out).back() == length);
}

TEST_CASE("Buffers that share host memory are not taken to be apart", "[L3]") {
  const Scenario run = run_scenario("launch on two buffers over the same host memory");
  CHECK(run["untracked_memory"] == 2);
  CHECK(run["kernels_launched"] == 2);
}

TEST_CASE("release a temporary", "[.scenario]") {
  Host host;
  cl_mem out = host.buffer();
  host.release(host.chain(out));
  CHECK(host.read(out) == line(2, 2));
}

TEST_CASE("A released temporary is internalized", "[L5]") {
  const Scenario run = run_scenario("release a temporary");
  CHECK(run["buffers_internalized"] == 1);
  CHECK(run["kernels_launched"] == 1);
}

TEST_CASE("A released temporary keeps its stores while something reaches it", "[L5]") {
  Host host;
  alignas(4096) std::array<float, length> own{};
  cl_mem temporary = host.buffer(CL_MEM_COPY_HOST_PTR, line(0, -1).data());
  cl_mem out = host.buffer();
  const auto write_and_release = [&](cl_mem written, const Waits &waits = {}) {
    host.run(host.add, written, host.input(), 1);
    host.run(host.times, out, written, 2, waits);
    host.release(written);
  };

  SECTION("a second reference") {
    ok(clRetainMemObject(temporary));
    write_and_release(temporary);
    CHECK(host.read(temporary) == line(1, 1));
    ok(clReleaseMemObject(temporary));
  }
  SECTION("a sub-buffer") {
    cl_mem part = host.part_of(temporary, 0, bytes);
    write_and_release(temporary);
    CHECK(host.read(part) == line(1, 1));
  }
  SECTION("its parent") {
    cl_mem whole = host.buffer(0, nullptr, 2 * bytes);
    write_and_release(host.part_of(whole, bytes, bytes));
    CHECK(host.read(host.part_of(whole, bytes, bytes)) == line(1, 1));
  }
  SECTION("an image") {
    const cl_image_format format{CL_R, CL_FLOAT};
    cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = length};
    shape.buffer = temporary;
    cl_mem image = clCreateImage(host.context, 0, &format, &shape, nullptr, nullptr);
    write_and_release(temporary);
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{length, 1, 1};
    ok(clEnqueueReadImage(host.queue, image, CL_TRUE, origin.data(), region.data(), 0, 0,
                          own.data(), 0, nullptr, nullptr));
    CHECK(floats_at(own.data()) == line(1, 1));
    ok(clReleaseMemObject(image));
  }
  SECTION("the host's pointer") {
    write_and_release(host.buffer(CL_MEM_USE_HOST_PTR, own.data()));
    ok(clFinish(host.queue));
    CHECK(floats_at(own.data()) == line(1, 1));
  }
  SECTION("another queue's read, which waits for a user event") {
    cl_command_queue other = host.make_queue();
    cl_event gate = host.user_event();
    ok(clEnqueueReadBuffer(other, temporary, CL_FALSE, 0, bytes, own.data(), 1, &gate, nullptr));
    write_and_release(temporary);
    ok(clFinish(host.queue));
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    ok(clFinish(other));
    CHECK(floats_at(own.data()) == line(1, 1));
  }
  CHECK(host.read(out) == line(2, 2));
  CHECK(host.launches() == 1);
}

TEST_CASE("A released buffer is freed once its launches have run", "[L5]") {
  Host host;
  cl_mem temporary = host.chain(host.buffer());
  cl_uint references = 0;
  std::promise<void> freed;
  ok(clSetMemObjectDestructorCallback(
      temporary, [](cl_mem, void *data) { static_cast<std::promise<void> *>(data)->set_value(); },
      &freed));
  ok(clGetMemObjectInfo(temporary, CL_MEM_REFERENCE_COUNT, sizeof(references), &references,
                        nullptr));
  CHECK(references == 1);
  host.release(temporary);
  ok(clFinish(host.queue));
  CHECK(freed.get_future().wait_for(std::chrono::seconds(60)) == std::future_status::ready);
}

TEST_CASE("Held launches pin only a part of the device's memory") {
  spy().global_memory = 4 * (3 * bytes);
  Host host;
  cl_mem in = host.input();
  cl_mem out = host.buffer();
  for (int round = 0; round < 5; ++round) {
    cl_mem temporary = host.buffer();
    host.run(host.add, temporary, in, 1);
    host.run(host.times, out, temporary, 2);
    host.release(temporary);
  }
  spy().global_memory = 0;
  CHECK(host.launches() > 0);
  CHECK(host.read(out) == line(2, 2));
}

} // namespace kweld::test
