#include "test/level_zero/driver/driver.h"

#include <cstdio>
#include <cstdlib>

namespace kweld::test::level_zero {
namespace {

class DriverControl final : public Control {
public:
  void reset() override {
    const std::scoped_lock lock(state().mutex);
    state().calls.clear();
    state().failures.clear();
    state().records = {};
    for (auto *list : state().lists)
      list->record.reset();
    state().clock.reset();
    state().lost = state().held = false;
  }

  Records records() override {
    const std::scoped_lock lock(state().mutex);
    return state().records;
  }

  unsigned calls(const std::string &function) override {
    const std::scoped_lock lock(state().mutex);
    return state().calls[function];
  }

  unsigned live_objects() override { return state().live_objects; }

  void fail(const std::string &function, ze_result_t result, unsigned after) override {
    const std::scoped_lock lock(state().mutex);
    state().failures[function] = {result, after};
  }

  void lose_device() override {
    const std::scoped_lock lock(state().mutex);
    state().lost = true;
    drop_pending_work();
  }

  void hold() override {
    const std::scoped_lock lock(state().mutex);
    state().held = true;
  }

  void set_clock(std::uint64_t ticks, std::uint64_t step) override {
    const std::scoped_lock lock(state().mutex);
    state().clock = StoppedClock{ticks, step};
  }
};

} // namespace

State &state() {
  // Never destroyed: the application may release its objects at any point of its exit.
  static auto *const only = new State;
  return *only;
}

void require(bool allowed, const char *fault) {
  if (allowed)
    return;
  std::fprintf(stderr, "Level Zero test driver: %s\n", fault);
  std::abort();
}

Object::Object() { ++state().live_objects; }

Object::~Object() {
  require(users == 0, "an object was destroyed while pending work or another object needs it");
  --state().live_objects;
}

ze_result_t intercept(std::string_view function) {
  const std::scoped_lock lock(state().mutex);
  ++state().calls[std::string(function)];
  const auto planned = state().failures.find(function);
  if (planned == state().failures.end() || planned->second.after-- > 0)
    return ZE_RESULT_SUCCESS;
  return state().failures.extract(planned).mapped().result;
}

} // namespace kweld::test::level_zero

kweld::test::level_zero::Control *kweld_test_driver_control() {
  static kweld::test::level_zero::DriverControl control;
  return &control;
}
