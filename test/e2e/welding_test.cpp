// Each kernel of a fusion sees what it would have seen alone.
#include "test/e2e/harness.h"

namespace kweld::test {
namespace {

const char *const scratch_users = R"(
  kernel void rotate_group(global int *out, global const int *a, local int *scratch) {
    scratch[get_local_id(0)] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[(get_local_id(0) + 1) % get_local_size(0)];
  }
  kernel void leave_early(global int *out, global const int *a) {
    local int scratch[32];
    scratch[get_local_id(0)] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) % 2) return;
    out[get_global_id(0)] = scratch[31 - get_local_id(0)];
  })";

const nd_range<1> small_groups{items, group_items};

} // namespace

TEST_CASE_METHOD(Fusing, "each kernel runs on its own items and sees its own sizes", "[F6]") {
  const kernel report = kernel_of(R"(
    kernel void k(global int *out) {
      size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
      out[x + 8 * y + 64 * z] += get_work_dim() + 4 * get_global_size(0) + 1000 * get_global_size(1)
          + 10000 * get_global_offset(0) + 100000 * get_global_offset(1)
          + 1000000 * get_global_size(2);
    })");
  out = holding(repeated(0, 3 * items));
  const auto third = [&](std::size_t which) {
    return buffer{out, id{which * items}, range{items}};
  };
  const statistics counts = fuse_like_unfused(out, [&] {
    q.parallel_for(range{120}, id{3}, report, third(0));
    q.parallel_for(range{20, 6}, id{2, 1}, report, third(1));
    q.parallel_for(range{3, 5, 7}, report, third(2));
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(std::ranges::count(content(out), 0) == 3 * items - 120 - 120 - 105);
}

TEST_CASE_METHOD(Fusing, "a chain with different sizes and offsets fuses", "[F6]") {
  const auto from = [&](int first) {
    out = holding(repeated(0));
    const statistics counts = fuse([&] {
      const buffer temporary = holding(repeated(-1));
      q.parallel_for(range{150}, id{50}, increase(), temporary, a);
      q.parallel_for(range{180}, id<1>(first), increase(), out, temporary);
    });
    const auto written = [](int i) { return i >= 50 && i < 200 ? i - 1 : -1; };
    CHECK(content(out) ==
          table([&](int i) { return i >= first && i < first + 180 ? written(i) : 0; }));
    return counts;
  };
  CHECK(from(50).kernels_launched == 1);
  CHECK(from(40).kernels_launched == 1);
}

TEST_CASE_METHOD(Fusing, "each kernel keeps its own bounds check", "[F6]") {
  const kernel bounded = kernel_of(R"(
    kernel void k(global int *out, global const int *a, int n) {
      int i = get_global_id(0);
      if (i >= n) return;
      out[i] = a[i] + 1;
    })");
  const statistics counts = fuse([&] {
    q.parallel_for(items, bounded, t, b, 100);
    q.parallel_for(items, bounded, out, t, 150);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == table([](int i) { return i < 100 ? 2 * i + 2 : (i < 150 ? 0 : -1); }));
}

TEST_CASE_METHOD(Fusing, "an early return skips no later barrier, and scratch is not mixed up",
                 "[F8]") {
  const kernel rotate = kernel_of(scratch_users, "rotate_group");
  const statistics counts = fuse_like_unfused(out, [&] {
    q.parallel_for(small_groups, kernel_of(scratch_users, "leave_early"), t, a);
    q.parallel_for(small_groups, rotate, b, t, local_accessor<int>(group_items));
    q.submit([&](handler &group) {
      const local_accessor<int> scratch{group_items, group};
      group.parallel_for(small_groups, rotate, out, b, scratch);
    });
  });
  CHECK(counts.kernels_launched == 1);
}

TEST_CASE_METHOD(Fusing, "kernels with different numbers of groups keep them whole", "[F8][F9]") {
  const auto with_items = [&](std::size_t of_map, std::size_t of_barrier) {
    return fuse_like_unfused(out, [&] {
      q.parallel_for(nd_range<1>{of_map, group_items}, add(), t, a, b);
      q.parallel_for(nd_range<1>{of_barrier, group_items}, kernel_of(scratch_users, "rotate_group"),
                     out, t, local_accessor<int>(group_items));
    });
  };
  CHECK(with_items(192, items).kernels_launched == 1);
  // PoCL miscompiles a barrier that some groups skip.
  const statistics fewer = with_items(items, 192);
  CHECK(fewer.kernels_launched == (runs_on_pocl() ? 2 : 1));
  CHECK(refusal_names(fewer) == (runs_on_pocl() ? Names{"driver_fault"} : Names{}));
}

TEST_CASE_METHOD(Fusing, "a required work-group size is kept", "[F9]") {
  const kernel required = kernel_of(R"(
    __attribute__((reqd_work_group_size(16, 1, 1)))
    kernel void k(global int *out, global const int *t) {
      out[get_global_id(0)] = t[get_global_id(0)] + 1000 * get_group_id(0);
    })");
  const statistics counts = fuse([&] {
    q.parallel_for(items, add(), t, a, b);
    q.parallel_for(items, required, out, t);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == table([](int i) { return 3 * i + 1000 * (i / 16); }));
}

TEST_CASE_METHOD(Fusing, "kernels with barriers and different groups stay apart", "[F9]") {
  const kernel rotate = kernel_of(scratch_users, "rotate_group");
  const statistics counts = fuse_like_unfused(out, [&] {
    q.parallel_for(small_groups, rotate, t, a, local_accessor<int>(32));
    q.parallel_for(nd_range<1>{items, 64}, rotate, out, t, local_accessor<int>(64));
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(refusal_names(counts) == Names{"incompatible_ranges"});
}

TEST_CASE_METHOD(Fusing, "sub-groups stay whole", "[F9]") {
  if (!q.get_device().has_extension("cl_khr_subgroups"))
    SKIP("the device has no sub-groups");
  const kernel sum = kernel_of(R"(
    kernel void k(global int *out, global const int *t) {
      out[get_global_id(0)] = sub_group_reduce_add(t[get_global_id(0)]) + get_sub_group_local_id();
    })",
                               "k", "-cl-std=CL3.0");
  const statistics counts = fuse_like_unfused(out, [&] {
    q.parallel_for(small_groups, add(), t, a, b);
    q.parallel_for(small_groups, sum, out, t);
  });
  CHECK(counts.kernels_launched == 1);
}

TEST_CASE_METHOD(Fusing, "arithmetic keeps its bits", "[F10]") {
  const std::string source = R"(
    #define I get_global_id(0)
    kernel void product(global float *t, global const float *x) { t[I] = x[I] * x[I]; }
    kernel void sum(global float *out, global const float *t) { out[I] = t[I] + -1.0f; }
    kernel void both(global float *out, global const float *x) { out[I] = x[I] * x[I] + -1.0f; }
    kernel void to_half(global half *t, global const float *x) { vstore_half(x[I], I, t); }
    kernel void from_half(global float *out, global const half *t) { out[I] = vload_half(I, t); }
    kernel void to_char(global char *t, global const float *x) { t[I] = (int)(x[I] * 5000); }
    kernel void from_char(global float *out, global const char *t) { out[I] = t[I]; })";
  const buffer x = holding(table([](int i) { return 1.0F + 0.00037F * static_cast<float>(i); }));
  const buffer result = holding(Floats(items));
  for (const auto &[first, second] : {std::pair{"product", "sum"},
                                      {"both", "both"},
                                      {"to_half", "from_half"},
                                      {"to_char", "from_char"}}) {
    INFO(first);
    const statistics counts = fuse_like_unfused(result, [&] {
      const buffer<char> temporary{items * sizeof(float)};
      q.parallel_for(items, kernel_of(source, first), temporary, x);
      q.parallel_for(items, kernel_of(source, second), result, temporary);
    });
    CHECK(counts.kernels_launched == 1);
    CHECK(counts.buffers_internalized == 1);
  }
}

TEST_CASE_METHOD(Fusing, "programs keep their own options and functions", "[F11]") {
  const std::string source = R"(
    constant int factors[2] = {FACTOR, FACTOR};
    __attribute__((noinline)) int helper(int x) { return x * factors[x & 1]; }
    kernel void k(global int *out, global const int *a) {
      out[get_global_id(0)] = helper(a[get_global_id(0)]);
    })";
  const statistics counts = fuse([&] {
    q.parallel_for(items, kernel_of(source, "k", "-DFACTOR=3"), t, a);
    q.parallel_for(items, kernel_of(source, "k", "-DFACTOR=5"), out, t);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == ramp(15));
}

TEST_CASE_METHOD(Fusing, "options that choose a grid-stride loop may change between fusions") {
  const kernel apply = kernel_of(R"(
    kernel void k(global int *out, global const int *in, int n, uint options) {
      if (options & 2)
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = in[i] * 3;
      else
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = in[i] + 1;
    })");
  const int length = items;
  for (const unsigned options : {0U, 2U, 1U, 3U}) {
    CAPTURE(options);
    const statistics counts = fuse([&] {
      q.parallel_for(16, apply, t, a, length, options);
      q.parallel_for(64, apply, out, t, length, 2U);
    });
    CHECK(counts.kernels_launched == 1);
    CHECK(counts.compilations == (options % 2 == 0 ? 1 : 0));
    CHECK(content(out) == table([&](int i) { return 3 * (options < 2 ? i + 1 : 3 * i); }));
  }
}

// On a GPU, each thread then takes several items.
TEST_CASE_METHOD(Fusing, "large independent launches update each element once") {
  std::vector<buffer<int>> totals;
  std::vector<buffer<int>> steps;
  for (const std::size_t size : {700'001, 3, 524'288, 1'025, 90'000}) {
    totals.push_back(holding(ramp(1, size)));
    steps.push_back(holding(ramp(2, size)));
  }
  const statistics counts = fuse([&] {
    for (std::size_t i = 0; i < totals.size(); ++i)
      q.parallel_for(totals[i].size(), increase(), totals[i], steps[i]);
  });
  CHECK(counts.kernels_launched == 1);
  for (const buffer<int> &total : totals)
    CHECK((content(total) == ramp(3, total.size())));
}

TEST_CASE_METHOD(Fusing, "hundreds of launches are split", "[F15]") {
  const statistics counts = fuse([&] {
    for (int i = 0; i < 600; ++i)
      q.parallel_for(items, increase(), b, a);
  });
  CHECK(counts.kernels_launched >= 3);
  CHECK(counts.kernels_launched <= 30);
  CHECK(counts.refusals.at("resource_limit") <= counts.kernels_launched);
  CHECK(content(b) == ramp(602));
}

TEST_CASE_METHOD(Fusing, "more arguments than one kernel takes are split", "[F15]") {
  const kernel sum = kernel_of(R"(
    kernel void k(global int *out, global const int *a, global const int *b, global const int *c,
                  global const int *d, global const int *e, global const int *f) {
      size_t i = get_global_id(0);
      out[i] += a[i] + b[i] + c[i] + d[i] + e[i] + f[i];
    })");
  const auto one = [] { return holding(repeated(1)); };
  const int launches = q.get_device().is_cpu() ? 24 : 100;
  const statistics counts = fuse([&] {
    for (int i = 0; i < launches; ++i)
      q.parallel_for(items, sum, out, one(), one(), one(), one(), one(), one());
  });
  CHECK(counts.kernels_launched >= 2);
  CHECK(counts.kernels_launched <= launches / 4U);
  CHECK(refusal_names(counts) == Names{"resource_limit"});
  CHECK(content(out) == repeated(6 * launches - 1));
}

TEST_CASE_METHOD(Fusing, "more local memory than the device has is never asked for", "[F15]") {
  const local_accessor<char> most{q.get_device().get_info<info::device::local_mem_size>() / 64 *
                                  40};
  const kernel rotate = kernel_of(scratch_users, "rotate_group");
  const statistics counts = fuse_like_unfused(out, [&] {
    q.parallel_for(small_groups, rotate, t, a, most);
    q.parallel_for(small_groups, rotate, out, t, most);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(refusal_names(counts) == Names{"resource_limit"});
}

TEST_CASE_METHOD(Fusing, "the largest work-groups run, fused or not", "[F16]") {
  const kernel mirror = reverse_groups();
  std::size_t group = q.get_device().get_info<info::device::max_work_group_size>();
  const buffer values = holding(ramp(1, 2 * group));
  const buffer result = holding(repeated(0, 2 * group));
  const auto submit = [&] {
    const buffer<int> between{values.size()};
    q.parallel_for(nd_range<1>{values.size(), group}, mirror, between, values);
    q.parallel_for(nd_range<1>{values.size(), group}, mirror, result, between);
  };
  // A kernel's own limit may be lower than the device's.
  for (;; group /= 2) {
    try {
      submit();
      break;
    } catch (const exception &) {
      REQUIRE(group > 1);
    }
  }
  q.submit([&](handler &fill) { fill.fill(accessor{result, fill}, 0); });
  const statistics counts = fuse(submit);
  CHECK(counts.kernels_launched == (counts.refusals.contains("work_group_limit") ? 2 : 1));
  CHECK(content(result) == content(values));
}

} // namespace kweld::test
