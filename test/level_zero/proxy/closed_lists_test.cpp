#include "test/level_zero/proxy/program.h"

namespace kweld::test::proxy {

TEST_CASE("A closed list is fused when it is closed, and replays with nothing appended") {
  const bool in_order = GENERATE(true, false);
  Program program;
  auto *done = program.event();
  auto *list = program.ordinary_list(in_order);
  Ints values = program.line(1, 0);
  const std::size_t bytes = values.size() * sizeof(int);
  ok(zeCommandListAppendMemoryCopy(list, program.in, values.data(), bytes, nullptr, 0, nullptr));
  ok(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
  program.chain(list, done);
  ok(zeCommandListAppendMemoryCopy(list, values.data(), program.out, bytes, nullptr, 1, &done));
  ok(zeCommandListClose(list));
  CHECK(Program::appended() == 3);
  for (int i = 0; i < 3; ++i) {
    program.submit(list);
    program.await_fence();
    CHECK(zeEventQueryStatus(done) == ZE_RESULT_SUCCESS);
    ok(zeEventHostReset(done));
  }
  CHECK(values == program.line(8, 14));
  CHECK(Program::appended() == 3);
  CHECK(Program::kernels_run() == 3);

  ok(zeCommandListReset(list));
  program.run(list, program.add, program.out, program.out, 1);
  ok(zeCommandListClose(list));
  program.submit(list);
  program.await_fence();
  CHECK(program.read(program.out) == program.line(8, 15));
}

TEST_CASE("A closed list still signals before it waits for the host", "[L2]") {
  Program program;
  auto *done = program.event();
  auto *gate = program.event();
  auto *list = program.ordinary_list(true);
  program.chain(list, done);
  program.chain(list, nullptr, {gate});
  ok(zeCommandListClose(list));
  program.submit(list);
  ok(zeEventHostSynchronize(done, UINT64_MAX));
  std::ranges::copy(program.line(2, 2), program.in);
  ok(zeEventHostSignal(gate));
  program.await_fence();
  CHECK(program.read(program.out) == program.line(4, 6));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("A closed list can be destroyed once its last event is signalled") {
  Program program;
  auto *done = program.event();
  auto *list = program.ordinary_list(false);
  program.chain(list, done);
  ok(zeCommandListClose(list));
  program.submit(list);
  ok(zeEventHostSynchronize(done, UINT64_MAX));
  program.destroy(list);
  CHECK(program.read(program.out) == program.line(2, 2));
  CHECK(Program::kernels_run() == 1);
}

TEST_CASE("A closed list can wait for the event of a held launch", "[L2]") {
  Program program;
  auto *done = program.event();
  program.chain(program.immediate_list(true), done);
  auto *list = program.ordinary_list(false);
  program.run(list, program.add, program.in, program.out, 1, nullptr, {done});
  ok(zeCommandListClose(list));
  program.submit(list);
  program.await_fence();
  CHECK(program.read(program.in) == program.line(2, 3));
  CHECK(Program::kernels_run() == 2);
}

TEST_CASE("A closed list runs fused on an immediate one, after what that holds") {
  Program program;
  auto *closed = program.ordinary_list(true);
  program.chain(closed);
  ok(zeCommandListClose(closed));
  auto *list = program.immediate_list(true);
  program.run(list, program.add, program.in, program.in, 1);
  ok(zeCommandListImmediateAppendCommandListsExp(list, 1, &closed, nullptr, 0, nullptr));
  Program::finish(list);
  CHECK(program.read(program.out) == program.line(2, 4));
  CHECK(Program::kernels_run() == 2);
}

} // namespace kweld::test::proxy
