#include "test/ops/references.h"

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cmath>

namespace kweld::test {
namespace {

struct RowsCase {
  Schedule schedule;
  std::size_t rows;
  std::size_t columns;
};

/// Each gets another build: streamed vectors, a ragged row in registers, and several teams in a
/// group with the last one idle. Halves, which share all but their loads, try only the last.
template <class T> std::vector<RowsCase> rows_cases() {
  const RowsCase narrow_teams{teams, 1001, 256};
  if (sizeof(T) == 2)
    return {narrow_teams};
  return {{lone_items, 5, 1000}, {teams, 1, 203}, narrow_teams};
}

void check_rejected(const std::string &words, const std::function<void()> &call) {
  CHECK_THROWS_WITH(call(), Catch::Matchers::ContainsSubstring(words));
}

} // namespace

TEMPLATE_TEST_CASE("sum gives each row's total", "[ops]", float, ops::half) {
  for (const auto &[schedule, rows, columns] : rows_cases<TestType>()) {
    CAPTURE(rows, columns);
    Rig rig(schedule);
    const Doubles in = samples(rows * columns);
    const auto out = poisoned<TestType>(rows);
    ops::sum(rig.q, out, buffer_with<TestType>(in), rows, columns);
    check_close(values_in(out), by_rows(in, columns, sum_of), tolerance_of<TestType>);
  }
}

TEST_CASE("A long row is reduced in pieces", "[ops]") {
  Rig rig(GENERATE(teams, lone_items));
  // Single elements, and vectors.
  const std::size_t columns = GENERATE(100'003, 65'536);
  CAPTURE(columns);
  Doubles in = samples(2 * columns);
  in[columns - 1] = 7;
  const auto source = buffer_with(in), sums = poisoned(2), largest = poisoned(2);
  const statistics before = get_statistics();
  ops::sum(rig.q, sums, source, 2, columns);
  CHECK((get_statistics() - before).kernels_launched == 2);
  ops::max(rig.q, largest, source, 2, columns);
  CHECK(values_in(sums) == by_rows(in, columns, sum_of));
  CHECK(values_in(largest) == by_rows(in, columns, max_of));
}

TEST_CASE("One item adds up a long row without losing digits", "[ops]") {
  Rig rig(lone_items);
  constexpr std::size_t rows = 16, columns = 151'937;
  const auto tenths = buffer_with(Doubles(rows * columns, 0.1)), out = poisoned(rows * columns);
  const auto last_of = [&](std::size_t count) { return Doubles{values_in(out)[count - 1]}; };
  ops::sum(rig.q, out, tenths, rows, columns);
  check_close(last_of(rows), {0.1 * columns}, 1e-5);
  ops::rms_norm(rig.q, out, tenths, buffer_with(Doubles(columns, 100)), rows, columns, 0);
  check_close(last_of(columns), {100}, 1e-5);

  Doubles scores(columns, -2.25);
  scores.back() = 0;
  ops::softmax(rig.q, out, buffer_with(scores), 1, columns);
  check_close({1 / last_of(columns)[0]}, {1 + std::exp(-2.25) * (columns - 1)}, 1e-5);
}

TEST_CASE("max keeps a NaN, and finds the largest of negative numbers", "[ops]") {
  Rig rig;
  Doubles in(3072, -5);
  in[1023] = -3;
  in[1500] = NAN;
  const auto out = buffer_with({0, 0, 0});
  ops::max(rig.q, out, buffer_with(in), 3, 1024);
  const Doubles found = values_in(out);
  CHECK(found[0] == -3);
  CHECK(std::isnan(found[1]));
  CHECK(found[2] == -5);

  ops::max(rig.q, out, poisoned(0), 3, 0);
  CHECK(values_in(out) == Doubles(3, -INFINITY));
}

TEMPLATE_TEST_CASE("rms_norm scales each row", "[ops]", float, ops::half) {
  for (const auto &[schedule, rows, columns] : rows_cases<TestType>()) {
    CAPTURE(rows, columns);
    Rig rig(schedule);
    const Doubles in = samples(rows * columns), weight = samples(columns, 2);
    const auto out = poisoned<TestType>(in.size());
    ops::rms_norm(rig.q, out, buffer_with<TestType>(in), buffer_with<TestType>(weight), rows,
                  columns, 0.25F);
    const auto normalized = [&](Row row) { return rms_norm_of(row, weight, 0.25); };
    check_close(values_in(out), by_rows(in, columns, normalized), tolerance_of<TestType>);
  }
}

TEMPLATE_TEST_CASE("softmax works in place, on masked and large scores", "[ops]", float,
                   ops::half) {
  auto cases = rows_cases<TestType>();
  if (sizeof(TestType) == 4)
    cases.push_back({teams, 2, 1001});
  for (const auto &[schedule, rows, columns] : cases) {
    CAPTURE(rows, columns);
    Rig rig(schedule);
    Doubles in = samples(rows * columns);
    for (std::size_t i = 0; i < in.size(); ++i)
      in[i] = i % columns % 3 == 1 ? -INFINITY : std::round(4 * in[i]) + 500;
    const auto data = buffer_with<TestType>(in);
    ops::softmax(rig.q, data, data, rows, columns);
    check_close(values_in(data), by_rows(in, columns, softmax_of), tolerance_of<TestType> / 10);
  }
}

TEMPLATE_TEST_CASE("transpose turns whole and partial tiles", "[ops]", float, ops::half) {
  Rig rig(sizeof(TestType) == 2 ? lone_items : teams);
  // The last has more tiles in a column than one grid of NVIDIA's can have.
  for (const auto &[rows, columns] : {std::pair(1UL, 1UL), {64, 32}, {37, 101}, {2100000, 2}}) {
    CAPTURE(rows, columns);
    const Doubles in = samples(rows * columns);
    const auto out = poisoned<TestType>(in.size());
    ops::transpose(rig.q, out, buffer_with<TestType>(in), rows, columns);
    CHECK((values_in(out) == transpose_of(in, rows, columns)));
  }
}

TEST_CASE("Pointers and sub-buffers may start at any element", "[ops]") {
  Rig rig(lone_items);
  const Doubles in = samples(17);
  const std::vector<float> floats(in.begin(), in.end());
  auto *pointer = malloc_device<float>(17, rig.q);
  rig.q.copy(floats.data(), pointer, 17);
  const auto out = buffer_with({9, 9, 9, 9});
  ops::sum(rig.q, buffer<float>(out, 1, 2), pointer + 1, 2, 8);
  CHECK(values_in(out) == Doubles{9, sum_of({&in[1], 8})[0], sum_of({&in[9], 8})[0], 9});
  kweld::free(pointer, rig.q);
}

TEST_CASE("Wrong operands are named, and nothing runs", "[ops]") {
  Rig rig;
  queue &q = rig.q;
  const auto data = poisoned(12), out = poisoned(12);
  std::vector<float> plain(12);
  const statistics before = get_statistics();
  check_rejected("ops::sum: in needs 15 elements, but has 12",
                 [&] { ops::sum(q, out, data, 3, 5); });
  check_rejected("weight must have the result's type, float",
                 [&] { ops::rms_norm(q, out, data, poisoned<ops::half>(4), 3, 4); });
  check_rejected("in overlaps the result", [&] { ops::transpose(q, data, data, 3, 4); });
  check_rejected("in overlaps the result",
                 [&] { ops::softmax(q, buffer<float>(data, 1, 8), data, 2, 4); });
  check_rejected("unified shared memory", [&] { ops::max(q, out, plain.data(), 3, 4); });
  check_rejected("2^30", [&] { ops::softmax(q, out, data, SIZE_MAX, 2); });
  check_rejected("b needs 13 elements", [&] {
    ops::gemm(q, out, data, data, {.m = 2, .n = 2, .k = 2, .batches = 2, .b_stride = 9});
  });
  ops::softmax(q, out, data, 0, 4).wait();
  CHECK((get_statistics() - before).kernels_submitted == 0);
}

TEST_CASE("A schedule past the device's limit is clamped", "[ops]") {
  run_case("sum with 1024 threads", {"POCL_MAX_WORK_GROUP_SIZE=48"});
}

TEST_CASE("A kernel that turns out too large is built again, smaller", "[ops]") {
  run_case("sum with 1024 threads", {"POCL_CPU_LOCAL_MEM_SIZE=2048"});
}

TEST_CASE("sum with 1024 threads", "[.]") {
  Schedule schedule = teams;
  schedule.reduce_threads = 1024;
  Rig rig(schedule);
  const Doubles in = samples(203);
  const auto out = poisoned(1);
  ops::sum(rig.q, out, buffer_with(in), 1, 203);
  CHECK(values_in(out) == sum_of(in));
}

TEST_CASE("half rounds to the nearest, ties to even", "[ops]") {
  CHECK(ops::half(1).bits == 0x3c00);
  CHECK(ops::half(2049).bits == ops::half(2048).bits);
  CHECK(ops::half(2051) == 2052);
  CHECK(ops::half(1e6F) == INFINITY);
}

} // namespace kweld::test
