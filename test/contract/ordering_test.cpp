#include "test/contract/rig.h"

#include <future>
#include <thread>

namespace kweld::test::contract {
namespace {

constexpr QueueProperties out_of_order{.in_order = false};

} // namespace

TEST_CASE("An in-order queue runs writes, kernels, fills, copies and reads in order") {
  const Rig &rig = each_rig();
  const auto a = rig.upload({0, 0});
  const auto b = rig.upload({0, 0});
  const Ints first{1, 2};
  const int second = 50;
  Ints middle(2);
  Ints last(2);
  DriverEventPtr done;
  must(rig.queue->write(*a, 0, first.data(), 8, {}));
  must(launch(rig.queue, rig.kernel("twice"), {pointer(b), pointer(a)}, items(2)));
  must(rig.queue->read(middle.data(), *b, 0, 8, {}));
  must(rig.queue->fill(*b, 0, 4, bytes_of(7), {}));
  must(rig.queue->write(*b, 4, &second, 4, {}));
  must(rig.queue->copy(*a, 0, *b, 0, 8, {}));
  must(rig.queue->read(last.data(), *a, 0, 8, signals(done)));
  must(done->wait());
  CHECK(middle == Ints{2, 4});
  CHECK(last == Ints{7, 50});
}

TEST_CASE("Every command waits for its events, whichever queue they come from") {
  const Rig &rig = each_rig();
  const std::array queues{rig.make_queue(out_of_order), rig.make_queue(),
                          rig.make_queue(out_of_order)};
  for (const std::size_t stride : {0, 1, 2}) {
    CAPTURE(stride);
    const auto a = rig.upload({0, 0});
    const auto b = rig.upload({0, 0});
    const Ints first{1, 2};
    Ints result(2);
    std::array<DriverEventPtr, 7> done;
    const auto queue = [&](std::size_t step) { return queues[step * stride % queues.size()]; };
    const auto follows = [&](std::size_t step) { return after(done[step - 1], &done[step]); };
    must(queue(0)->write(*a, 0, first.data(), 8, signals(done[0])));
    must(launch(queue(1), rig.kernel("twice"), {pointer(b), pointer(a)}, items(2), follows(1)));
    must(queue(2)->fill(*b, 0, 4, bytes_of(7), follows(2)));
    must(queue(3)->fill(*b, 0, 0, bytes_of(0), follows(3)));
    must(queue(4)->copy(*a, 0, *b, 0, 8, follows(4)));
    must(queue(5)->marker(follows(5)));
    must(queue(6)->read(result.data(), *a, 0, 8, follows(6)));
    must(done[6]->wait());
    CHECK(result == Ints{7, 4});
  }
}

TEST_CASE("A marker without events, and finishing, cover every earlier command") {
  const Rig &rig = each_rig();
  for (const bool in_order : {true, false}) {
    for (const bool by_marker : {true, false}) {
      CAPTURE(in_order, by_marker);
      const auto queue = rig.make_queue({.in_order = in_order});
      const auto computed = rig.upload({1});
      const auto source = rig.upload({5});
      int read = 0;
      DriverEventPtr done;
      must(launch(queue, rig.kernel("add"), {pointer(computed), value(1)}, items(1)));
      must(queue->read(&read, *source, 0, 4, {}));
      if (by_marker)
        must(queue->marker(signals(done)));
      must(by_marker ? done->wait() : queue->finish());
      CHECK(read == 5);
      CHECK(rig.download(computed) == Ints{2});
    }
  }
}

TEST_CASE("A long chain of events stays in order while its links are released") {
  const Rig &rig = each_rig();
  const std::array queues{rig.make_queue(out_of_order), rig.make_queue()};
  const auto add = rig.kernel("add");
  const auto data = rig.upload({0});
  DriverEventPtr last;
  must(rig.queue->marker(signals(last)));
  for (int i = 1; i <= 600; ++i) {
    DriverEventPtr next;
    must(launch(queues[i % 3 / 2], add, {pointer(data), value(1)}, items(1), after(last, &next)));
    if (i % 280 == 0)
      must(last->wait());
    last = next;
  }
  must(last->wait());
  CHECK(rig.download(data) == Ints{600});
}

TEST_CASE("An event may be released while a command that has none still waits for it") {
  const Rig &rig = each_rig();
  const auto producer = rig.make_queue({.in_order = false});
  const auto add = rig.kernel("add");
  const auto data = rig.upload({0});
  DriverEventPtr done;
  must(producer->fill(*data, 0, 4, bytes_of(7), signals(done)));
  must(launch(rig.queue, add, {pointer(data), value(1)}, items(1), after(done)));
  done.reset();
  must(producer->finish());
  CHECK(rig.download(data) == Ints{8});
}

TEST_CASE("A flushed command completes for a caller who only polls") {
  const Rig &rig = each_rig();
  const auto data = rig.upload({3});
  int read = 0;
  DriverEventPtr done;
  must(rig.queue->read(&read, *data, 0, 4, signals(done)));
  must(rig.queue->flush());
  for (int i = 0; i < 30'000 && must(done->status()) != EventStatus::complete; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  REQUIRE(must(done->status()) == EventStatus::complete);
  CHECK(read == 3);
}

TEST_CASE("A callback runs after its command, even when registered late") {
  const Rig &rig = each_rig();
  const auto data = rig.upload({4});
  for (const bool late : {false, true}) {
    int read = 0;
    const auto seen = std::make_shared<std::promise<int>>();
    auto future = seen->get_future();
    DriverEventPtr done;
    must(rig.queue->read(&read, *data, 0, 4, signals(done)));
    must(late ? done->wait() : rig.queue->flush());
    must(done->on_complete(
        [&read, seen](const Result<> &outcome) { seen->set_value(outcome ? read : -1); }));
    done.reset();
    REQUIRE(future.wait_for(std::chrono::seconds(30)) == std::future_status::ready);
    CHECK(future.get() == 4);
  }
}

TEST_CASE("Profiled commands have ordered times, and others have none") {
  const Rig &rig = each_rig();
  const auto queue = rig.make_queue({.profiling = true});
  const auto data = rig.upload(Ints(4096));
  std::array<DriverEventPtr, 2> done;
  for (auto &event : done)
    must(launch(queue, rig.kernel("add"), {pointer(data), value(1)}, items(4096), signals(event)));
  must(queue->finish());
  const Timestamps first = must(done[0]->timestamps());
  const Timestamps second = must(done[1]->timestamps());
  CHECK(first.queued <= first.submitted);
  CHECK(first.submitted <= first.started);
  CHECK(first.started < first.ended);
  CHECK(first.ended <= second.started);
  CHECK(first.queued <= second.queued);

  must(rig.queue->marker(signals(done[0])));
  must(done[0]->wait());
  fails(done[0]->timestamps(), ErrorKind::invalid_argument);
}

TEST_CASE("Releasing memory and kernels does not harm commands already issued") {
  const Rig &rig = each_rig();
  for (const MemoryKind kind : rig.memory_kinds()) {
    for (const bool in_order : {true, false}) {
      CAPTURE(kind, in_order);
      const auto queue = rig.make_queue({.in_order = in_order});
      const auto out = rig.upload({0, 0});
      must(launch(queue, rig.kernel("twice"), {pointer(out), pointer(rig.upload({4, 5}, kind))},
                  items(2)));
      const auto usurper = rig.upload({-1, -1}, kind);
      must(queue->finish());
      CHECK(rig.download(out) == Ints{8, 10});
    }
  }
}

TEST_CASE("An event outlives its queue, module and context") {
  Ints result(2);
  DriverEventPtr done;
  {
    const Rig rig(each_device());
    const auto data = rig.upload({1, 2});
    must(launch(rig.queue, rig.kernel("add"), {pointer(data), value(1)}, items(2)));
    must(rig.queue->read(result.data(), *data, 0, 8, signals(done)));
  }
  must(done->wait());
  CHECK(result == Ints{2, 3});
}

} // namespace kweld::test::contract
