// Indices as generators write them. In most cases the first kernel reads what the second changes,
// so that only a proof about their indices can join them.
#include "test/e2e/harness.h"

namespace kweld::test {
namespace {

const char *const generated_kernels = R"(
  #define I get_global_id(0)
  kernel void strided(global int *y, global const int *t, int width, int step, int pitch) {
    int i = I;
    y[i] = t[i % width * step + i / width % 64 * pitch] + 1;
  }
  kernel void clamped(global int *y, global const int *t, int n) {
    y[I] = t[min(max((int)I, 0), n - 1)] + 1;
  }
  kernel void swap_in_groups(global int *y, global const int *t, int rows) {
    local int part[32];
    long l = get_local_id(0), g = get_group_id(0), p = g % 2 * 32 + l + g / 2 * 64;
    long k = p / 16 * rows + p % 16;
    part[l] = t[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = part[31 - l];
  }
  kernel void pairs(global int *y, global const int *t) {
    int size = get_local_size(0), k = get_group_id(0) * 2 * size + get_local_id(0);
    y[k] = 3 * t[k] + get_local_id(0);
    y[k + size] = t[k + size] - get_group_id(0);
  }
  kernel void tiles(global int *y, global const int *t, int shift) {
    int k = get_group_id(0) * 32 + get_local_id(1) * 8 + get_local_id(0);
    y[k] = t[k + shift] + 100 * get_local_id(1) + 1000 * get_group_id(0);
  }
  kernel void twos(global int2 *y, global const int2 *t) { y[I] = t[I].yx + (int)I; }
  kernel void threes(global int *y, global const int *t) { vstore3(vload3(I, t).zxy, I, y); }
  kernel void halves(global int2 *y, global const int2 *t) {
    int2 low = t[I], high = t[I + get_global_size(0)];
    y[I] = low + high;
    y[I + get_global_size(0)] = low - 2 * high;
  }
  kernel void turn(global int *y, global const int *t) {
    int first = t[2 * I], second = t[2 * I + 1];
    y[2 * I] = -second;
    y[2 * I + 1] = first + I;
  }
  kernel void split(global float *y, global const float *t, int n) {
    for (int i = I; i < n; i += get_global_size(0)) {
      float whole, part = modf(t[i] * 0.3f, &whole);
      y[i] = whole - part;
    }
  }
  kernel void remember(global float *y, global const float *t, int n) {
    float whole = 0;
    for (int i = I; i < n; i += get_global_size(0))
      y[i] = (i % 3 ? 0 : modf(t[i] * 0.3f, &whole)) + whole;
  }
  kernel void scramble(global uint *t, long n) {
    uint state = I;
    ulong i = 2 * I;
    for (; i + 2 < n; i += 2 * get_global_size(0))
      vstore2((uint2)(state = state * state + 1, I), 0, t + i);
    if (i < n)
      t[i] = state;
    if (i + 1 < n)
      t[i + 1] = ~state;
  }
  kernel void add_floats(global volatile float *sums, global const int *t) {
    global volatile float *p = sums + I % 4;
    float old;
    do
      old = *p;
    while (atomic_cmpxchg((global volatile int *)p, as_int(old), as_int(old + t[I])) != as_int(old));
  }
  kernel void fold(global int *sums, global const int *t, int each, int n) {
    local int part[32];
    int sum = 0, i = get_group_id(0) * 32 * each + get_local_id(0);
    for (int k = 0; k < each; ++k, i += 32) {
      if (i >= n)
        break;
      sum += t[i] * t[MIRRORED ? n - 1 - i : i];
    }
    part[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[I] = part[31 - get_local_id(0)];
  })";

kernel generated(const char *name, bool mirrored = false) {
  return kernel_of(generated_kernels, name, mirrored ? "-DMIRRORED=1" : "-DMIRRORED=0");
}

struct Updating : Fusing {
  /// `out` starts as a ramp, and must end as it does unfused.
  statistics run(const std::function<void()> &submit) {
    out = holding(ramp(3));
    return fuse_like_unfused(out, submit);
  }

  /// t = out + 7, and then out is made of t.
  template <class Range, class... Scalars>
  statistics after_map(const Range &range, const char *name, Scalars... scalars) {
    return run([&] {
      q.parallel_for(items, add_value(), t, out, 7);
      q.parallel_for(range, generated(name), out, t, scalars...);
    });
  }
};

void check_refused_for(const statistics &counts, const std::string &reason) {
  CHECK(counts.kernels_launched == 2);
  CHECK(refusal_names(counts) == Names{reason});
}

} // namespace

TEST_CASE_METHOD(Updating, "an index that is split and put together fuses", "[indices]") {
  CHECK(after_map(range{items}, "strided", 16, 1, 16).kernels_launched == 1);
  const statistics other_width = after_map(range{items}, "strided", 10, 1, 10);
  CHECK(other_width.kernels_launched == 1);
  CHECK(other_width.compilations == 0);
  check_refused_for(after_map(range{items}, "strided", 16, 1, 15), "cross_item_dependence");
  // Rows past the 64th start again.
  check_refused_for(after_map(range{items}, "strided", 2, 1, 2), "cross_item_dependence");

  const nd_range<1> groups{items, group_items};
  CHECK(after_map(groups, "swap_in_groups", 16).kernels_launched == 1);
  check_refused_for(after_map(groups, "swap_in_groups", 8), "cross_item_dependence");
}

TEST_CASE_METHOD(Updating, "a map runs at a grid-stride loop's stores and its remainder's",
                 "[indices]") {
  const auto map_after = [&](std::int64_t scrambled, std::size_t mapped) {
    return run([&] {
      q.parallel_for(16, generated("scramble"), t, scrambled);
      q.parallel_for(mapped, add_value(), out, t, 7);
    });
  };
  CHECK(map_after(255, 255).kernels_launched == 1);
  for (const int length : {256, 33, 34, 7}) {
    const statistics counts = map_after(length, length);
    CHECK(counts.kernels_launched == 1);
    CHECK(counts.compilations == 0);
  }
  CHECK(map_after(255, 256).kernels_launched == 2);
}

TEST_CASE_METHOD(Updating, "a clamp fuses while the range does not reach it", "[indices]") {
  CHECK(after_map(range{items}, "clamped", 256).kernels_launched == 1);
  CHECK(content(out) == table([](int i) { return 3 * i + 8; }));
  check_refused_for(after_map(range{items}, "clamped", 255), "cross_item_dependence");
  CHECK(content(out).back() == 3 * 254 + 8);
}

TEST_CASE_METHOD(Updating, "ids that only make an index suit groups of any size", "[indices][F9]") {
  const auto in_groups_of = [&](std::size_t count, std::size_t first, std::size_t second) {
    return run([&] {
      q.parallel_for(nd_range<1>{count, first}, generated("pairs"), t, out);
      q.parallel_for(nd_range<1>{count, second}, generated("pairs"), out, t);
    });
  };
  CHECK(in_groups_of(128, 16, 32).kernels_launched == 1);
  CHECK(in_groups_of(128, 32, 8).kernels_launched == 1);
  check_refused_for(in_groups_of(96, 24, 32), "cross_item_dependence");
}

TEST_CASE_METHOD(Updating, "items are numbered as their elements are", "[indices][F6]") {
  CHECK(after_map(nd_range<2>{{4, 64}, {4, 8}}, "tiles", 0).kernels_launched == 1);
  CHECK(content(out) ==
        table([](int i) { return 3 * i + 7 + 100 * (i % 32 / 8) + 1000 * (i / 32); }));
  check_refused_for(after_map(nd_range<2>{{4, 56}, {4, 8}}, "tiles", 1), "cross_item_dependence");
}

TEST_CASE_METHOD(Updating, "items with unequal shares of a buffer are merged", "[indices][F5]") {
  const auto over = [&](std::size_t elements) {
    return run([&] {
      q.parallel_for(elements / 2, generated("twos"), t, out);
      q.parallel_for(elements / 3, generated("threes"), out, t);
    });
  };
  CHECK(over(240).kernels_launched == 1);
  // The last item of each has fewer to do.
  CHECK(over(250).kernels_launched == 1);
}

TEST_CASE_METHOD(Updating, "a map over pairs runs where its neighbour has them", "[indices][F5]") {
  const auto turn = [&](auto &to, auto &from) { q.parallel_for(128, generated("turn"), to, from); };
  const auto halves = [&] { q.parallel_for(64, generated("halves"), out, t); };
  CHECK(run([&] {
          turn(t, a);
          halves();
        }).kernels_launched == 1);
  CHECK(run([&] {
          halves();
          turn(out, out);
        }).kernels_launched == 1);
}

TEST_CASE_METHOD(Fusing, "a private result does not tie a loop to its items", "[indices]") {
  const buffer<float> between = holding(Floats(items));
  const auto before_split = [&](const char *first) {
    const buffer<float> y = holding(table([](int i) { return static_cast<float>(i); }));
    return fuse_like_unfused(y, [&] {
      q.parallel_for(32, generated(first), between, y, 250);
      q.parallel_for(20, generated("split"), y, between, 250);
    });
  };
  CHECK(before_split("split").kernels_launched == 1);
  check_refused_for(before_split("remember"), "cross_item_dependence");
}

TEST_CASE_METHOD(Fusing, "a float that is added by compare-and-exchange rides along", "[F13]") {
  const buffer<float> sums = holding(Floats(4));
  const auto submit = [&] {
    q.parallel_for(items, add_value(), t, a, 1);
    q.parallel_for(items, generated("add_floats"), sums, t);
  };
  CHECK(fuse(submit).kernels_launched == 1);
  CHECK(content(sums) == Floats{8128, 8192, 8256, 8320});

  const statistics read_early = fuse([&] {
    q.parallel_for(items, generated("add_floats"), sums, t);
    q.parallel_for(4, add_value(), out, sums.reinterpret<int>(), 0);
  });
  check_refused_for(read_early, "atomic_dependence");
  CHECK(content(out.reinterpret<float>())[3] == 2 * 8320);
}

TEST_CASE_METHOD(Updating, "a map that is kept joins a reduction of few groups", "[indices][F7]") {
  const nd_range<1> few{64, group_items};
  SECTION("at the loads, if they meet each element once") {
    const auto in_place = [&](int each) {
      const buffer<int> data = holding(repeated(2, 1250));
      const statistics counts = fuse([&] {
        q.parallel_for(1250, add_value(), data, data, 1);
        q.parallel_for(few, generated("fold"), out, data, each, 1250);
      });
      CHECK(content(data) == repeated(3, 1250));
      CHECK(content(out)[0] == 9 * each);
      return counts;
    };
    CHECK(in_place(20).kernels_launched == 1);
    check_refused_for(in_place(19), "cross_item_dependence");
  }
  SECTION("or else beside it, and in it") {
    for (const int count : {256, 201, 140}) {
      t = holding(repeated(-1));
      const statistics counts = run([&] {
        q.parallel_for(range{static_cast<std::size_t>(count)}, add_value(), t, a, count);
        q.parallel_for(few, generated("fold", true), out, t, 4, count);
      });
      CHECK(counts.kernels_launched == 1);
      CHECK(content(t) == table([&](int i) { return i < count ? i + count : -1; }));
    }
  }
}

TEST_CASE_METHOD(Updating, "a longer map shares elements with a kernel in groups",
                 "[indices][F8]") {
  const statistics counts = run([&] {
    q.parallel_for(250, add_value(), t, out, 7);
    q.parallel_for(nd_range<1>{64, group_items}, generated("swap_in_groups"), out, t, 16);
    q.parallel_for(200, increase(), out, t);
  });
  CHECK(counts.kernels_launched == 1);
}

} // namespace kweld::test
