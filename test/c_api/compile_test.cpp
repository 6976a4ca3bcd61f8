#include "test/c_api/helpers.h"

#include <catch2/generators/catch_generators.hpp>

namespace kweld::test::c_api {
namespace {

Recorder driverless(std::string_view code = kernels, const char *options = nullptr) {
  const kweld_target target{sizeof target};
  return Recorder(make(kweld_context_release, kweld_context_from_target, &target), code, options);
}

kweld_argument identity(std::uintptr_t name, std::uint32_t flags = 0, std::size_t size = bytes) {
  return {KWELD_ARGUMENT_IDENTITY, flags, reinterpret_cast<const void *>(name), size};
}

} // namespace

TEST_CASE("a plan comes from the cache whatever names the identities have") {
  Recorder first = driverless();
  first.add(identity(2), identity(1), 701, items, KWELD_CONSTANT);
  first.add(identity(3), identity(2), 5);
  const statistics before = get_statistics();
  const auto compiled = first.compile();

  Recorder second = driverless();
  second.add(identity(20), identity(30), 701, items, KWELD_CONSTANT);
  second.add(identity(10), identity(20), 6);
  const auto loaded = second.compile();
  CHECK(get_statistics().compilations == before.compilations + 1);
  CHECK(get_statistics().disk_hits == before.disk_hits + 1);
  REQUIRE(kweld_plan_step_count(loaded.get()) == 1);
  CHECK(std::string_view(static_cast<const char *>(step_of(loaded).code), 4) == "\x03\x02\x23\x07");
  CHECK(step_of(loaded).code_size == step_of(compiled).code_size);
}

TEST_CASE("the argument map leaves out constants and promoted memory") {
  Recorder recorder = driverless();
  recorder.add(identity(2, KWELD_PROMOTE_PRIVATE), identity(1), 3, items, KWELD_CONSTANT);
  recorder.add(identity(3), identity(2, KWELD_PROMOTE_PRIVATE), 5);
  const auto plan = recorder.compile();
  const kweld_step step = step_of(plan);
  const std::vector<std::string> origins(step.argument_origins,
                                         step.argument_origins + step.argument_count);
  CHECK(std::ranges::count(origins, "launch[0].argument[1].memory") == 1);
  CHECK(std::ranges::count(origins, "launch[1].argument[0].memory") == 1);
  CHECK(std::ranges::count(origins, "launch[1].argument[2]") == 1);
  CHECK(std::ranges::count(origins, "launch[0].argument[0].memory") == 0);
  CHECK(std::ranges::count(origins, "launch[0].argument[2]") == 0);
  REQUIRE(step.internalized_count == 1);
  CHECK(step.internalized[0] == identity(2).data);
}

TEST_CASE("a plan is bound only to a batch that it is right for") {
  Recorder recorder = driverless();
  const auto record = [&](std::uintptr_t middle, int constant, std::size_t second_size) {
    recorder.restart();
    recorder.add(identity(2), identity(1), constant, items, KWELD_CONSTANT);
    recorder.add(identity(3), identity(middle), 5, second_size);
    return recorder.batch.get();
  };
  record(2, 3, items);
  const auto plan = recorder.compile();
  REQUIRE(kweld_plan_text(plan.get(), KWELD_TEXT_GUARD, 0) != nullptr);

  fails(kweld_plan_bind(plan.get(), record(1, 3, items)), KWELD_PLAN_DOES_NOT_FIT, "identities");
  fails(kweld_plan_bind(plan.get(), record(2, 4, items)), KWELD_PLAN_DOES_NOT_FIT, "constants");
  fails(kweld_plan_bind(plan.get(), record(2, 3, items / 2)), KWELD_PLAN_DOES_NOT_FIT, "a guard");
  CHECK(step_of(plan).global[0] == items);
  CHECK(kweld_plan_step_count(recorder.compile().get()) == 1);
}

TEST_CASE("a refusal names its reason, and leaves the launches as they are") {
  Recorder recorder = driverless(std::string(kernels) + R"(
    kernel void gather(global int *out, global const int *in) {
      out[get_global_id(0)] = in[in[get_global_id(0)]];
    })");
  ok(recorder.try_launch("gather", {identity(2), identity(1)}));
  ok(recorder.try_launch("gather", {identity(1), identity(2)}));
  const auto plan = recorder.compile();
  REQUIRE(kweld_plan_step_count(plan.get()) == 2);
  CHECK(step_of(plan, 1).code == nullptr);
  CHECK(step_of(plan, 1).launches[0] == 1);
  REQUIRE(kweld_plan_text(plan.get(), KWELD_TEXT_REFUSAL, 0) != nullptr);
  CHECK(std::string(kweld_plan_text(plan.get(), KWELD_TEXT_REFUSAL, 0))
            .starts_with("unknown_index "));
}

TEST_CASE("a GPU's kernel is bound only to memory with the alignment that it was compiled for") {
  Recorder recorder = driverless();
  std::vector<int> room(items + 1);
  const bool aligned = GENERATE(true, false);
  int *start = room.data() + (aligned ? 0 : 1);
  ok(kweld_context_add_memory(recorder.context.get(), KWELD_MEMORY_USM, start, bytes));
  recorder.add(pointer(start), pointer(start), 1);
  recorder.add(pointer(start), pointer(start), 2);
  const auto plan = recorder.compile();
  CHECK((step_of(plan).code != nullptr) == aligned);
  if (!aligned)
    CHECK(std::string(kweld_plan_text(plan.get(), KWELD_TEXT_REFUSAL, 0))
              .starts_with("guard_failed"));
}

TEST_CASE("a pointer inside a struct counts as its allocation") {
  Recorder recorder = driverless(R"(
    typedef struct { global int *out; global const int *in; } Pair;
    kernel void next(Pair pair) { pair.out[get_global_id(0)] = pair.in[get_global_id(0)] + 1; })",
                                 "-cl-std=CL2.0");
  std::vector<int> in(items), middle(items), out(items);
  for (auto *memory : {&in, &middle, &out})
    ok(kweld_context_add_memory(recorder.context.get(), KWELD_MEMORY_USM, memory->data(), bytes));
  for (const auto &pair : {std::array{middle.data(), in.data()}, {out.data(), middle.data()}})
    ok(recorder.try_launch("next", {{KWELD_ARGUMENT_VALUE, 0, &pair, sizeof pair}}));
  ok(kweld_batch_discard(recorder.batch.get(), middle.data()));
  const auto plan = recorder.compile();
  REQUIRE(step_of(plan).internalized_count == 1);
  CHECK(step_of(plan).internalized[0] == middle.data());
}

TEST_CASE("a bad launch is named, and adds nothing") {
  Recorder recorder = driverless();
  const auto rejects = [&](const char *kernel, const std::vector<kweld_argument> &arguments,
                           const std::string &words, std::size_t global = items) {
    fails(recorder.try_launch(kernel, arguments, global), KWELD_INVALID_ARGUMENT, words);
  };
  kweld_argument past_the_end = identity(1);
  past_the_end.offset = bytes + 1;
  rejects("mirror", {identity(1)}, "takes 2 arguments, not 1");
  rejects("mirror", {identity(1), identity(1, 0, 8)}, "another size");
  rejects("mirror", {identity(2), past_the_end},
          "argument 1: the offset 1025 is past the end of its 1024 bytes");
  const float half = 0.5F;
  rejects("add",
          {identity(2), identity(1), {KWELD_ARGUMENT_VALUE, KWELD_FLOATING, &half, sizeof half}},
          "argument 2: it is floating-point, but the parameter is an integer");
  rejects("mirror", {identity(2), pointer(&recorder)}, "kweld_context_add_memory");
  rejects("mirror", {identity(2), identity(1, KWELD_CONSTANT)}, "flags");
  rejects("mirror", {identity(2), {KWELD_ARGUMENT_BUFFER, 0, &recorder}}, "from_opencl");
  rejects("mirror", {identity(2), {9}}, "kind");
  rejects("mirror", {identity(2), identity(1)}, "at least 1", 0);
  rejects("absent", {}, "no kernel named 'absent'");
  CHECK(kweld_plan_step_count(recorder.compile().get()) == 0);

  for (int i = 0; i < 257; ++i)
    recorder.add(identity(1), identity(1), 1);
  kweld_plan *plan = nullptr;
  fails(kweld_compile(recorder.batch.get(), 0, &plan), KWELD_INVALID_ARGUMENT, "at most 256");
  fails(kweld_compile(recorder.batch.get(), 64, &plan), KWELD_INVALID_ARGUMENT, "flags");
  fails(kweld_compile(nullptr, 0, &plan), KWELD_INVALID_ARGUMENT, "NULL");
}

TEST_CASE("sizes whose product overflows are refused") {
  const Recorder recorder = driverless();
  const std::vector arguments{identity(2), identity(1)};
  const auto add = [&](std::size_t x, std::size_t y, std::size_t z) {
    const kweld_launch launch{
        sizeof launch,    recorder.program.get(), "mirror", 3, {x, y, z}, {}, {},
        arguments.data(), arguments.size()};
    return kweld_batch_add(recorder.batch.get(), &launch);
  };
  fails(add(1ULL << 62, 1ULL << 62, 1), KWELD_INVALID_ARGUMENT, "product of the global sizes");
  fails(add(1 << 21, 1 << 21, 1 << 21), KWELD_INVALID_ARGUMENT, "product of the global sizes");
  fails(recorder.try_launch("mirror", {identity(3, 0, 1ULL << 63), identity(1)}),
        KWELD_INVALID_ARGUMENT, "fewer than 2^63 bytes");
  ok(add(1 << 21, 1 << 21, (1 << 21) - 1));
}

TEST_CASE("only a launch that was accepted fixes an identity's size") {
  const Recorder recorder = driverless();
  recorder.add(identity(2), identity(1), 1);
  fails(recorder.try_launch("mirror", {identity(3, 0, 8)}), KWELD_INVALID_ARGUMENT, "arguments");
  ok(recorder.try_launch("mirror", {identity(3), identity(2)}));
  fails(recorder.try_launch("mirror", {identity(3), identity(1, 0, 8)}), KWELD_INVALID_ARGUMENT,
        "another size");
}

TEST_CASE("a module that is not SPIR-V fails to build") {
  const Recorder recorder = driverless();
  const kweld_source source{sizeof source, KWELD_CODE_SPIRV, kernels.begin(), 64};
  kweld_program *program = recorder.program.get();
  fails(kweld_program_create(recorder.context.get(), &source, &program), KWELD_BUILD_FAILED,
        "SPIR-V");
  CHECK(program == nullptr);
}

TEST_CASE("allocations may touch but not overlap") {
  const auto context = driverless().context;
  char memory[64];
  const auto add = [&](std::size_t start, std::size_t size) {
    return kweld_context_add_memory(context.get(), KWELD_MEMORY_USM, memory + start, size);
  };
  ok(add(16, 16));
  fails(add(0, 17), KWELD_INVALID_ARGUMENT, "overlaps");
  fails(add(31, 8), KWELD_INVALID_ARGUMENT, "overlaps");
  fails(add(0, 64), KWELD_INVALID_ARGUMENT, "overlaps");
  ok(add(0, 16));
  ok(add(32, 16));
  fails(kweld_context_remove_memory(context.get(), memory + 1), KWELD_INVALID_ARGUMENT, "starts");
  ok(kweld_context_remove_memory(context.get(), memory + 16));
  ok(add(20, 4));
}

TEST_CASE("a struct from a newer header is taken only if its new fields are zero") {
  struct {
    kweld_target known;
    std::uint64_t added;
  } newer{{sizeof newer}, 0};
  make(kweld_context_release, kweld_context_from_target, &newer.known);
  kweld_context *context = nullptr;
  newer.added = 1;
  fails(kweld_context_from_target(&newer.known, &context), KWELD_UNSUPPORTED, "lacks");
  newer.known.struct_size = 0;
  fails(kweld_context_from_target(&newer.known, &context), KWELD_INVALID_ARGUMENT, "struct_size");
}

} // namespace kweld::test::c_api
