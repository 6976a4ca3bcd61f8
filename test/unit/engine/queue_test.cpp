#include "runtime/execute/launches.h"
#include "test/unit/engine/rig.h"

#include <catch2/generators/catch_generators.hpp>

#include <future>

using namespace kweld;
using namespace kweld::test;

TEST_CASE("a recorded event stays queued until somebody waits for it", "[L2]") {
  Rig rig;
  const auto x = rig.zeros();
  const EventPtr first = rig.record(rig.add(x, 1));
  rig.record(rig.add(x, 2), {first});
  CHECK(must(first->status()) == EventStatus::queued);
  CHECK(rig.queue->recorded() == 2);
  must(first->wait());
  CHECK(must(first->status()) == EventStatus::complete);
  CHECK(rig.stats().kernels_launched == 1);
  CHECK(rig.value_of(x) == 3);
}

TEST_CASE("the front end decides how a demanded batch is issued") {
  Rig rig;
  int demands = 0;
  rig.queue = rig.make_queue({}, [&] {
    ++demands;
    must(rig.queue->issue_unfused());
  });
  const auto x = rig.zeros();
  rig.record(rig.add(x, 1));
  const EventPtr event = rig.record(rig.add(x, 1));
  must(event->wait());
  rig.record(rig.add(x, 1));
  must(event->wait());
  CHECK(demands == 1);
  CHECK(rig.stats().kernels_launched == 2);
  CHECK(rig.queue->recorded() == 1);
  must(rig.queue->issue_unfused());
}

TEST_CASE("a callback runs although nobody holds its event, and may use the queue", "[L2]") {
  Rig rig;
  std::promise<std::size_t> recorded;
  rig.record(rig.add(rig.zeros(), 1))->on_complete([&](const Result<> &) {
    recorded.set_value(rig.queue->recorded());
  });
  must(rig.queue->fuse());
  must(rig.queue->finish());
  CHECK(recorded.get_future().get() == 0);
}

TEST_CASE("a dependence from another queue issues the batch first", "[L2]") {
  Rig rig({}, {.in_order = GENERATE(true, false)});
  const auto x = rig.zeros(1 << 20);
  const auto y = rig.zeros(1 << 20);
  const std::array added{rig.record(rig.add(x, 5))};
  const auto other = rig.make_queue();
  Launch copy = copy_launch(y, 0, x, 0, x->size());
  must(other->record(copy, {added}));
  CHECK(rig.queue->recorded() == 0);
  must(other->fuse());
  must(other->finish());
  CHECK(rig.value_of(y) == 5);
}

TEST_CASE("a batch keeps its order on an out-of-order queue", "[L6]") {
  Rig rig({}, {.in_order = false});
  const auto x = rig.zeros(1 << 20);
  const auto y = rig.zeros(1 << 20);
  for (int i = 0; i < 4; ++i) {
    rig.record(rig.add(x, 1));
    rig.record(copy_launch(y, 0, x, 0, x->size()));
    rig.record(rig.add(y, 10));
    rig.record(copy_launch(x, 0, y, 0, x->size()));
  }
  EventPtr done;
  must(rig.queue->fuse({}, &done));
  int last = 0;
  EventPtr read;
  must(rig.queue->read(&last, *x, x->size() - sizeof(last), sizeof(last), {{&done, 1}, &read}));
  must(read->wait());
  CHECK(last == 44);
}

TEST_CASE("timestamps follow the order of submission, fused or reordered", "[L6]") {
  const bool reordered = GENERATE(false, true);
  Rig rig({}, {.profiling = true});
  if (reordered)
    rig.compiler->amend = [](const FusionJob &, Plan &plan) -> Result<> {
      plan.steps = {{{2}}, {{1}}, {{0}}};
      return {};
    };
  const auto x = rig.zeros(1 << 16);
  const std::array events{rig.record(rig.add(x, 1)), rig.record(rig.add(x, 1)),
                          rig.record(rig.add(x, 1))};
  std::uint64_t previous_end = 0;
  for (const EventPtr &event : events) {
    const Timestamps times = must(event->timestamps());
    CHECK(times.queued <= times.submitted);
    CHECK(times.submitted <= times.started);
    CHECK(previous_end <= times.started);
    CHECK(times.started < times.ended);
    previous_end = times.ended;
  }
  CHECK(rig.stats().kernels_launched == (reordered ? 3 : 1));
}

TEST_CASE("a queue that is destroyed issues what it holds, and its events stay valid") {
  Rig rig;
  const auto x = rig.zeros();
  const EventPtr event = rig.record(rig.add(x, 4));
  rig.queue = rig.make_queue();
  must(event->wait());
  CHECK(rig.value_of(x) == 4);
}

TEST_CASE("a launch keeps its memory until it has been issued, and no longer", "[L1]") {
  Rig rig;
  auto x = rig.zeros(Rig::items, GENERATE(MemoryKind::buffer, MemoryKind::device));
  const std::weak_ptr watched = x;
  rig.record(rig.add(x, 1));
  x.reset();
  CHECK(!watched.expired());
  must(rig.queue->fuse());
  CHECK(watched.expired());
}

TEST_CASE("a new buffer at an old one's address is passed to the kernel anew") {
  Rig rig;
  for (int i = 1; i <= 20; ++i) {
    const auto x = rig.zeros();
    must(rig.queue->submit(rig.add(x, 7)));
    CHECK(rig.value_of(x) == 7);
  }
}

TEST_CASE("an unfused launch reaches a buffer at an offset", "[F4]") {
  Rig rig;
  const auto x = rig.zeros(1024);
  Launch half = rig.add(x, 1);
  half.range.global[0] = 512;
  must(rig.queue->submit(half));
  half.arguments[0].amount = x->size() / 2;
  must(rig.queue->submit(half));
  CHECK(rig.value_of(x) == 1);
}

TEST_CASE("an empty batch still gives an event") {
  const Rig rig;
  EventPtr done;
  must(rig.queue->fuse({}, &done));
  CHECK(done->wait());
}

TEST_CASE("a bad launch is named before any driver sees it") {
  Rig rig;
  const auto x = rig.zeros();
  Launch launch = rig.add(x, 1);
  must(check_launch(launch, rig.engine->device()));
  std::string expected;
  SECTION("too few arguments") {
    launch.arguments.pop_back();
    expected = "kernel add: it takes 2 arguments, not 1";
  }
  SECTION("a value of another size") {
    launch.arguments[1].bytes.resize(8);
    expected = "argument 1 is a value of 8 bytes, but the parameter is 'int k'";
  }
  SECTION("groups that do not divide the range") {
    launch.range.local = {5, 1, 1};
    expected = "the work-group size 5 does not divide the global size 64";
  }
  SECTION("a fill past the end") {
    launch = fill_launch(x, 4, x->size(), "abcd");
    expected = "256 bytes at offset 4 overrun an allocation of 256 bytes";
  }
  SECTION("a copy onto itself") {
    launch = copy_launch(x, 4, x, 0, 8);
    expected = "overlap";
  }
  const Result<> checked = check_launch(launch, rig.engine->device());
  REQUIRE(!checked);
  CHECK(checked.error().message.ends_with(expected));
}
