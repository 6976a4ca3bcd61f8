// Each kernel keeps the freedom of its own build options, and gives none to its neighbours.
#include "test/e2e/harness.h"

#include <catch2/generators/catch_generators.hpp>

#include <cmath>

namespace kweld::test {
namespace {

constexpr const char *fast = "-cl-fast-relaxed-math";

/// (out, in): `out` gets the expression of `x`, which is the item's element of `in`.
kernel map_to(const std::string &expression, const std::string &options) {
  return kernel_of("kernel void k(global float *out, global const float *in) {"
                   "  float x = in[get_global_id(0)]; out[get_global_id(0)] = " +
                       expression + "; }",
                   "k", options);
}

struct Floating : Fusing {
  statistics chain(const kernel &first, const kernel &second) {
    return fuse_like_unfused(y, [&] {
      q.parallel_for(items, first, between, x);
      q.parallel_for(items, second, y, between);
    });
  }

  buffer<float> x = holding(table([](int i) { return 1.0F / static_cast<float>(i + 3); }));
  buffer<float> between = holding(Floats(items));
  buffer<float> y = holding(Floats(items));
};

} // namespace

TEST_CASE_METHOD(Floating, "nothing is rearranged across kernels with fast math", "[F10]") {
  const auto [first, second] =
      GENERATE(std::pair("x * x", "x - 0.01f"), std::pair("x + 1e6f", "x - 1e6f"),
               std::pair("as_float(as_int(x * 3.3f))", "x * 7.7f"));
  CHECK(chain(map_to(first, fast), map_to(second, fast)).kernels_launched == 1);
}

TEST_CASE_METHOD(Floating, "a strict kernel stays strict beside a fast one", "[F11]") {
  CHECK(chain(map_to("x * x", fast), map_to("(x + 1e6f) - 1e6f", "")).kernels_launched == 1);
  CHECK(content(y)[100] == 0);
  // Both programs call one built-in, of which the fast one assumes that it yields a number.
  CHECK(chain(map_to("-fabs(sqrt(x))", fast), map_to("isnan(sqrt(x)) ? 1 : 2", ""))
            .kernels_launched == 1);
  CHECK(content(y) == Floats(items, 1));
}

TEST_CASE_METHOD(Floating, "with fast math refused", "[.hidden]") {
  const kernel third = map_to("x / 3 + 1", fast);
  const statistics counts = chain(third, third);
  CHECK(counts.kernels_launched == 2);
  CHECK(refusal_names(counts) == Names{"relaxed_math"});
  const auto twice = [&] {
    q.parallel_for(items, third, x, x);
    q.parallel_for(items, third, x, x);
  };
  CHECK(fuse(twice, property::relaxed_math{}).kernels_launched == 1);
}

TEST_CASE("KWELD_RELAXED_MATH=0 leaves kernels with fast math unfused", "[F11]") {
  CHECK(run_hidden_case("with fast math refused", {"KWELD_RELAXED_MATH=0"}).out.find("passed") !=
        std::string::npos);
}

} // namespace kweld::test
