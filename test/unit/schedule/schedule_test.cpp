#include "runtime/execute/schedule.h"

#include <catch2/catch_test_macros.hpp>

namespace kweld {
namespace {

constexpr Schedule ones{1, 1, 1, 1, 1, 1, 1, 1};

/// As the first release wrote it. Every later one must read this.
constexpr std::string_view version_1 = R"(kweld-schedule 1
device Some GPU
map_threads 128
reduce_threads 512
reduce_unroll 64
norm_threads 1024
transpose_width 32
transpose_height 8
transpose_unroll 256
product_threads 16
)";

} // namespace

TEST_CASE("The first stored format still opens, and is what is written") {
  constexpr Schedule stored{128, 512, 64, 1024, 32, 8, 256, 16};
  CHECK(parse_schedule(version_1, ones).value() == stored);
  CHECK(to_text(stored, {.name = "Some GPU"}) == version_1);
}

TEST_CASE("A stored schedule may lack rows, and have rows of a later release") {
  Schedule expected = ones;
  expected.norm_threads = 8;
  CHECK(parse_schedule("kweld-schedule 1\nnew_row x\nnorm_threads 8", ones).value() == expected);
}

TEST_CASE("A stored schedule survives an editor") {
  Schedule expected = ones;
  expected.norm_threads = 8;
  const auto *edited = "\xEF\xBB\xBF"
                       "kweld-schedule 1 \r\n\r\n# mine\r\n norm_threads\t8 \r\n";
  CHECK(parse_schedule(edited, ones).value() == expected);
  CHECK_FALSE(parse_schedule("kweld-schedule 1 2\n", ones));
  CHECK_FALSE(parse_schedule("kweld-schedule 1\nnorm_threads 8 16", ones));
}

TEST_CASE("Another version, and sizes that no kernel takes, are refused") {
  CHECK_FALSE(parse_schedule("kweld-schedule 2\n", ones));
  CHECK_FALSE(parse_schedule("", ones));
  for (const std::string value : {"0", "3", "2048", "-4", "8x", "", "99999999999"})
    CHECK_FALSE(parse_schedule("kweld-schedule 1\nnorm_threads " + value, ones));
}

TEST_CASE("A schedule in use is what its device gets, and no other") {
  use_schedule({.name = "one"}, ones);
  CHECK(schedule_for({.name = "one"}) == ones);
  CHECK(schedule_for({.name = "another"}) == profile_of({}).schedule);
}

TEST_CASE("Each kind of device has its own schedule") {
  const auto norm_threads = [](DeviceKind kind, CodeFormat format) {
    return profile_of({.kind = kind, .format = format}).schedule.norm_threads;
  };
  CHECK(norm_threads(DeviceKind::gpu, CodeFormat::ptx) == 512);
  CHECK(norm_threads(DeviceKind::gpu, CodeFormat::spirv) == 256);
  CHECK(norm_threads(DeviceKind::cpu, CodeFormat::spirv) == 1);
  CHECK(norm_threads(DeviceKind::other, CodeFormat::none) == 64);
}

} // namespace kweld
