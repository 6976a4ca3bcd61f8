#include "runtime/backends/devices.h"
#include "runtime/backends/opencl/interop.h"
#include "test/unit/engine/rig.h"

using namespace kweld;
using namespace kweld::test;

namespace {

/// As a driver without Intel's extension would give it.
std::shared_ptr<Allocation> coarse_svm(Context &context, DriverQueue &queue, std::size_t size) {
  const opencl::Dispatch &cl = *must(opencl::load_icd_loader());
  cl_context native = nullptr;
  cl.clGetCommandQueueInfo(opencl::native_queue(queue), CL_QUEUE_CONTEXT, sizeof(native), &native,
                           nullptr);
  void *address = cl.clSVMAlloc(native, CL_MEM_READ_WRITE, size, 0);
  return opencl::adopt_pointer(context, opencl::PointerApi::svm, MemoryKind::device, address, size,
                               [&cl, native, address] { cl.clSVMFree(native, address); });
}

} // namespace

TEST_CASE("a kernel takes shared virtual memory and buffers in turn, and they copy both ways") {
  const auto context = must(must(select_device("opencl:cpu"))->make_context());
  const auto queue = must(context->make_queue({}));
  const auto add = must(must(context->build(rig_program()))->make_kernel("add"));
  const auto add_one = [&](Allocation &x) {
    const std::array<DriverArgument, 2> arguments{
        {{.kind = ArgumentKind::pointer, .memory = &x}, {.bytes = {"\1\0\0\0", sizeof(int)}}}};
    must(queue->launch(*add, arguments, {}, {}));
  };
  int value = 40;
  const auto buffer = must(context->allocate(MemoryKind::buffer, sizeof(value)));
  must(queue->write(*buffer, 0, &value, sizeof(value), {}));
  {
    const auto pointer = coarse_svm(*context, *queue, sizeof(value));
    must(queue->copy(*pointer, 0, *buffer, 0, sizeof(value), {}));
    add_one(*pointer);
    must(queue->copy(*buffer, 0, *pointer, 0, sizeof(value), {}));
    must(queue->finish());
  }
  add_one(*buffer);
  must(queue->read(&value, *buffer, 0, sizeof(value), {}));
  must(queue->finish());
  CHECK(value == 42);
}
