// A fused kernel needs no more of the driver than it can give.
#include "test/e2e/harness.h"

#include <catch2/generators/catch_generators.hpp>

namespace kweld::test {
namespace {

/// (out, a, count): out = a + count - 1, by way of a private array of 16 KiB.
kernel through_table(bool sees_groups) {
  return kernel_of(R"(
    kernel void k(global int *out, global const int *a, int count) {
      size_t i = get_global_id(0);
      int table[4096], most = 0;
      for (int j = 0; j < count; ++j) table[j] = a[i] + j;
      for (int j = 0; j < count; ++j) most = max(most, table[(j + START) % count]);
      out[i] = most;
    })",
                   "k", sees_groups ? "-DSTART=get_local_id(0)" : "-DSTART=i");
}

} // namespace

TEST_CASE_METHOD(Fusing, "large private arrays get small groups", "[F18]") {
  constexpr std::size_t many = 16400;
  a = holding(ramp(1, many));
  t = holding(repeated(0, many));
  out = holding(repeated(0, many));
  const statistics counts = fuse([&] {
    q.parallel_for(nd_range<1>{many, 16}, add(), t, a, a);
    q.parallel_for(nd_range<1>{many, 16}, through_table(false), out, t, 64);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK((content(out) == table([](int i) { return 2 * i + 63; }, many)));
}

TEST_CASE_METHOD(Fusing, "large private arrays do not join another kernel's large groups",
                 "[F18]") {
  if (!runs_on_pocl())
    SKIP("the groups' size matters on a CPU only");
  constexpr std::size_t many = 4096;
  a = holding(ramp(1, many));
  t = holding(repeated(0, many));
  out = holding(repeated(0, many));
  const statistics counts = fuse([&] {
    q.parallel_for(nd_range<1>{many, many}, reverse_groups(), t, a);
    q.parallel_for(nd_range<1>{many, 16}, through_table(false), out, t, 64);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(refusal_names(counts) == Names{"resource_limit"});
  CHECK((content(out) == table([](int i) { return 4095 - i + 63; }, many)));
}

TEST_CASE_METHOD(Fusing, "private arrays that fit one by one need not fit together", "[F18]") {
  const statistics counts = fuse([&] {
    for (int i = 0; i < 3; ++i)
      q.parallel_for(nd_range<1>{items, items}, through_table(true), b, b, 11);
  });
  CHECK(counts.kernels_launched == 3);
  CHECK(refusal_names(counts) == Names{"resource_limit"});
  CHECK(content(b) == table([](int i) { return 2 * i + 30; }));
}

TEST_CASE_METHOD(Fusing,
                 "loops and barriers that may be skipped do not swamp the driver's compiler",
                 "[F19]") {
  if (hides_pocl())
    SKIP("PoCL takes minutes over this unless kweld knows that it is the driver");
  const std::string body = GENERATE(
      "for (int h = get_local_size(0) / 2; h > 0; h /= 2) { if (l < h) s[l] += s[l + h]; WAIT; }",
      "if (n > 3) { int x = s[l ^ 1]; WAIT; s[l] += x; WAIT; }",
      "for (int j = 0; j < n; ++j) x = 3 * x + s[j];");
  CAPTURE(body);
  const kernel step = kernel_of(R"(
    #define WAIT barrier(CLK_LOCAL_MEM_FENCE)
    kernel void k(global uint *t, int n) {
      local uint s[32];
      uint i = get_global_id(0), l = get_local_id(0), x = 0;
      s[l] = t[i];
      WAIT;)" + body + "t[i] += s[0] + x; }");
  const statistics counts = fuse_like_unfused(b, [&] {
    for (int i = 0; i < 16; ++i)
      q.parallel_for(nd_range<1>{items, group_items}, step, b, 5);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.refusals.empty());
}

} // namespace kweld::test
