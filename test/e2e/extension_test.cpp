// Fusion mode, and all that ends it.
#include "test/e2e/harness.h"

namespace kweld::test {
namespace {

/// Two kernels that fuse: out = (a + b) * a.
struct TwoKernels : Fusing {
  using Fusing::Fusing;

  void start() {
    before = get_statistics();
    fusion.start_fusion();
    first = q.parallel_for(items, add(), t, accessor{a, read_only}, b);
    second = q.submit([&](handler &group) {
      group.depends_on(first);
      group.parallel_for(items, multiply(), out, t, accessor{a, read_only});
    });
    REQUIRE(fusion.is_in_fusion_mode());
    REQUIRE(launched() == 0);
  }

  [[nodiscard]] std::uint64_t launched() const {
    return (get_statistics() - before).kernels_launched;
  }

  /// `others` counts the kernels that the test launched besides the two.
  void check_cancelled(std::uint64_t others = 0) {
    CHECK_FALSE(fusion.is_in_fusion_mode());
    CHECK(launched() == 2 + others);
    fusion.complete_fusion().wait();
    check_finished(2 + others);
  }

  void check_still_fuses(std::uint64_t others = 0) {
    CHECK(fusion.is_in_fusion_mode());
    fusion.complete_fusion().wait();
    check_finished(1 + others);
  }

  void check_finished(std::uint64_t launches) {
    CHECK(launched() == launches);
    for (const event &each : {first, second}) {
      each.wait();
      CHECK(status_of(each) == info::event_command_status::complete);
    }
    CHECK(content(out) == table([](int i) { return 3 * i * i; }));
  }

  static info::event_command_status status_of(const event &command) {
    return command.get_info<info::event::command_execution_status>();
  }

  statistics before;
  event first;
  event second;
};

struct TwoKernelsInOrder : TwoKernels {
  TwoKernelsInOrder()
      : TwoKernels({property::queue::enable_fusion{}, property::queue::in_order{},
                    property::queue::enable_profiling{}}) {}
};

} // namespace

TEST_CASE("only a queue with enable_fusion can be wrapped", "[extension]") {
  namespace experimental = ext::codeplay::experimental;
  const queue plain;
  const queue able{experimental::property::queue::enable_fusion{}};
  CHECK_FALSE(plain.ext_codeplay_supports_fusion());
  CHECK(able.ext_codeplay_supports_fusion());
  CHECK(experimental::fusion_wrapper(able).get_queue() == able);
  check_throws(errc::invalid, {"enable_fusion"}, [&] { return fusion_wrapper(plain); });
}

TEST_CASE_METHOD(TwoKernels, "completing launches one kernel", "[extension]") {
  CHECK_FALSE(fusion.is_in_fusion_mode());
  start();
  CHECK(status_of(first) == info::event_command_status::submitted);
  check_still_fuses();
  CHECK_FALSE(fusion.is_in_fusion_mode());
  CHECK(content(t) == ramp(3));
}

TEST_CASE_METHOD(TwoKernels, "starting twice is an error that loses nothing", "[extension]") {
  start();
  check_throws(errc::invalid, {"already"}, [&] { fusion_wrapper(q).start_fusion(); });
  check_still_fuses();
}

TEST_CASE_METHOD(TwoKernels, "all wrappers of a queue share its fusion", "[extension]") {
  start();
  fusion_wrapper(q).complete_fusion({property::force_fusion{}, property::no_barriers{}});
  CHECK_FALSE(fusion.is_in_fusion_mode());
  check_finished(1);
}

TEST_CASE_METHOD(Fusing, "an empty fusion and one of a single kernel are allowed", "[extension]") {
  CHECK(fuse([] {}).kernels_launched == 0);
  CHECK(fuse([&] { q.parallel_for(items, add(), out, a, b); }).kernels_launched == 1);
  fusion.cancel_fusion();
  CHECK(content(out) == ramp(3));
}

TEST_CASE_METHOD(TwoKernelsInOrder, "fused kernels' events have ordered times", "[extension]") {
  using namespace info::event_profiling;
  start();
  check_still_fuses();
  CHECK(first.get_profiling_info<command_start>() <= first.get_profiling_info<command_end>());
  CHECK(first.get_profiling_info<command_end>() <= second.get_profiling_info<command_start>());
  CHECK(first.get_profiling_info<command_start>() < second.get_profiling_info<command_end>());
}

TEST_CASE_METHOD(TwoKernels, "a cancelled fusion runs its kernels in order",
                 "[extension][cancel]") {
  start();
  SECTION("on request") { fusion.cancel_fusion(); }
  SECTION("on a wait for the queue") { q.wait(); }
  SECTION("on a wait for an event") { first.wait(); }
  SECTION("on a host accessor of a result") { CHECK(content(t) == ramp(3)); }
  SECTION("on a host accessor of an input") { a.get_host_access()[1] = 1000; }
  SECTION("on a copy of a result to the host") {
    Ints seen(items);
    const event copied =
        q.submit([&](handler &group) { group.copy(accessor{t, group, read_only}, seen.data()); });
    CHECK_FALSE(fusion.is_in_fusion_mode());
    copied.wait();
    CHECK(seen == ramp(3));
  }
  SECTION("on a copy from the host over an input") {
    const Ints zeros(items);
    q.submit([&](handler &group) { group.copy(zeros.data(), accessor{a, group}); }).wait();
  }
  check_cancelled();
}

TEST_CASE_METHOD(TwoKernels, "another queue's dependence cancels a fusion", "[extension][cancel]") {
  queue other;
  const buffer seen = holding(repeated(0));
  start();
  SECTION("by reading a result") {
    other.parallel_for(items, increase(), seen, accessor{t, read_only});
    check_cancelled(1);
    CHECK(content(seen) == ramp(3));
  }
  SECTION("by writing an input") {
    other.parallel_for(items, increase(), a, a);
    check_cancelled(1);
    CHECK(content(a) == ramp(2));
  }
  SECTION("by an event") {
    other.submit([&](handler &group) {
      group.depends_on(first);
      group.parallel_for(items, increase(), seen, seen);
    });
    check_cancelled(1);
  }
}

TEST_CASE_METHOD(TwoKernels, "two fusions that need each other do not deadlock", "[extension]") {
  queue other{property::queue::enable_fusion{}};
  fusion_wrapper other_fusion{other};
  const buffer later = holding(repeated(0));
  other_fusion.start_fusion();
  start();
  other.parallel_for(items, increase(), later, t);
  CHECK_FALSE(fusion.is_in_fusion_mode());
  fusion.start_fusion();
  q.parallel_for(items, increase(), later, a);
  CHECK_FALSE(other_fusion.is_in_fusion_mode());
  fusion.complete_fusion();
  check_finished(4);
  CHECK(content(later) == ramp(4));
}

TEST_CASE_METHOD(TwoKernels, "independent work leaves a fusion alone", "[extension]") {
  queue other;
  const buffer apart = holding(repeated(0));
  DeviceArray memory(q, ramp());
  start();
  other.parallel_for(items, increase(), apart, accessor{a, read_only}).wait();
  CHECK(content(apart) == ramp());
  CHECK(memory.content() == ramp());
  check_still_fuses(1);
}

TEST_CASE_METHOD(TwoKernels, "a fusion waits for another queue's earlier work", "[extension]") {
  queue other;
  b = holding(repeated(0));
  before = get_statistics();
  other.parallel_for(items, add(), b, a, a);
  start();
  check_still_fuses();
}

TEST_CASE_METHOD(TwoKernels, "a copy that names a held event cancels", "[extension][cancel][usm]") {
  DeviceArray memory(q, ramp());
  Ints seen(items);
  start();
  const event copied = q.copy(memory.data, seen.data(), items, first);
  check_cancelled();
  copied.wait();
  CHECK(seen == ramp());
}

TEST_CASE_METHOD(TwoKernelsInOrder, "on an in-order queue any copy to the host cancels",
                 "[extension][cancel][usm]") {
  DeviceArray memory(q, ramp());
  start();
  CHECK(memory.content() == ramp());
  check_cancelled();
}

TEST_CASE_METHOD(Fusing, "a copy of memory that a held kernel names cancels",
                 "[extension][cancel][usm]") {
  DeviceArray memory(q, ramp());
  fusion.start_fusion();
  q.parallel_for(items, increase(), memory.data, a);
  CHECK(memory.content() == ramp(2));
  CHECK_FALSE(fusion.is_in_fusion_mode());
}

TEST_CASE_METHOD(TwoKernels, "destroying a buffer over host memory cancels",
                 "[extension][cancel]") {
  Ints result(items);
  t = buffer{result};
  start();
  t = a;
  CHECK(result == ramp(3));
  check_cancelled();
}

TEST_CASE_METHOD(TwoKernels, "destroying the queue cancels", "[extension][cancel]") {
  start();
  q = queue{property::queue::enable_fusion{}};
  CHECK(launched() == 0);
  fusion = fusion_wrapper{q};
  check_cancelled();
}

TEST_CASE_METHOD(TwoKernels, "child: cancel and refuse", "[.]") {
  start();
  q.wait();
  fuse([&] {
    q.parallel_for(items, increase(), t, a);
    q.parallel_for(items, reverse(), out, t);
  });
}

TEST_CASE("the warning level says why a fusion was cancelled or refused", "[extension]") {
  const std::string name = "child: cancel and refuse";
  const std::string said = run_hidden_case(name, {"SYCL_RT_WARNING_LEVEL=1"}).err;
  CHECK(occurrences(said, "kweld: fusion cancelled because the queue was waited for") == 1);
  CHECK(occurrences(said, "cross_item_dependence") == 1);
  CHECK(occurrences(run_hidden_case(name, {"SYCL_RT_WARNING_LEVEL=0"}).err, "kweld:") == 0);
}

} // namespace kweld::test
