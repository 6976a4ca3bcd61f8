// What the proof sees through, and how a batch is cut where it sees a dependence.
#include "test/e2e/harness.h"

namespace kweld::test {
namespace {

const char *const indexing_styles = R"(
  kernel void guarded(global int *t, global const int *a, int n) {
    int i = get_global_id(0);
    if (i < n) t[i] += a[i];
  }
  kernel void grid_stride(global int *t, global const int *a, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) t[i] += a[i];
  }
  kernel void item_loop(global int *t, global const int *a, int each) {
    for (int j = 0; j < each; ++j) t[get_global_id(0) * each + j] += a[get_global_id(0) * each + j];
  }
  kernel void strided(global int *t, global const int *a, int stride, int offset) {
    int i = get_global_id(0) * stride + offset;
    t[i] += a[i];
  }
  kernel void from_group_ids(global int *t, global const int *a) {
    size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    t[i] += a[i];
  }
  kernel void volume(global int *t, global const int *a, int width, int height) {
    int i = (get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0);
    t[i] += a[i];
  })";

struct Indexing : Fusing {
  /// t += a, then out += t, both by one kernel. `covered` says which elements that reaches.
  template <class... Scalars>
  void check_fuses(const char *name, const detail::work_items &shape, bool (*covered)(int),
                   Scalars... scalars) {
    const kernel step = kernel_of(indexing_styles, name);
    const statistics counts = fuse([&] {
      q.parallel_for(shape, step, t, a, scalars...);
      q.parallel_for(shape, step, out, t, scalars...);
    });
    CHECK(counts.kernels_launched == 1);
    CHECK(refusal_names(counts).empty());
    CHECK(content(out) == table([&](int i) { return covered(i) ? i - 2 : -1; }));
  }
};

bool everywhere(int /*i*/) { return true; }
bool below_200(int i) { return i < 200; }

} // namespace

TEST_CASE_METHOD(Indexing, "the usual ways to index are proven", "[proof]") {
  SECTION("a bounds check") { check_fuses("guarded", items, below_200, 200); }
  SECTION("a grid-stride loop") { check_fuses("grid_stride", 48, below_200, 200); }
  SECTION("a loop for each item") { check_fuses("item_loop", 40, below_200, 5); }
  SECTION("a stride and an offset") {
    check_fuses("strided", 64, [](int i) { return i % 4 == 1; }, 4, 1);
  }
  SECTION("group and local ids") {
    check_fuses("from_group_ids", nd_range<1>{items, group_items}, everywhere);
  }
  SECTION("two dimensions") { check_fuses("volume", range{10, 20}, below_200, 20, 10); }
  SECTION("three dimensions") { check_fuses("volume", range{4, 8, 8}, everywhere, 8, 8); }
  SECTION("two dimensions with offsets") {
    const auto in_box = [](int i) { return i / 16 >= 4 && i / 16 < 12 && i % 16 >= 8; };
    check_fuses("volume", nd_range<2>{{8, 8}, {2, 4}, {4, 8}}, in_box, 16, 16);
  }
}

TEST_CASE_METHOD(Fusing, "pointers in a struct passed by value are followed", "[proof][usm]") {
  const kernel step = kernel_of(R"(
    typedef struct { global int *target; global const int *source; int factor; } Job;
    kernel void k(Job job) {
      job.target[get_global_id(0)] += job.factor * job.source[get_global_id(0)];
    })",
                                "k", "-cl-std=CL3.0");
  struct Job {
    int *target;
    const int *source;
    int factor;
  };
  DeviceArray x(q, ramp());
  DeviceArray y(q, repeated(0, items + 1));
  DeviceArray z(q, repeated(0));
  const auto chain = [&](std::size_t shift) {
    return fuse([&] {
      q.parallel_for(items, step, Job{y.data, x.data, 2});
      q.parallel_for(items, step, Job{z.data, y.data + shift, 3});
    });
  };
  CHECK(chain(0).kernels_launched == 1);
  CHECK(z.content() == ramp(6));
  if (q.get_device().has_extension("cl_nv_compiler_options"))
    SKIP("NVIDIA's own compiler rejects pointers in a struct, so this kernel cannot run unfused");
  CHECK(refusal_names(chain(1)) == Names{"cross_item_dependence"});
  CHECK(z.content() == table([](int i) { return 6 * i + (i < 255 ? 12 * (i + 1) : 0); }));
}

TEST_CASE_METHOD(Fusing, "generic pointers are followed", "[proof]") {
  if (!q.get_device().has_extension("__opencl_c_generic_address_space"))
    SKIP("the device has no generic address space");
  const kernel step = kernel_of(R"(
    __attribute__((noinline)) static void accumulate(int *sum, const int *term) { *sum += *term; }
    kernel void k(global int *t, global const int *a) {
      accumulate(t + get_global_id(0), a + get_global_id(0));
    })",
                                "k", "-cl-std=CL3.0");
  const statistics counts = fuse([&] {
    q.parallel_for(items, step, t, a);
    q.parallel_for(items, step, out, t);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == table([](int i) { return i - 2; }));
}

TEST_CASE_METHOD(Fusing, "a failed guard takes another plan", "[proof]") {
  const kernel step = kernel_of(indexing_styles, "strided");
  const auto shifted = [&](int offset) {
    t = holding(repeated(0));
    out = holding(repeated(0));
    const statistics counts = fuse([&] {
      q.parallel_for(100, step, t, b, 1, 7);
      q.parallel_for(100, step, out, t, 1, offset);
    });
    CHECK(content(out) == table([&](int i) { return i >= offset && i < 107 ? 2 * i : 0; }));
    return counts;
  };
  CHECK(shifted(7).kernels_launched == 1);
  const statistics apart = shifted(8);
  CHECK(apart.kernels_launched == 2);
  CHECK(refusal_names(apart) == Names{"cross_item_dependence"});
  const statistics again = shifted(7);
  CHECK(again.kernels_launched == 1);
  CHECK(again.compilations == 0);
}

TEST_CASE_METHOD(Fusing, "one dependence in the middle leaves both halves fused", "[proof]") {
  const statistics counts = fuse([&] {
    q.parallel_for(items, increase(), b, a);
    q.parallel_for(items, increase(), t, b);
    q.parallel_for(items, reverse(), out, t);
    q.parallel_for(items, increase(), out, a);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(refusal_names(counts) == Names{"cross_item_dependence"});
  CHECK(content(out) == table([](int i) { return 3 * (255 - i) - 1 + i; }));
}

TEST_CASE_METHOD(Fusing, "independent launches are reordered into fewer groups", "[proof]") {
  const buffer other = holding(repeated(0));
  const statistics counts = fuse([&] {
    q.parallel_for(items, increase(), t, a);
    q.parallel_for(items, reverse(), out, t);
    q.parallel_for(items, increase(), b, a);
    q.parallel_for(items, reverse(), other, b);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(content(out) == table([](int i) { return 254 - i; }));
  CHECK(content(other) == table([](int i) { return 3 * (255 - i); }));
}

TEST_CASE_METHOD(Fusing, "fills and copies fuse like kernels", "[proof]") {
  const statistics counts = fuse([&] {
    const buffer<int> filled{items};
    const buffer<int> copied{items};
    q.submit([&](handler &group) { group.fill(accessor{filled, group}, 5); });
    q.parallel_for(items, increase(), filled, a);
    q.submit([&](handler &group) { group.copy(accessor{filled}, accessor{copied}); });
    q.parallel_for(items, multiply(), out, copied, b);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.buffers_internalized == 2);
  CHECK(content(out) == table([](int i) { return (5 + i) * 2 * i; }));
}

TEST_CASE_METHOD(Fusing, "a prime number of items fuses and stays in bounds", "[proof]") {
  const statistics counts = fuse([&] {
    q.parallel_for(251, add(), t, a, b);
    q.parallel_for(251, multiply(), out, t, a);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == table([](int i) { return i < 251 ? 3 * i * i : -1; }));
}

TEST_CASE_METHOD(Fusing, "math built-ins give the driver's own bits", "[proof]") {
  const kernel math = kernel_of(R"(
    kernel void k(global float *out, global const float *x) {
      size_t i = get_global_id(0);
      out[i] = sin(x[i]) + exp(-fabs(x[i])) * fmax(floor(x[i]), 0.5f);
    })");
  const buffer x = holding(table([](int i) { return 0.37F * static_cast<float>(i - 100); }));
  const buffer y = holding(Floats(items));
  const buffer z = holding(Floats(items));
  const statistics counts = fuse_like_unfused(z, [&] {
    q.parallel_for(items, math, y, x);
    q.parallel_for(items, math, z, y);
  });
  CHECK(counts.kernels_launched == 1);
}

TEST_CASE_METHOD(Fusing, "work-group functions fuse", "[proof]") {
  if (!q.get_device().has_extension("__opencl_c_work_group_collective_functions"))
    SKIP("the device has no work-group functions");
  const kernel collective = kernel_of(R"(
    kernel void k(global int *out, global const int *t) {
      int mine = t[get_global_id(0)];
      out[get_global_id(0)] = work_group_scan_exclusive_add(mine) + work_group_broadcast(mine, 3) +
                              work_group_all(mine > 0);
    })",
                                      "k", "-cl-std=CL3.0");
  const statistics counts = fuse_like_unfused(out, [&] {
    q.parallel_for(nd_range<1>{items, group_items}, add(), t, a, b);
    q.parallel_for(nd_range<1>{items, group_items}, collective, out, t);
  });
  CHECK(counts.kernels_launched == 1);
}

TEST_CASE_METHOD(Fusing, "SPIR-V kernels fuse with source kernels, and keep their constants",
                 "[proof][spirv]") {
  const auto module = spirv_of(R"(
    int __attribute__((overloadable)) __spirv_SpecConstant(int id, int otherwise);
    kernel void scale(global int *out, global const int *t) {
      out[get_global_id(0)] = t[get_global_id(0)] * __spirv_SpecConstant(4, 2);
    })");
  const auto check_scales = [&](const std::vector<specialization_constant> &constants, int factor) {
    const kernel scale = program::from_spirv(device(), module, constants).get_kernel("scale");
    const statistics counts = fuse_like_unfused(out, [&] {
      q.parallel_for(items, add(), t, a, b);
      q.parallel_for(items, scale, out, t);
    });
    CHECK(counts.kernels_launched == 1);
    CHECK(counts.compilations == 1);
    CHECK(content(out) == ramp(3 * factor));
  };
  check_scales({}, 2);
  check_scales({{4, 7}}, 7);
}

} // namespace kweld::test
