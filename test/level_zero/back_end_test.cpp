// How the back end uses the driver, which the contract suite cannot see.
#include "test/level_zero/harness.h"
#include "test/support/support.h"

#include <catch2/catch_approx.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <set>

namespace kweld::test::level_zero {

TEST_CASE("The real loader validates the calls, and no OpenCL loader is needed") {
  const Rig rig = rig_on(Model::offload);
  const std::string loaded = read_text("/proc/self/maps");
  CHECK(loaded.find("libze_loader.so") != std::string::npos);
  CHECK(loaded.find("libze_validation_layer.so") != std::string::npos);
  CHECK(loaded.find("libOpenCL.so") == std::string::npos);
}

TEST_CASE("The test driver breaks an order that nobody asked for") {
  const Rig rig = rig_on(Model::integrated);
  const auto queue = rig.make_queue({.in_order = false});
  const auto data = rig.upload({1});
  int read = 0;
  DriverEventPtr done;
  driver().hold();
  must(launch(queue, rig.kernel("add"), {pointer(data), value(1)}, items(1)));
  must(queue->read(&read, *data, 0, 4, signals(done)));
  must(done->wait());
  CHECK(read == 1);
}

TEST_CASE("Copies take the offload or the copy engine only where there is one") {
  const Model model = GENERATE(Model::offload, Model::copy_queue, Model::integrated);
  const Rig rig = rig_on(model);
  const auto data = rig.upload({1, 2});
  must(rig.queue->copy(*data, 0, *data, 4, 4, {}));
  CHECK(rig.download(data) == Ints{2, 2});

  const auto lists = driver().records().lists;
  REQUIRE(lists.size() == (model == Model::copy_queue ? 2 : 1));
  CHECK(lists[0].offloads == (model == Model::offload));
  CHECK(lists.back().copy_engine == (model == Model::copy_queue));
  CHECK(lists.back().copies == (model == Model::copy_queue ? 2 : 3));
}

TEST_CASE("Queues take distinct engines while any is free") {
  const Rig rig = rig_on(Model::offload);
  std::array queues{rig.make_queue(), rig.make_queue(), rig.make_queue()};
  queues[1].reset();
  queues[1] = rig.make_queue();
  const auto lists = driver().records().lists;
  REQUIRE(lists.size() == 5);
  CHECK(std::set{lists[0].index, lists[1].index, lists[2].index, lists[3].index}.size() == 4);
  CHECK(lists[4].index == lists[2].index);
}

TEST_CASE("Events are counter-based where they can be, and all are used again") {
  const Model model = GENERATE(Model::offload, Model::integrated);
  const bool in_order = GENERATE(true, false);
  const Rig rig = rig_on(model);
  const auto queue = rig.make_queue({.in_order = in_order});
  for (int i = 0; i < 1000; ++i) {
    DriverEventPtr done;
    must(queue->marker(signals(done)));
    must(done->wait());
  }
  const bool counter_based = model == Model::offload && in_order;
  CHECK((driver().records().counter_based_events > 0) == counter_based);
  CHECK((driver().calls("zeEventHostReset") == 0) == counter_based);
  CHECK(driver().calls("zeEventCreate") <= 2);
}

TEST_CASE("A plain run of launches on an in-order queue needs no event") {
  const Rig rig = rig_on(Model::offload);
  const auto add = rig.kernel("add");
  const auto data = rig.upload({0});
  driver().reset();
  for (int i = 0; i < 100; ++i)
    must(launch(rig.queue, add, {pointer(data), value(1)}, items(1)));
  CHECK(driver().calls("zeEventCreate") + driver().calls("zeEventQueryStatus") == 0);
  CHECK(rig.download(data) == Ints{100});
}

TEST_CASE("Groups are as large as the built kernel allows, and whole") {
  const auto [model, limit, chosen] = GENERATE(table<Model, unsigned, unsigned>(
      {{Model::offload, 1024, 256}, {Model::copy_queue, 512, 256}, {Model::integrated, 64, 64}}));
  const Rig rig = rig_on(model);
  const auto add = rig.kernel("add");
  CHECK(rig.context->device().max_group_size == 1024);
  CHECK(add->limits().max_group_size == limit);
  CHECK(add->limits().group_multiple == 16);
  must(launch(rig.queue, add, {pointer(rig.upload(Ints(4096))), value(1)}, items(4096)));
  CHECK(driver().records().last_launch.group_size.groupCountX == chosen);
  CHECK(driver().records().last_launch.group_count.groupCountX == 4096 / chosen);
}

TEST_CASE("An offset is refused only by a driver without them, or past 32 bits") {
  const Model model = GENERATE(Model::integrated, Model::minimal);
  const Rig rig = rig_on(model);
  const auto data = rig.upload({0, 0});
  const auto add_at = [&](std::uint64_t offset) {
    return launch(rig.queue, rig.kernel("add"), {pointer(data), value(1)},
                  {.offset = {offset, 0, 0}});
  };
  fails(add_at(std::uint64_t{1} << 32), ErrorKind::unsupported, "32 bits");
  CHECK(add_at(1).has_value() == (model == Model::integrated));
  CHECK(rig.download(data) == Ints{0, model == Model::integrated ? 1 : 0});
}

TEST_CASE("Times are in nanoseconds and go on rising when a counter wraps") {
  const auto [model, hertz] =
      GENERATE(table<Model, double>({{Model::offload, 19.2e6}, {Model::minimal, 12.5e6}}));
  const int bits = GENERATE(32, 36);
  const Rig rig = rig_on(model);
  const auto queue = rig.make_queue({.profiling = true});
  const auto data = rig.upload({0});
  constexpr std::uint64_t step = 1'000'000;
  driver().set_clock((std::uint64_t{1} << bits) - step * 3 / 2, step);

  const auto duration = Catch::Approx(step * 1e9 / hertz).epsilon(0).margin(2);
  std::optional<Timestamps> previous;
  for (int i = 0; i < 3; ++i) {
    DriverEventPtr done;
    must(queue->fill(*data, 0, 4, "x", signals(done)));
    must(done->wait());
    const Timestamps times = must(done->timestamps());
    CHECK(times.ended - times.started == duration);
    CHECK(times.started == (previous ? previous->ended : times.submitted));
    previous = times;
  }
}

TEST_CASE("Released memory is freed once its commands have run, without waiting for them") {
  const Rig rig = rig_on(Model::offload);
  auto data = rig.upload({1});
  driver().hold();
  must(rig.queue->fill(*data, 0, 4, "x", {}));
  data.reset();
  CHECK(driver().calls("zeMemFree") == 0);
  must(rig.queue->finish());
  CHECK(driver().calls("zeMemFree") == 1);
}

TEST_CASE("Kernels use 64-bit offsets where an allocation may exceed 4 GiB") {
  const Model model = GENERATE(Model::offload, Model::integrated);
  rig_on(model);
  CHECK((driver().records().last_build_flags.find("greater-than-4GB") != std::string::npos) ==
        (model == Model::offload));
}

TEST_CASE("An allocation above the device's plain limit asks for relaxed limits") {
  constexpr std::uint64_t five_gibibytes = std::uint64_t{5} << 30;
  CHECK(rig_on(Model::copy_queue).context->allocate(MemoryKind::device, five_gibibytes));
  CHECK_FALSE(rig_on(Model::integrated).context->allocate(MemoryKind::device, five_gibibytes));
}

TEST_CASE("Every driver object is released in the end") {
  const unsigned before = driver().live_objects();
  {
    const Rig rig = rig_on(GENERATE(Model::offload, Model::copy_queue, Model::minimal));
    const auto queue = rig.make_queue({.in_order = false, .profiling = true});
    DriverEventPtr done;
    must(launch(rig.queue, rig.kernel("add"), {pointer(rig.upload({1})), value(1)}, items(1),
                signals(done)));
    must(queue->marker(after(done)));
    CHECK(driver().live_objects() > before);
  }
  CHECK(driver().live_objects() == before);
}

} // namespace kweld::test::level_zero
