#include "test/c_api/helpers.h"

#include <CL/cl.h>
#include <catch2/generators/catch_generators.hpp>

namespace kweld::test::c_api {
namespace {

using Buffer = std::shared_ptr<_cl_mem>;

kweld_argument buffer_argument(const Buffer &memory) {
  return {KWELD_ARGUMENT_BUFFER, 0, memory.get()};
}

/// The objects that a runtime would have made before it met kweld.
struct OwnOpenCl {
  explicit OwnOpenCl(cl_command_queue_properties properties = 0) {
    cl_platform_id platform = nullptr;
    REQUIRE(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS);
    context.reset(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr),
                  clReleaseContext);
    queue.reset(clCreateCommandQueue(context.get(), device, properties, nullptr),
                clReleaseCommandQueue);
  }

  [[nodiscard]] Recorder recorder() const {
    return Recorder(make(kweld_context_release, kweld_context_from_opencl, context.get(), device));
  }

  [[nodiscard]] std::shared_ptr<kweld_queue> queue_for(const Recorder &recorder) const {
    return make(kweld_queue_release, kweld_queue_from_opencl, recorder.context.get(), queue.get());
  }

  [[nodiscard]] Buffer buffer(std::vector<int> values = std::vector<int>(items)) const {
    return {clCreateBuffer(context.get(), CL_MEM_COPY_HOST_PTR, values.size() * sizeof(int),
                           values.data(), nullptr),
            clReleaseMemObject};
  }

  [[nodiscard]] std::vector<int> read(const Buffer &memory, std::size_t count = items) const {
    std::vector<int> values(count);
    clEnqueueBarrierWithWaitList(queue.get(), 0, nullptr, nullptr);
    REQUIRE(clEnqueueReadBuffer(queue.get(), memory.get(), CL_TRUE, 0, count * sizeof(int),
                                values.data(), 0, nullptr, nullptr) == CL_SUCCESS);
    return values;
  }

  /// Launches a fused step with nothing but OpenCL.
  void launch(const kweld_step &step) const {
    cl_program program = clCreateProgramWithIL(context.get(), step.code, step.code_size, nullptr);
    REQUIRE(clBuildProgram(program, 0, nullptr, step.build_options, nullptr, nullptr) == 0);
    cl_kernel kernel = clCreateKernel(program, step.entry, nullptr);
    for (cl_uint i = 0; i < step.argument_count; ++i) {
      const kweld_argument &argument = step.arguments[i];
      if (argument.kind == KWELD_ARGUMENT_BUFFER)
        clSetKernelArg(kernel, i, sizeof(cl_mem), &argument.data);
      else
        clSetKernelArg(kernel, i, argument.size, argument.data);
    }
    REQUIRE(clEnqueueNDRangeKernel(queue.get(), kernel, step.dimensions, nullptr, step.global,
                                   step.local[0] ? step.local : nullptr, 0, nullptr, nullptr) == 0);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
  }

  cl_device_id device = nullptr;
  std::shared_ptr<_cl_context> context;
  std::shared_ptr<_cl_command_queue> queue;
};

} // namespace

TEST_CASE("a batch runs as one kernel on the caller's OpenCL queue, again and again") {
  const OwnOpenCl cl(GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  const Recorder recorder = cl.recorder();
  const auto queue = cl.queue_for(recorder);
  const Buffer state = cl.buffer(counting_from(0));
  const Buffer middle = cl.buffer();
  recorder.add(buffer_argument(middle), buffer_argument(state), 10);
  recorder.add(buffer_argument(state), buffer_argument(middle), 1);

  CHECK(recorder.submit(queue.get()) == 1);
  CHECK(cl.read(state) == counting_from(11));
  CHECK(recorder.submit(queue.get(), KWELD_UNFUSED) == 2);
  CHECK(cl.read(state) == counting_from(22));

  ok(kweld_batch_discard(recorder.batch.get(), middle.get()));
  CHECK(recorder.submit(queue.get()) == 1);
  CHECK(cl.read(state) == counting_from(33));
  CHECK(cl.read(middle) == counting_from(21));
}

TEST_CASE("a sub-buffer counts as part of its parent") {
  const OwnOpenCl cl;
  const Recorder recorder = cl.recorder();
  const Buffer whole = cl.buffer(std::vector<int>(2 * items, -1));
  const cl_buffer_region region{bytes / 2, bytes};
  const Buffer part(
      clCreateSubBuffer(whole.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr),
      clReleaseMemObject);
  const Buffer in = cl.buffer(counting_from(0));
  const Buffer out = cl.buffer();
  recorder.add(buffer_argument(part), buffer_argument(in), 0);
  recorder.add(buffer_argument(out), buffer_argument(whole), 0);
  recorder.submit(cl.queue_for(recorder).get());

  std::vector<int> expected = counting_from(-int{items / 2});
  std::fill_n(expected.begin(), items / 2, -1);
  CHECK(cl.read(out) == expected);
}

TEST_CASE("the caller's shared virtual memory fuses") {
  const OwnOpenCl cl;
  const Recorder recorder = cl.recorder();
  auto *memory =
      static_cast<int *>(clSVMAlloc(cl.context.get(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 2 * bytes, 0));
  if (memory == nullptr)
    SKIP("the device has no fine-grained shared virtual memory");
  std::ranges::copy(counting_from(0), memory);
  ok(kweld_context_add_memory(recorder.context.get(), KWELD_MEMORY_SVM, memory, 2 * bytes));
  recorder.add(pointer(memory + items), pointer(memory), 2);
  recorder.add(pointer(memory), pointer(memory + items), 3);
  CHECK(recorder.submit(cl.queue_for(recorder).get()) == 1);
  clFinish(cl.queue.get());
  CHECK(std::vector(memory, memory + items) == counting_from(5));
  ok(kweld_context_remove_memory(recorder.context.get(), memory));
  clSVMFree(cl.context.get(), memory);
}

TEST_CASE("the caller launches a plan itself, and binds it to other sizes and buffers") {
  const OwnOpenCl cl;
  Recorder recorder = cl.recorder();
  std::shared_ptr<kweld_plan> plan;
  for (const std::size_t count : {items, 2 * items}) {
    const Buffer in = cl.buffer(counting_from(0, count));
    const Buffer middle = cl.buffer(std::vector<int>(count));
    const Buffer out = cl.buffer(std::vector<int>(count));
    recorder.restart();
    recorder.add(buffer_argument(middle), buffer_argument(in), 7, count, KWELD_CONSTANT);
    recorder.add(buffer_argument(out), buffer_argument(middle), static_cast<int>(count), count);
    if (plan)
      ok(kweld_plan_bind(plan.get(), recorder.batch.get()));
    else
      plan = recorder.compile();
    REQUIRE(kweld_plan_step_count(plan.get()) == 1);
    cl.launch(step_of(plan));
    CHECK(cl.read(out, count) == counting_from(7 + static_cast<int>(count), count));
  }
}

TEST_CASE("objects of another context are rejected") {
  const OwnOpenCl ours;
  const OwnOpenCl theirs;
  const Recorder recorder = ours.recorder();
  const Recorder other = theirs.recorder();
  kweld_queue *queue = nullptr;
  fails(kweld_queue_from_opencl(recorder.context.get(), theirs.queue.get(), &queue),
        KWELD_INVALID_ARGUMENT, "another context");
  const Buffer foreign = theirs.buffer();
  fails(recorder.try_launch("mirror", {buffer_argument(foreign), buffer_argument(foreign)}),
        KWELD_INVALID_ARGUMENT, "not a buffer of this context");
  fails(kweld_queue_submit(ours.queue_for(recorder).get(), other.batch.get(), 0),
        KWELD_INVALID_ARGUMENT, "different contexts");

  const kweld_argument named{KWELD_ARGUMENT_IDENTITY, 0, &ours, bytes};
  recorder.add(named, named, 1);
  fails(kweld_queue_submit(ours.queue_for(recorder).get(), recorder.batch.get(), 0),
        KWELD_INVALID_ARGUMENT, "only be compiled");
}

} // namespace kweld::test::c_api
