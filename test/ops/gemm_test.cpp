#include "test/ops/references.h"

#include <catch2/matchers/catch_matchers_string.hpp>

namespace kweld::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using ops::gemm_shape;

std::string choices_in(const std::string &name, std::vector<std::string> variables = {}) {
  variables.emplace_back("SYCL_RT_WARNING_LEVEL=1");
  std::string choices = run_case(name, variables).err;
  if (choices.find("built without") != std::string::npos)
    SKIP("kweld was built without oneDNN or CLBlast");
  return choices;
}

} // namespace

TEST_CASE("Our own kernels multiply every layout", "[gemm]") {
  Rig rig;
  for (const gemm_shape &shape :
       std::vector<gemm_shape>{{1, 37, 64, false, true},
                               {3, 5, 64, false, true, 2, 0, 512},
                               {37, 1, 64},
                               {2, 19, 77, false, false, 3},
                               {19, 1, 77, true},
                               {33, 40, 17, false, false, 2, std::nullopt, 0},
                               {9, 70, 35, true, true},
                               {12, 8, 0}})
    CHECK(Multiplication(shape).check(rig.q) == 1);
}

TEST_CASE("Products of halves are summed in float", "[gemm]") {
  Rig rig(lone_items);
  for (const gemm_shape &shape : std::vector<gemm_shape>{
           {1, 5, 2048, false, true}, {2, 16, 2048}, {17, 24, 2048, false, true}})
    CHECK(Multiplication(shape).check<ops::half>(rig.q) == 1);
}

TEST_CASE("large products", "[.]") {
  Rig rig;
  CHECK(Multiplication({40, 50, 60, false, true, 2, 0, 3001}).check(rig.q) == 0);
}

TEST_CASE("A CPU's products go to oneDNN, and else to CLBlast", "[gemm]") {
  if (!Rig().q.get_device().is_cpu())
    SKIP("the device is no CPU");
  CHECK_THAT(choices_in("large products"), ContainsSubstring("gemm 40x50x60 float: oneDNN"));
  CHECK_THAT(choices_in("large products", {"KWELD_GEMM=clblast"}),
             ContainsSubstring("CLBlast (not oneDNN: KWELD_GEMM passes it over)"));
}

TEST_CASE("products in unified memory", "[.]") {
  Rig rig;
  const Multiplication product({40, 40, 40, true});
  const std::vector<float> a(product.a.begin(), product.a.end());
  for (const usm::alloc kind : {usm::alloc::shared, usm::alloc::device}) {
    auto *left = kweld::malloc<float>(a.size() + 1, rig.q, kind);
    const auto c = poisoned(1600);
    rig.q.copy(a.data(), left + 1, a.size());
    ops::gemm(rig.q, c, left + 1, buffer_with(product.b), product.shape);
    CHECK(values_in(c) == product.expected());
    kweld::free(left, rig.q);
  }
}

TEST_CASE("kweld explain says which implementation ran, and why", "[gemm]") {
  if (!Rig().q.get_device().is_cpu())
    SKIP("the device is no CPU");
  const Finished explained = run_case("products in unified memory", {}, {"kweld", "explain", "--"});
  if (explained.out.find("built without") != std::string::npos)
    SKIP("kweld was built without oneDNN or CLBlast");
  CHECK_THAT(explained.out, ContainsSubstring("gemm 40x40x40 float: oneDNN"));
  CHECK_THAT(explained.out, ContainsSubstring("kweld's own kernel (not oneDNN: the host cannot "
                                              "reach an operand without a copy; not CLBlast: an "
                                              "operand is not an OpenCL buffer)"));
}

TEST_CASE("a library's product inside a fusion", "[.]") {
  Rig rig;
  constexpr std::size_t size = std::size_t{128} * 128;
  const Multiplication product({128, 128, 128});
  const auto a = buffer_with(product.a), b = buffer_with(product.b), out = poisoned(size);
  const auto promoted = [] { return buffer<float>(size, property::promote_private()); };
  const auto twice = promoted(), again = promoted(), sum = promoted(), c = poisoned(size);
  const auto minus_a = buffer_with([&] {
    Doubles negated = product.a;
    std::ranges::transform(negated, negated.begin(), std::negate());
    return negated;
  }());
  const statistics before = get_statistics();
  rig.fusion.start_fusion();
  rig.q.parallel_for(size, user_kernel("add"), twice, a, a);
  rig.q.parallel_for(size, user_kernel("add"), again, twice, minus_a);
  ops::gemm(rig.q, c, again, b, product.shape);
  CHECK(rig.fusion.is_in_fusion_mode());
  rig.q.parallel_for(size, user_kernel("add"), sum, c, twice);
  rig.q.parallel_for(size, user_kernel("add"), out, sum, minus_a);
  rig.fusion.complete_fusion();

  Doubles expected = product.expected();
  std::ranges::transform(expected, product.a, expected.begin(), std::plus());
  CHECK(values_in(out) == expected);
  CHECK((get_statistics() - before).kernels_launched == 2);
}

TEST_CASE("A library's product cuts a fusion in two, and loses no promoted value", "[gemm]") {
  if (!Rig().q.get_device().is_cpu())
    SKIP("the device is no CPU");
  CHECK_THAT(choices_in("a library's product inside a fusion"), ContainsSubstring(": oneDNN"));
}

TEST_CASE("Lengths from 1 to 512 need few compilations", "[gemm]") {
  Rig rig;
  const Multiplication longest({512, 24, 64, false, true});
  const Doubles product = longest.expected();
  const auto a = buffer_with(longest.a), b = buffer_with(longest.b);
  const auto c = poisoned(product.size()), out = poisoned(product.size());
  const statistics before = get_statistics();
  for (std::size_t length = 1; length <= 512; ++length) {
    CAPTURE(length);
    rig.fusion.start_fusion();
    ops::gemm(rig.q, c, a, b, {.m = length, .n = 24, .k = 64, .transpose_b = true});
    rig.q.parallel_for(length * 24, user_kernel("relu"), out, c);
    rig.fusion.complete_fusion();
    Doubles found = values_in(out), expected = product;
    found.resize(length * 24);
    expected.resize(length * 24);
    std::ranges::replace_if(expected, [](double value) { return value < 0; }, 0);
    REQUIRE((found == expected));
  }
  const statistics counts = get_statistics() - before;
  CHECK(counts.compilations <= 8);
  CHECK(counts.kernels_launched == 512);
  CHECK_FALSE(counts.refusals.contains("guard_failed"));
}

} // namespace kweld::test
