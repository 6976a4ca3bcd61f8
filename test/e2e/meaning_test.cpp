// A kernel means to kweld what it means to the driver, and still does in the code that kweld
// writes.
#include "test/e2e/harness.h"

#include <catch2/generators/catch_generators.hpp>

#include <cmath>

namespace kweld::test {
namespace {

/// Halves the inputs, and then has each formula of `x` stored in a row of its own. All rows must
/// get the unfused bits, from one launch.
void check_formulas(Fusing &rig, const std::string &preamble, const Names &formulas,
                    const std::string &options = "") {
  std::string source = preamble + R"(
    kernel void halve(global float *t, global const float *in) {
      t[get_global_id(0)] = in[get_global_id(0)] * 0.5f;
    }
    kernel void k(global float *out, global const float *t, int n) {
      out += get_global_id(0), t += get_global_id(0);)";
  for (const std::string &formula : formulas)
    source += "{ float x = *t, r = 0; " + formula + "; *out = r; out += get_global_size(0); }\n";
  source += "}";
  const buffer in = holding(table([](int i) {
    return i < 32 ? static_cast<float>(i - 16) : 3 * std::sin(static_cast<float>(i));
  }));
  const auto rows_from = [&](const std::function<void(const std::function<void()> &)> &run) {
    const buffer halves = holding(Floats(items));
    const buffer rows = holding(Floats(formulas.size() * items));
    run([&] {
      const nd_range<1> groups{items, group_items};
      rig.q.parallel_for(groups, kernel_of(source, "halve", options), halves, in);
      rig.q.parallel_for(groups, kernel_of(source, "k", options), rows, halves, 5);
    });
    return content(rows.reinterpret<int>());
  };
  const Ints unfused = rows_from([](auto &submit) { submit(); });
  const Ints fused =
      rows_from([&](auto &submit) { CHECK(rig.fuse(submit).kernels_launched == 1); });
  for (std::size_t row = 0; row < formulas.size(); ++row) {
    INFO(formulas[row]);
    const auto of = [&](const Ints &all) { return std::span(all).subspan(row * items, items); };
    CHECK(std::ranges::equal(of(fused), of(unfused)));
  }
}

} // namespace

TEST_CASE_METHOD(Fusing, "truth values keep their sign as numbers", "[F17]") {
  check_formulas(*this, "",
                 {"r = x < 0 ? -1 : 0", "r = -(x < 1)", "r = x > 0", "r = (x > 0) - (x < 0)",
                  "r = (double)(x < 2 ? -1L : 0L)", "r = (char)(x < 0 ? 255 : 0)",
                  "r = convert_float2((float2)(x, -x) < 0.5f).y", "r = (x < 0) + (x < 1) == 1",
                  "r = -(x < 0) < -(x > -1)", "r = (int)(x * 9) << 31 >> 31",
                  "r = (int)(x * 9) << 29 >> 29", "r = any((float4)(x, x + 1, 1, 2) < 0)"});
}

TEST_CASE_METHOD(Fusing, "a product of constants is rounded where the driver rounds it", "[F10]") {
  if (!runs_on_pocl())
    SKIP("arithmetic_test compares other drivers");
  Names formulas;
  for (const char *factor : {"sqrt(2.0f)",
                             "rsqrt(3.0f)",
                             "fabs(-1.7f)",
                             "floor(7.7f)",
                             "rint(6.7f)",
                             "exp(1.3f)",
                             "log(3.0f)",
                             "sin(1.0f)",
                             "pow(1.1f, 2.0f)",
                             "fmax(1.1f, 1.7f)",
                             "min(1.1f, 1.7f)",
                             "clamp(1.7f, 0.0f, 2.0f)",
                             "mad(1.1f, 1.2f, 1.3f)",
                             "fma(1.1f, 1.2f, 1.3f)",
                             "radians(77.0f)",
                             "native_recip(0.7f)",
                             "native_sqrt(5.0f)",
                             "convert_float(7)",
                             "as_float(0x3fd9999a)",
                             "copysign(1.7f, -1.0f)",
                             "mix(1.1f, 1.9f, 0.3f)",
                             "length((float2)(1, 2))",
                             "dot((float2)(1.1f, 2), (float2)(0.3f, 1))",
                             "(float)max(7, 3)",
                             "weights[1]",
                             "(float)(get_local_size(0) - 1)",
                             "sqrt((float)get_local_size(0))",
                             "(float)get_work_dim()",
                             "(float)(get_num_groups(0) - 1)",
                             "(float)n",
                             "(n > 3 ? 1.7f : 1.9f)",
                             "(x > 0 ? 1.7f : 1.9f)"})
    formulas.push_back("r = " + std::string(factor) + " * 0.3f + x");
  formulas.insert(formulas.end(),
                  {"r = x - 0.3f * sqrt(2.0f)", "r = sqrt(2.0f) * sqrt(3.0f) - x",
                   "int m = 6; r = (m + 1) * 0.3f + x",
                   "const float w[2] = {1.1f, 1.7f}; r = w[1] * 0.3f + x",
                   "float s = sqrt(2.0f) * 0.3f + 0.7f; r = s * 0.3f + x",
                   "r = (sqrt((float2)(2, 3)) * 0.3f + x).y",
                   "float s = 1.7f; if (n > 3) s = 1.7f; r = s * 0.3f + x",
                   "float s = 1.1f; if (sqrt(2.0f) > 1) s = 1.7f; r = s * 0.3f + x",
                   "r = x; for (int i = 0; i < 4; ++i) r += weights[i] * 0.3f",
                   "r = x; for (int i = 0; i < 8; ++i) r += i * 0.3f",
                   "r = x; for (int i = 7; i < 8; ++i) r += i * 0.3f",
                   "r = x; for (int i = 0; i < n; ++i) r += i * 0.3f",
                   "r = x; _Pragma(\"unroll\") for (int i = 0; i < 4; ++i) r += weights[i] * 0.3f",
                   "r = x; _Pragma(\"unroll\") for (int i = 0; i < n; ++i) r += i * 0.3f"});
  check_formulas(*this, "constant float weights[4] = {1.1f, 1.7f, 1.9f, 2.3f};", formulas);
}

TEST_CASE_METHOD(Fusing, "functions that round give the driver's values", "[F17]") {
  // Pairs like these become short vectors, which is where LLVM 19 fails for AVX-512.
  Names formulas{
      "float2 w; r = fract((float2)(x, x * 3), &w).y + w.x",
      "float y = x * 3; r = (x < 1 ? copysign(y, x) : x) * (y < 1 ? copysign(x, y) : y)"};
  for (const std::string name : {"floor", "ceil", "rint", "round", "trunc", "convert_int_rtn",
                                 "convert_int_rtp", "convert_uchar_sat_rte"})
    formulas.insert(formulas.end(), {"r = " + name + "(x)",
                                     "r = " + name + "(n * 1.3f) * x + " + name + "(n * -2.7f)"});
  check_formulas(*this, "", formulas);
}

TEST_CASE_METHOD(Fusing, "source sees the macros that the driver makes of built-ins", "[F20]") {
  check_formulas(*this, R"(
    #ifndef sign
    #define sign(x) ((x) < 0 ? -1.0f : 1.0f)
    #endif
    #if !defined(max) && !defined convert_int_sat
    #define max(a, b) 1
    #endif
    #if defined(barrier) || defined(get_global_id) || defined(atomic_add_float)
    #define FIRST 1
    #elif defined(vload_half4) && defined(atomic_add) && defined(inline)
    #define FIRST 2
    #else
    #define FIRST 3
    #endif
    #pragma push_macro("step")
    #undef step
    #ifdef step
    #error
    #endif
    #pragma pop_macro("step")
    #ifdef step
    #define SECOND 1
    #else
    #define SECOND 2
    #endif
    #undef min
    #define min(a, b) ((a) - (b))
    #define mix(a, b, c) ((a) + (b))
    #ifndef INTTYPE
    #define INTTYPE char
    #endif
  )",
                 {"r = sign(floor(x))", "r = max(x, 0.0f)", "r = FIRST", "r = SECOND",
                  "r = min(x, 2)", "r = mix(x, 1, 2)", "r = sizeof(INTTYPE)", "r = ceil(x)"},
                 runs_on_pocl() ? "-Dceil=floor" : "");
}

TEST_CASE_METHOD(Fusing, "a program's own function may bear a built-in's name", "[F20]") {
  if (!runs_on_pocl())
    SKIP("not every driver takes this");
  check_formulas(*this, R"(
    #undef sign
    float sign(float x) { return x + 2; }
    __attribute__((overloadable)) int own(int x) { return 7; })",
                 {"r = sign(x)", "r = sign(n)", "r = own(n)"});
}

TEST_CASE_METHOD(Fusing, "an overload of a built-in does not hide it", "[F20]") {
  if (!runs_on_pocl())
    SKIP("not every driver takes this");
  const kernel magnitude = kernel_of(R"(
    __attribute__((overloadable)) int fabs(int x) { return 7; }
    kernel void k(global int *out, global const int *t) {
      out[get_global_id(0)] = fabs(-1.0f * t[get_global_id(0)]) + fabs(0);
    })");
  const statistics counts = fuse([&] {
    q.parallel_for(items, add_value(), t, a, 0);
    q.parallel_for(items, magnitude, out, t);
  });
  CHECK(refusal_names(counts) == Names{"unreadable_program"});
  CHECK(content(out) == table([](int i) { return i + 7; }));
}

TEST_CASE_METHOD(Fusing, "an address that a kernel stores is that of the program's own variable",
                 "[F20]") {
  if (!runs_on_pocl())
    SKIP("the device may lack program-scope variables");
  const std::string source = R"(
    #define I get_global_id(0)
    global int kept[256];
    kernel void keep(global const int *a) { kept[I] = 3 * a[I]; }
    kernel void point(global ulong *links, global const int *t) { links[I] = (ulong)(kept + t[I]); }
    kernel void follow(global int *out, global const ulong *links) {
      out[I] = *(global int *)links[I];
    })";
  const auto named = [&](const char *name) { return kernel_of(source, name, "-cl-std=CL3.0"); };
  const buffer<std::uint64_t> links{items};
  q.parallel_for(items, named("keep"), a);
  const statistics counts = fuse([&] {
    q.parallel_for(items, add_value(), t, a, 0);
    q.parallel_for(items, named("point"), links, t);
  });
  q.parallel_for(items, named("follow"), out, links);
  CHECK(refusal_names(counts) == Names{"program_variable"});
  CHECK(content(out) == ramp(3));
}

TEST_CASE_METHOD(Fusing, "a value that outlasts a barrier is not loaded again", "[F8]") {
  if (hides_pocl())
    SKIP("kweld avoids this fault only where it knows that the driver is PoCL");
  const std::string source = R"(
    #define WAIT barrier(CLK_LOCAL_MEM_FENCE)
    #define IDS int i = get_global_id(0), l = get_local_id(1) * get_local_size(0) + get_local_id(0)
    kernel void reuses_scratch(global int *t, global int *b, int n) {
      local int s[32];
      IDS, size = get_local_size(0) * get_local_size(1);
      s[l] = b[i];
      WAIT;
      int x = s[size - 1 - l];
      WAIT;
      if (l == 0) s[0] = 1000;
      WAIT;
      t[i] = x + s[0];
    }
    kernel void mirrors(global int *t, global int *b, int n) {
      local int s[32];
      IDS;
      s[l] = b[i];
      WAIT;
      t[i] = s[31 - l];
    }
    kernel void clears_input(global int *t, global int *b, int n) {
      IDS;
      t[i] = b[i] + l;
      b[i] = 0;
      WAIT;
    }
    kernel void clears_then_loops(global int *t, global int *b, int n) {
      IDS, sum = 0;
      t[i] = b[i] + l;
      b[i] = 0;
      for (int j = 0; j < n; ++j) sum = 3 * sum + j;
      b[i] += sum;
    })";
  const char *name = GENERATE("reuses_scratch", "mirrors", "clears_input", "clears_then_loops");
  CAPTURE(name);
  const auto results = [&](bool fused) {
    const buffer first = holding(ramp(2));
    const buffer second = holding(ramp(5));
    const buffer other = holding(ramp(0));
    const auto submit = [&] {
      q.parallel_for(nd_range<1>{items, group_items}, kernel_of(source, name), t, first, 3);
      q.parallel_for(nd_range<1>{items, group_items}, kernel_of(source, name), other, second, 3);
      q.parallel_for(items, multiply(), out, t, other);
    };
    if (fused)
      CHECK(fuse(submit).kernels_launched == 1);
    else
      submit();
    return content(out);
  };
  const Ints unfused = results(false);
  CHECK(results(true) == unfused);
}

// PoCL gets this wrong unfused too, so the host computes the values.
TEST_CASE_METHOD(Fusing, "a lane that outlasts a barrier is not loaded again", "[F8]") {
  if (hides_pocl())
    SKIP("kweld avoids this fault only where it knows that the driver is PoCL");
  const kernel mirror = kernel_of(R"(
    kernel void k(global float2 *t, int n) {
      local float s[32];
      int l = get_local_id(0), i = get_global_id(0);
      float2 r;
      if (i < n) r = t[i];
      r = fma(r, 2.0f, r.yx);
      if (i < n) s[l] = r.x;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i < n) r.x = s[31 - l];
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i < n) s[l] = r.y;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i < n) r.y = s[31 - l];
      barrier(CLK_LOCAL_MEM_FENCE);
      r = fma(r, 2.0f, r.yx);
      if (i < n) t[i] = r;
    })");
  const auto pairs = table([](int i) { return static_cast<float>(i); }, 2 * items);
  const buffer first = holding(pairs);
  const buffer second = holding(pairs);
  const statistics counts = fuse([&] {
    for (const auto &data : {first, second})
      q.parallel_for(nd_range<1>{items, group_items}, mirror, data, int{items});
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(first) ==
        table([](int i) { return static_cast<float>(5 * (i ^ 62) + 4 * (i ^ 63)); }, 2 * items));
}

} // namespace kweld::test
