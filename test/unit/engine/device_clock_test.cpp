#include "runtime/record/traces/device_clock.h"
#include "test/unit/engine/rig.h"

#include <future>
#include <thread>

using namespace kweld;
using namespace kweld::test;

TEST_CASE("the device's clock tells when the events of a queue without profiling complete") {
  Rig rig;
  const auto queue = must(rig.engine->context().make_queue({}));
  record::DeviceClock clock(rig.engine->context());
  const auto time_of_a_marker = [&] {
    DriverEventPtr marker;
    must(queue->marker({.done = &marker}));
    must(queue->flush());
    const auto told = std::make_shared<std::promise<Result<std::uint64_t>>>();
    must(clock.read_after(marker, [told](const auto &time) { told->set_value(time); }));
    return std::chrono::nanoseconds(must(told->get_future().get()));
  };
  constexpr std::chrono::milliseconds pause{20};
  const auto first = time_of_a_marker();
  std::this_thread::sleep_for(pause);
  CHECK(time_of_a_marker() - first >= pause);
}
