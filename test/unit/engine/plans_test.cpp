#include "runtime/compile/background.h"
#include "runtime/execute/build_program.h"
#include "runtime/execute/observer.h"
#include "runtime/execute/plan_cache.h"
#include "test/unit/engine/rig.h"

#include <catch2/generators/catch_generators.hpp>

#include <latch>
#include <thread>

using namespace kweld;
using namespace kweld::test;

namespace {

using Refusals = std::map<std::string, std::uint64_t>;

Result<> crash(const FusionJob &, Plan &) {
  return fail(ErrorKind::compiler_unavailable, "it crashed");
}

Result<> offer_first_addend(const FusionJob &job, Plan &plan) {
  if (job.request.constants.empty())
    plan.worth_specializing = {job.request.launches[0].arguments[1].value};
  return {};
}

struct ScriptedObserver final : Observer {
  Result<Choice> before(const Dispatch &dispatch) override { return on_before(dispatch); }
  void after(const Dispatch &, std::span<const StepReport> steps) override {
    reports.assign(steps.begin(), steps.end());
  }

  std::function<Result<Choice>(const Dispatch &)> on_before;
  std::vector<StepReport> reports;
};

} // namespace

TEST_CASE("a sequence compiles once, also for fresh buffers, new scalars and a prime size",
          "[C2]") {
  Rig rig;
  for (const int size : {64, 4096, 1031}) {
    const auto x = rig.zeros(size);
    must(rig.fuse_additions(x, 3, size));
    CHECK(rig.value_of(x) == 3 * size);
  }
  CHECK(rig.compiler->jobs().size() == 1);
  CHECK(rig.stats().memory_hits == 2);
  CHECK(rig.stats().kernels_submitted == 9);
  CHECK(rig.stats().kernels_launched == 3);
}

TEST_CASE("the driver builds identical code once, and the original only when it runs") {
  Rig rig;
  const auto x = rig.zeros();
  must(rig.fuse_additions(x, 2));
  must(rig.fuse_additions(x, 3));
  CHECK(rig.compiler->jobs().size() == 2);
  CHECK(rig.stats().driver_builds == 1);
  must(rig.queue->submit(rig.add(x, 1)));
  CHECK(rig.stats().driver_builds == 2);
  CHECK(rig.value_of(x) == 6);
}

TEST_CASE("with caching off every fusion compiles and builds anew, even in background mode") {
  const ScopedSetting off("SYCL_ENABLE_FUSION_CACHING", "0");
  Rig rig({.compile_mode = CompileMode::background});
  const auto x = rig.zeros();
  must(rig.fuse_additions(x, 2));
  must(rig.fuse_additions(x, 2));
  CHECK(rig.value_of(x) == 4);
  CHECK(rig.compiler->jobs().size() == 2);
  CHECK(rig.stats().driver_builds == 2);
  CHECK(rig.stats().memory_hits == 0);
  CHECK(rig.live_modules() == 0);
}

TEST_CASE("the least recently used plan goes, with its driver objects", "[C10]") {
  const ScopedSetting two("KWELD_MEMORY_CACHE_ENTRIES", "2");
  Rig rig;
  rig.compiler->amend = [](const FusionJob &job, Plan &plan) -> Result<> {
    plan.steps[0].fused->code.bytes += std::string(job.request.launches.size(), ' ');
    return {};
  };
  const auto x = rig.zeros();
  for (const int launches : {1, 2, 1, 3, 1})
    must(rig.fuse_additions(x, launches));
  CHECK(rig.compiler->jobs().size() == 3);
  CHECK(rig.engine->plans().size() == 2);
  CHECK(rig.live_modules() == 2);
  must(rig.fuse_additions(x, 2));
  CHECK(rig.compiler->jobs().size() == 4);
  CHECK(rig.value_of(x) == 10);
}

TEST_CASE("a failed guard takes another variant, up to a cap", "[C6]") {
  const bool required = GENERATE(true, false);
  Rig rig;
  rig.compiler->amend = [&](const FusionJob &job, Plan &plan) -> Result<> {
    guard_size(job, plan, required);
    return {};
  };
  for (std::uint32_t i = 0; i < 2 * (max_plan_variants + 1); ++i) {
    const auto x = rig.zeros(Rig::items << (i % (max_plan_variants + 1)));
    must(rig.fuse_additions(x, 2));
    CHECK(rig.value_of(x) == 2);
  }
  REQUIRE(rig.compiler->jobs().size() == max_plan_variants);
  CHECK(rig.compiler->jobs().back().variant == max_plan_variants - 1);
  CHECK(rig.stats().fused_launches == 2 * max_plan_variants + (required ? 0 : 2));
  CHECK(rig.stats().refusals == (required ? Refusals{{"guard_failed", 2}} : Refusals{}));
}

TEST_CASE("stored variants that were made for other sizes are passed over, unbuilt") {
  const std::uint32_t others = GENERATE(1U, max_plan_variants + 3);
  Rig rig;
  rig.compiler->amend = [=](const FusionJob &job, Plan &plan) -> Result<> {
    if (job.variant < others) {
      plan.guards.push_back({add_formula(plan, {.number = 0})});
      plan.steps[0].fused->code.bytes = "never built " + std::to_string(job.variant);
    }
    return {};
  };
  const auto x = rig.zeros();
  must(rig.fuse_additions(x, 2));
  CHECK(rig.value_of(x) == 2);
  CHECK(rig.stats().fused_launches == 1);
  CHECK(rig.stats().driver_builds == 1);
}

TEST_CASE("threads that miss together compile once") {
  constexpr int threads = 4;
  Rig rig;
  std::latch all_recorded(threads);
  std::vector<std::shared_ptr<Allocation>> buffers;
  std::vector<std::shared_ptr<Queue>> queues;
  for (int t = 0; t < threads; ++t) {
    buffers.push_back(rig.zeros());
    queues.push_back(rig.make_queue());
  }
  std::atomic<int> failures = 0;
  const auto work = [&](int t) {
    for (int round = 0; round < 50; ++round) {
      Launch launch = rig.add(buffers[t], t + 1);
      failures += !queues[t]->record(launch);
      if (round == 0)
        all_recorded.arrive_and_wait();
      failures += !queues[t]->fuse();
    }
    failures += !queues[t]->finish();
  };
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (int t = 0; t < threads; ++t)
      workers.emplace_back(work, t);
  }
  CHECK(failures == 0);
  CHECK(rig.compiler->jobs().size() == 1);
  CHECK(rig.stats().fused_launches == 50 * threads);
  for (int t = 0; t < threads; ++t)
    CHECK(rig.value_of(buffers[t]) == 50 * (t + 1));
}

TEST_CASE(
    "in background mode a sequence compiles at its second sight, and runs unfused meanwhile") {
  std::latch may_answer(1);
  Rig rig({.compile_mode = CompileMode::background});
  rig.compiler->amend = [&](const FusionJob &, Plan &) -> Result<> {
    may_answer.wait();
    return {};
  };
  const auto x = rig.zeros();
  must(rig.fuse_additions(x, 2));
  background::drain();
  CHECK(rig.compiler->jobs().empty());

  must(rig.fuse_additions(x, 2));
  must(rig.fuse_additions(x, 2));
  CHECK(rig.stats().kernels_launched == 6);
  may_answer.count_down();
  background::drain();
  must(rig.fuse_additions(x, 2));
  CHECK(rig.stats().kernels_launched == 7);
  CHECK(rig.compiler->jobs().size() == 1);
  CHECK(rig.value_of(x) == 8);
}

TEST_CASE("a failed compiler costs one fusion, and is asked a bounded number of times") {
  Rig rig;
  rig.compiler->amend = crash;
  const auto x = rig.zeros();
  must(rig.fuse_additions(x, 2));
  CHECK(rig.stats().refusals == Refusals{{"compiler_failure", 1}});

  SECTION("it recovers") {
    rig.compiler->amend = nullptr;
    must(rig.fuse_additions(x, 2));
    CHECK(rig.value_of(x) == 4);
    CHECK(rig.stats().kernels_launched == 3);
  }
  SECTION("it keeps failing") {
    for (int i = 0; i < 9; ++i)
      must(rig.fuse_additions(x, 2));
    CHECK(rig.value_of(x) == 20);
    CHECK(rig.compiler->jobs().size() == max_compiler_failures);
  }
}

TEST_CASE("a fused kernel that cannot run falls back and loses nothing", "[F16]") {
  Rig rig;
  std::function<void(Plan &, FusedKernel &)> spoil;
  bool fails = true;
  SECTION("it does not build") {
    spoil = [](Plan &, FusedKernel &fused) { fused.code.bytes = "not a program"; };
  }
  SECTION("it does not launch") {
    spoil = [](Plan &, FusedKernel &fused) { fused.arguments[1].size = 2; };
  }
  SECTION("its work-groups are too large for the built kernel") {
    fails = false;
    spoil = [](Plan &plan, FusedKernel &fused) {
      fused.local = {add_formula(plan, {.number = 1 << 20}), 0, 0};
    };
  }
  rig.compiler->amend = [&](const FusionJob &, Plan &plan) -> Result<> {
    spoil(plan, *plan.steps[0].fused);
    return {};
  };
  const auto x = rig.zeros();
  must(rig.fuse_additions(x, 3));
  CHECK(rig.value_of(x) == 3);
  CHECK(rig.stats().kernels_launched == 3);
  CHECK(rig.stats().refusals == Refusals{{fails ? "driver_failure" : "work_group_limit", 1}});

  const ScopedSetting strict("KWELD_STRICT", "1");
  CHECK(rig.fuse_additions(x, 3).has_value() != fails);
}

TEST_CASE("a fused kernel is not launched on memory that lacks its alignment") {
  Rig rig;
  const auto x = rig.zeros(Rig::items, MemoryKind::shared);
  const bool aligned = GENERATE(true, false);
  rig.compiler->amend = [&](const FusionJob &, Plan &plan) -> Result<> {
    plan.steps[0].fused->alignment = aligned ? 16 : UINT32_MAX;
    return {};
  };
  must(rig.fuse_additions(x, 3));
  CHECK(rig.value_of(x) == 3);
  CHECK(rig.stats().kernels_launched == (aligned ? 1 : 3));
  CHECK(rig.stats().refusals == (aligned ? Refusals{} : Refusals{{"guard_failed", 1}}));
}

TEST_CASE("in strict mode a failure reaches the caller, the events and the next wait", "[L4]") {
  const ScopedSetting strict("KWELD_STRICT", "1");
  Rig rig;
  rig.compiler->amend = crash;
  const EventPtr event = rig.record(rig.add(rig.zeros(), 1));
  std::optional<Result<>> outcome;
  event->on_complete([&](const Result<> &given) { outcome = given; });

  const Result<> fused = rig.queue->fuse();
  REQUIRE(!fused);
  CHECK(fused.error().message.ends_with("it crashed"));
  CHECK(!event->wait());
  CHECK(!event->status());
  CHECK(!outcome.value());
  CHECK(!rig.queue->finish());
  CHECK(rig.queue->finish());
}

TEST_CASE("a step that is not worthwhile runs unfused, unless fusion is forced") {
  const bool force = GENERATE(false, true);
  Rig rig;
  rig.compiler->amend = [](const FusionJob &, Plan &plan) -> Result<> {
    plan.steps[0].fused->worthwhile = add_formula(plan, {.number = 0});
    return {};
  };
  const auto x = rig.zeros();
  rig.record(rig.add(x, 1));
  rig.record(rig.add(x, 2));
  must(rig.queue->fuse({}, nullptr, force));
  CHECK(rig.value_of(x) == 3);
  CHECK(rig.stats().kernels_launched == (force ? 1 : 2));
}

TEST_CASE("a stable value is compiled in, and that plan serves only that value") {
  const ScopedSetting soon("KWELD_SPECIALIZE_AFTER", "5");
  Rig rig;
  rig.compiler->amend = [](const FusionJob &job, Plan &plan) {
    if (!job.request.constants.empty())
      plan.steps[0].fused->arguments[1].index = add_formula(plan, {.number = 7});
    return offer_first_addend(job, plan);
  };
  const auto x = rig.zeros();
  for (int i = 0; i < 5; ++i) {
    CHECK(rig.compiler->jobs().size() <= 1);
    must(rig.fuse_additions(x, 1, 7));
    background::drain();
  }
  REQUIRE(rig.compiler->jobs().size() == 2);
  CHECK(rig.compiler->jobs()[1].request.constants.at(0).bytes == std::string("\7\0\0\0", 4));
  must(rig.fuse_additions(x, 1, 7));
  must(rig.fuse_additions(x, 1, 100));
  CHECK(rig.stats().specializations == 1);
  CHECK(rig.value_of(x) == 142);
}

TEST_CASE("changing values cause a bounded number of compilations", "[C6]") {
  const ScopedSetting soon("KWELD_SPECIALIZE_AFTER", "5");
  const int period = GENERATE(1, 10);
  Rig rig;
  rig.compiler->amend = offer_first_addend;
  const auto x = rig.zeros();
  int sum = 0;
  for (int i = 0; i < 1000; ++i) {
    must(rig.fuse_additions(x, 1, i / period));
    sum += i / period;
  }
  background::drain();
  CHECK(rig.compiler->jobs().size() == (period == 1 ? 1 : 1 + max_specializations));
  CHECK(rig.value_of(x) == sum);
}

TEST_CASE("a long batch is split, and a temporary dies only in its last request", "[F15]") {
  const bool promoted = GENERATE(false, true);
  Rig rig;
  const auto temporary = rig.zeros();
  for (std::size_t i = 0; i < max_request_launches + 2; ++i) {
    Launch launch = rig.add(temporary, 1);
    launch.arguments[0].promotion = promoted ? Promotion::to_private : Promotion::none;
    rig.record(launch);
  }
  if (!promoted)
    rig.queue->mark_dead(*temporary);
  must(rig.queue->fuse());

  const auto jobs = rig.compiler->jobs();
  REQUIRE(jobs.size() == 2);
  CHECK(jobs[0].request.launches.size() == max_request_launches);
  CHECK(jobs[0].request.launches[0].arguments[0].promotion == Promotion::none);
  CHECK(!jobs[0].request.memories[0].dead);
  CHECK(jobs[1].request.launches[0].arguments[0].promotion == Promotion::none);
  CHECK(jobs[1].request.memories[0].dead);
  CHECK(rig.value_of(temporary) == max_request_launches + 2);
  CHECK(rig.stats().kernels_launched == 2);
  CHECK(rig.stats().refusals == Refusals{{"resource_limit", 1}});
}

TEST_CASE("a device that takes no code of ours runs unfused, without the compiler") {
  Rig rig;
  rig.device().format = CodeFormat::none;
  const auto x = rig.zeros();
  must(rig.fuse_additions(x, 2));
  CHECK(rig.value_of(x) == 2);
  CHECK(rig.compiler->jobs().empty());
  CHECK(rig.stats().refusals == Refusals{{"unsupported_device", 1}});
}

TEST_CASE("an excluded kernel runs alone between the fusions of its neighbours") {
  Rig rig;
  const ScopedSetting exclude("KWELD_EXCLUDE", "other, a?d*");
  const auto x = rig.zeros();
  Launch excluded = rig.add(x, 10);
  excluded.kernel = must(must(build_program(rig.engine, rig_program()))->kernel("add"));
  for (const Launch &launch :
       {rig.add(x, 1), rig.add(x, 1), excluded, rig.add(x, 1), rig.add(x, 1)})
    rig.record(launch);
  must(rig.queue->fuse());
  CHECK(rig.value_of(x) == 14);
  CHECK(rig.stats().kernels_launched == 3);
  CHECK(rig.stats().refusals == Refusals{{"excluded_kernel", 1}});
}

TEST_CASE("a struct's pointer is found, and its padding does not change the key", "[C5]") {
  Rig rig;
  for (const char padding : {'a', 'b'}) {
    const auto x = rig.zeros(Rig::items, MemoryKind::device);
    rig.engine->addresses().add(x);
    const void *address = x->address();
    std::string holder = '\3' + std::string(7, padding);
    holder.append(reinterpret_cast<const char *>(&address), sizeof(address));
    rig.record({.kernel = must(rig.program->kernel("add_through")),
                .range = {.global = {Rig::items, 1, 1}},
                .arguments = {{.bytes = holder, .constant = {{0, 16}}}}});
    CHECK(rig.queue->uses(*x));
    must(rig.queue->fuse());
    CHECK(rig.value_of(x) == 3);
  }
  REQUIRE(rig.compiler->jobs().size() == 1);
  CHECK(rig.compiler->jobs()[0].request.launches[0].arguments[0].embedded.at(0).position == 8);
}

TEST_CASE("an observer can time a plan, decline it, or fail the batch") {
  const auto observer = std::make_shared<ScriptedObserver>();
  Rig rig({.observer = observer});
  const auto x = rig.zeros();
  observer->on_before = [](const Dispatch &) { return Choice{.wants_events = true}; };
  must(rig.fuse_additions(x, 2));
  CHECK(rig.stats().kernels_launched == 1);
  CHECK(observer->reports.at(0).fused);

  observer->on_before = [](const Dispatch &) { return Choice{false, true}; };
  must(rig.fuse_additions(x, 2));
  CHECK(!observer->reports.at(0).fused);
  CHECK(observer->reports[0].first != observer->reports.at(1).last);
  CHECK(rig.value_of(x) == 4);

  observer->on_before = [](const Dispatch &) { return fail(ErrorKind::driver, "it differs"); };
  CHECK(rig.fuse_additions(x, 2).error().message == "it differs");
  CHECK(rig.stats().kernels_launched == 3);
}

TEST_CASE("source that only the driver can read runs unfused, with the driver's signature") {
  Rig rig;
  rig.compiler->inspection_failure = Error{ErrorKind::build_failed, "line 1: no"};
  rig.add_kernel = must(must(build_program(rig.engine, rig_program()))->kernel("add"));
  CHECK(rig.add_kernel->signature().value().parameters.at(1).size == sizeof(int));
  const auto x = rig.zeros();
  must(rig.fuse_additions(x, 2));
  CHECK(rig.value_of(x) == 2);
  CHECK(rig.compiler->jobs().empty());
  CHECK(rig.stats().refusals == Refusals{{"unreadable_program", 2}});
}

TEST_CASE("a program that does not build gives the best message there is") {
  Rig rig;
  const Program broken{.units = {{.code = "kernel void k() { undeclared; }"}}};
  rig.compiler->inspection_failure = Error{ErrorKind::build_failed, "line 1: no"};
  CHECK(build_program(rig.engine, broken).error().message == "line 1: no");
  rig.compiler->inspection_failure = Error{ErrorKind::compiler_unavailable, "it crashed"};
  CHECK(build_program(rig.engine, broken).error().message.find("undeclared") != std::string::npos);
  CHECK(rig.program->kernel("sub").error().message.ends_with("it has add, add_through"));
}

TEST_CASE("source that only our compiler can read runs as it translates it") {
  Rig rig;
  rig.add_kernel =
      must(must(build_program(rig.engine, {.units = {{.code = "a dialect"}}}))->kernel("add"));
  const auto x = rig.zeros();
  must(rig.queue->submit(rig.add(x, 2)));
  CHECK(rig.value_of(x) == 2);
}

TEST_CASE("SPIR-V that our compiler finds damaged never reaches the driver") {
  Rig rig;
  rig.compiler->inspection_failure = Error{ErrorKind::damaged, "bad magic"};
  CHECK(build_program(rig.engine, {.units = {{Language::spirv, "junk"}}}).error().message ==
        "bad magic");
  CHECK(rig.stats().driver_builds == 0);
}

TEST_CASE("an included file is part of a program's identity, and has it built at once", "[C3]") {
  Rig rig;
  rig.compiler->includes = {{"scale.h", "#define SCALE 2"}};
  const auto including = must(build_program(rig.engine, rig_program()));
  CHECK(rig.stats().driver_builds == 1);
  CHECK(must(including->kernel("add"))->program_digest() != rig.add_kernel->program_digest());
}
