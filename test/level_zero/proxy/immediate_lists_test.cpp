#include "test/level_zero/proxy/program.h"

namespace kweld::test::proxy {

TEST_CASE("Launches on an immediate list fuse, and keep the arguments that they were given",
          "[L1]") {
  const auto [model, in_order] =
      GENERATE(std::pair(Model::offload, true), std::pair(Model::offload, false),
               std::pair(Model::minimal, false));
  Program program(model);
  auto *list = program.immediate_list(in_order);
  program.chain(list);
  const int other = 9;
  ok(zeKernelSetArgumentValue(program.times, 2, sizeof other, &other));
  CHECK(Program::appended() == 0);
  Program::finish(list);
  CHECK(program.read(program.temporary) == program.line(1, 1));
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(Program::kernels_run() == 1);
}

TEST_CASE("The event of a held launch can be awaited, polled, and used again", "[L2]") {
  const bool counter_based = GENERATE(false, true);
  Program program;
  auto *list = program.immediate_list(true);
  auto *done = program.event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, counter_based);
  program.chain(list, done);
  ok(zeEventHostSynchronize(done, UINT64_MAX));
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(zeEventQueryStatus(done) == ZE_RESULT_SUCCESS);

  if (!counter_based) {
    ok(zeEventHostReset(done));
    CHECK(zeEventQueryStatus(done) == ZE_RESULT_NOT_READY);
  }
  std::swap(program.in, program.out);
  program.chain(list, done);
  CHECK(zeEventQueryStatus(done) == ZE_RESULT_NOT_READY);
  CHECK(Program::appended() == 1);
  while (zeEventQueryStatus(done) == ZE_RESULT_NOT_READY)
    std::this_thread::yield();
  CHECK(program.read(program.out) == program.line(4, 6));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("A copy on another list waits for the held launches that it names", "[L3]") {
  Program program;
  auto *done = program.event();
  auto *list = program.immediate_list(false);
  auto *other = program.immediate_list(false);
  Ints copied(program.items);
  program.chain(list, done);
  ok(zeCommandListAppendMemoryCopy(other, copied.data(), program.out, copied.size() * sizeof(int),
                                   nullptr, 1, &done));
  Program::finish(other);
  CHECK(copied == program.line(2, 2));
  CHECK(Program::kernels_run() == 1);
}

TEST_CASE("A sequence that is dealt out to several lists fuses, and each keeps its order", "[L6]") {
  Program program;
  auto *first_done = program.event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, true);
  auto *first = program.immediate_list(true);
  auto *second = program.immediate_list(true);
  const Ints zeros = program.line(0, 0);
  Ints copied(program.items);
  const std::size_t bytes = zeros.size() * sizeof(int);
  ok(zeCommandListAppendMemoryCopy(second, program.out, zeros.data(), bytes, nullptr, 0, nullptr));
  program.run(first, program.add, program.temporary, program.in, 1, first_done);
  program.run(second, program.times, program.out, program.temporary, 2, nullptr, {first_done});
  ok(zeCommandListAppendMemoryCopy(second, copied.data(), program.out, bytes, nullptr, 0, nullptr));
  Program::finish(second);
  CHECK(copied == program.line(2, 2));
  CHECK(Program::kernels_run() == 1);

  program.destroy(first);
  program.chain(second, nullptr, {first_done});
  Program::finish(second);
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("Lists that wait for their own launches and for each other's come to fuse", "[L6]") {
  Program program;
  const std::array lists{program.immediate_list(true), program.immediate_list(true)};
  Events latest;
  for (std::size_t i = 0; i < 8; ++i) {
    auto *done = program.event();
    program.run(lists[i % 2], program.add, i % 2 == 0 ? program.in : program.out,
                i < 2 ? program.temporary : program.in, 1, done, i < 2 ? Events() : latest);
    latest.push_back(done);
  }
  Program::finish(lists[1]);
  CHECK(program.read(program.out) == program.line(1, 5));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("Nothing is held behind a wait for the host", "[L2]") {
  Program program;
  auto *done = program.event();
  auto *gate = program.event();
  auto *list = program.immediate_list(true);
  program.chain(list, done);
  program.run(list, program.add, program.in, program.out, 1, nullptr, {gate});
  program.run(list, program.add, program.in, program.in, 1);
  ok(zeEventHostSynchronize(done, UINT64_MAX));
  CHECK(Program::kernels_run() == 1);
  ok(zeEventHostSignal(gate));
  program.chain(list);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(4, 10));
  CHECK(Program::kernels_run() == 4);
}

TEST_CASE("A launch whose event takes timestamps runs as it is", "[L6]") {
  Program program;
  auto *timed =
      program.event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
  program.chain(program.immediate_list(true), timed);
  ok(zeEventHostSynchronize(timed, UINT64_MAX));
  ze_kernel_timestamp_result_t times{};
  CHECK(zeEventQueryKernelTimestamp(timed, &times) == ZE_RESULT_SUCCESS);
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("Fills, local memory, pointers in values and specialization constants fuse") {
  Program program;
  const std::uint32_t id = 7;
  const int factor = 5;
  const void *value = &factor;
  const ze_module_constants_t constants{1, &id, &value};
  auto *module =
      program.build("kernels", "-ze-opt-level=2 -ze-opt-large-register-file", &constants);
  auto *add_constant = program.kernel(module, "add_constant");
  auto *wrapped = program.kernel(module, "add_wrapped");
  auto *list = program.immediate_list(true);
  ok(zeCommandListAppendMemoryFill(list, program.in, &factor, sizeof factor,
                                   program.items * sizeof(int), nullptr, 0, nullptr));
  program.run(list, add_constant, program.temporary, program.in, 2);
  const std::int64_t k = 100;
  ok(zeKernelSetArgumentValue(wrapped, 0, sizeof(int *), static_cast<void *>(&program.out)));
  ok(zeKernelSetArgumentValue(wrapped, 1, sizeof(int *), static_cast<void *>(&program.temporary)));
  ok(zeKernelSetArgumentValue(wrapped, 2, sizeof k, &k));
  ok(zeKernelSetArgumentValue(wrapped, 3, group_size * sizeof(int), nullptr));
  program.launch(list, wrapped);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(0, 115));
  CHECK(Program::kernels_run() == 1);
  CHECK(Program::control().calls("zeCommandListAppendMemoryFill") == 0);
}

TEST_CASE("A fused kernel has the sub-groups of its parts, required or chosen by the driver",
          "[F9]") {
  const auto [name, size] = GENERATE(std::pair("required", "8"), std::pair("by_default", "16"));
  Program program;
  auto *kernel = program.kernel(program.build("sub_groups"), name);
  auto *list = program.immediate_list(true);
  program.run(list, kernel, program.temporary, program.in, 1);
  program.run(list, kernel, program.out, program.temporary, -1);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(1, 0));
  CHECK(Program::kernels_run() == 1);
  const TempDir folder;
  write_text(folder / "fused.spv", Program::control().records().last_spirv);
  CHECK_THAT(run({"spirv-dis", folder / "fused.spv"}).out,
             ContainsSubstring(std::string("SubgroupSize ") + size));
}

TEST_CASE("A binary fuses if it was seen to be handed out", "[L9]") {
  Program program;
  std::size_t size = 0;
  ok(zeModuleGetNativeBinary(program.module, &size, nullptr));
  std::string binary(size, '\0');
  ok(zeModuleGetNativeBinary(program.module, &size,
                             reinterpret_cast<std::uint8_t *>(binary.data())));
  const bool is_known = GENERATE(true, false);
  program.add = program.kernel(
      program.load(ZE_MODULE_FORMAT_NATIVE, is_known ? binary : binary + " "), "add");
  auto *list = program.immediate_list(true);
  program.chain(list);
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(Program::kernels_run() == (is_known ? 1 : 2));
}

TEST_CASE("A bad launch fails in its own call, and a failure to issue reaches the wait", "[L4]") {
  Program program;
  auto *list = program.immediate_list(true);
  auto *wrapped = program.kernel(program.module, "add_wrapped");
  const std::int64_t zero = 0;
  for (const std::uint32_t index : {0, 1, 2})
    ok(zeKernelSetArgumentValue(wrapped, index, sizeof zero, &zero));
  ok(zeKernelSetArgumentValue(wrapped, 3, 1 << 20, nullptr));
  const ze_group_count_t one{1, 1, 1};
  CHECK(zeCommandListAppendLaunchKernel(list, wrapped, &one, nullptr, 0, nullptr) ==
        ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);

  auto *done = program.event();
  program.chain(list, done);
  Program::control().fail("zeCommandListAppendLaunchKernel", ZE_RESULT_ERROR_DEVICE_LOST);
  CHECK(zeEventHostSynchronize(done, UINT64_MAX) == ZE_RESULT_ERROR_DEVICE_LOST);
  CHECK(zeCommandListHostSynchronize(list, UINT64_MAX) == ZE_RESULT_ERROR_DEVICE_LOST);
}

TEST_CASE("Threads with lists of their own fuse side by side", "[L12]") {
  constexpr int steps = 50;
  Program program;
  const std::vector<int *> values{program.array(), program.array(), program.array()};
  {
    std::vector<std::jthread> threads;
    threads.reserve(values.size());
    for (int *own : values)
      threads.emplace_back([&program, own, add = program.kernel(program.module, "add"),
                            list = program.immediate_list(true), done = program.event()] {
        for (int i = 0; i < steps; ++i) {
          program.run(list, add, own, own, 1);
          program.run(list, add, own, own, 2, done);
          ok(zeEventHostSynchronize(done, UINT64_MAX));
          ok(zeEventHostReset(done));
        }
      });
  }
  for (const int *own : values)
    CHECK(program.read(own) == program.line(1, 3 * steps));
  CHECK(Program::kernels_run() == values.size() * steps);
}

TEST_CASE("The proxy leaves nothing of its own in the driver") {
  const unsigned before = (Program(), Program::control().live_objects());
  {
    Program program;
    auto *done = program.event();
    program.chain(program.immediate_list(false), done);
    ok(zeEventHostSynchronize(done, UINT64_MAX));
    CHECK(Program::kernels_run() == 1);
  }
  // A background thread may be the last to let go.
  for (int i = 0; i < 1000 && Program::control().live_objects() > before; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  CHECK(Program::control().live_objects() <= before);
}

} // namespace kweld::test::proxy
