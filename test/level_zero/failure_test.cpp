#include "test/level_zero/harness.h"

#include <catch2/generators/catch_generators.hpp>

#include <future>
#include <thread>

namespace kweld::test::level_zero {

TEST_CASE("A failed build brings the driver's log") {
  const Rig rig = rig_on(Model::offload);
  fails(rig.context->build(spirv_program(R"(
          int never_defined(void);
          kernel void k(global int *out) { *out = never_defined(); })")),
        ErrorKind::build_failed, "never_defined");
}

TEST_CASE("Another device's binary is refused") {
  const std::string binary = must(rig_on(Model::offload).module->binary());
  fails(rig_on(Model::integrated).context->load_binary(binary, ""), ErrorKind::build_failed,
        "another device");
}

TEST_CASE("A bad range of bytes never reaches the driver") {
  const Rig rig = rig_on(Model::offload);
  const auto data = must(rig.context->allocate(MemoryKind::device, 8));
  fails(rig.queue->fill(*data, 0, 12, "x", {}), ErrorKind::invalid_argument);
  fails(rig.queue->fill(*data, 0, 6, "xyz", {}), ErrorKind::invalid_argument, "power of two");
  fails(rig.queue->fill(*data, 2, 4, "wxyz", {}), ErrorKind::invalid_argument, "divide");
  fails(rig.queue->copy(*data, 6, *data, 0, 4, {}), ErrorKind::invalid_argument);
  fails(rig.queue->read(nullptr, *data, 0, 4, {}), ErrorKind::invalid_argument, "null");
  CHECK(driver().calls("zeCommandListAppendMemoryFill") == 0);
  CHECK(driver().calls("zeCommandListAppendMemoryCopy") == 0);
}

TEST_CASE("Memory runs out only once released allocations have been reclaimed") {
  const Rig rig = rig_on(Model::minimal);
  constexpr std::uint64_t half = 32 << 20;
  const auto kept = must(rig.context->allocate(MemoryKind::device, half));
  auto released = must(rig.context->allocate(MemoryKind::device, half));
  fails(rig.context->allocate(MemoryKind::device, 100), ErrorKind::out_of_memory,
        "allocate 100 bytes: the device is out of memory");
  driver().hold();
  must(rig.queue->fill(*released, 0, 4, "x", {}));
  released.reset();
  CHECK(rig.context->allocate(MemoryKind::device, half));
}

TEST_CASE("A lost device is reported by every call, and everything is still released") {
  const unsigned before = driver().live_objects();
  {
    const Rig rig = rig_on(GENERATE(Model::offload, Model::integrated));
    const auto add = rig.kernel("add");
    const auto data = rig.upload({1});
    DriverEventPtr done;
    driver().hold();
    must(launch(rig.queue, add, {pointer(data), value(1)}, items(1), signals(done)));
    driver().lose_device();
    const auto is_lost = [](const auto &result) {
      fails(result, ErrorKind::device_lost, "the device was lost");
    };
    is_lost(done->wait());
    is_lost(done->status());
    is_lost(rig.queue->finish());
    is_lost(launch(rig.queue, add, {pointer(data), value(1)}, items(1)));
    is_lost(rig.context->allocate(MemoryKind::host, 4));
    is_lost(rig.context->make_queue({}));
    is_lost(rig.context->build(suite_program(*rig.context)));
  }
  CHECK(driver().live_objects() == before);
}

TEST_CASE("A pending callback hears of a lost device, and then lets go of its context") {
  const unsigned before = driver().live_objects();
  {
    const Rig rig = rig_on(Model::offload);
    const auto outcome = std::make_shared<std::promise<Result<>>>();
    DriverEventPtr done;
    driver().hold();
    must(rig.queue->marker(signals(done)));
    must(done->on_complete([outcome](const Result<> &result) { outcome->set_value(result); }));
    driver().lose_device();
    fails(outcome->get_future().get(), ErrorKind::device_lost);
  }
  for (int i = 0; i < 30'000 && driver().live_objects() > before; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  CHECK(driver().live_objects() == before);
}

TEST_CASE("A command that fails at any step is not issued, and can be issued again") {
  const Model model = GENERATE(Model::copy_queue, Model::integrated);
  const std::string function =
      GENERATE("zeKernelSetArgumentValue", "zeKernelSetGroupSize", "zeEventPoolCreate",
               "zeEventCreate", "zeDeviceGetGlobalTimestamps", "zeCommandListAppendLaunchKernel");
  CAPTURE(model, function);
  const Rig rig = rig_on(model);
  const auto queue = rig.make_queue({.profiling = true});
  const auto add = rig.kernel("add");
  const auto data = rig.upload({0});
  DriverEventPtr done;
  driver().fail(function, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  fails(launch(queue, add, {pointer(data), value(100)}, items(1), signals(done)),
        ErrorKind::out_of_memory, "the host is out of memory");
  CHECK(done == nullptr);
  must(launch(queue, add, {pointer(data), value(1)}, items(1), signals(done)));
  must(done->wait());
  CHECK(rig.download(data) == Ints{1});
}

TEST_CASE("Pending work is safe even if the marker that would guard it fails") {
  const Rig rig = rig_on(Model::offload);
  auto queue = rig.make_queue();
  const auto twice = rig.kernel("twice");
  const auto out = rig.upload({0});
  auto in = rig.upload({21});
  must(launch(queue, twice, {pointer(out), pointer(in)}, items(1)));
  driver().fail("zeCommandListAppendBarrier", ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  in.reset();
  driver().fail("zeCommandListAppendBarrier", ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  queue.reset();
  CHECK(rig.download(out) == Ints{42});
}

} // namespace kweld::test::level_zero
