// Dependences across the whole device that stay inside one kernel.
#include "test/e2e/harness.h"

#include <catch2/generators/catch_generators.hpp>

#include <thread>

namespace kweld::test {
namespace {

const char *const steps = R"(
  #define G global float *
  #define XY int x = get_global_id(0), y = get_global_id(1), i = y * n + x
  float tree(float mine, local float *s) {
    int l = get_local_id(0);
    s[l] = mine;
    for (int w = get_local_size(0) / 2; w > 0; w /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (l < w) s[l] += s[l + w];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return s[0];
  }
  kernel void square(G out, G a) { out[get_global_id(0)] = a[get_global_id(0)] * a[get_global_id(0)]; }
  kernel void sum(G out, G a, int count, local float *s) {
    float mine = 0;
    for (int i = get_global_id(0); i < count; i += get_global_size(0)) mine += a[i];
    mine = tree(mine, s);
    if (get_local_id(0) == 0) out[get_group_id(0)] = mine;
  }
  kernel void scale(G a, G by) { a[get_global_id(0)] /= *by; }
  kernel void chase(global int *out, global const int *a, int step) {
    out[get_global_id(0)] = a[a[get_global_id(0)] & 4095] + step;
  }
  kernel void leave_early(global int *out, global const int *a, int count) {
    if (get_global_id(0) >= count) return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = a[count - 1 - get_global_id(0)];
  }
  kernel void clamped(G out, G a, int n) {
    XY;
    out[i] = 0.3f * (a[y * n + max(x - 1, 0)] + a[min(y + 2, n - 1) * n + x] + a[i]);
  }
  kernel void periodic(G out, G a, int n) {
    XY;
    out[i] = 0.4f * (a[y * n + (x + 1) % n] + a[(y == 0 ? n - 1 : y - 1) * n + x]);
  }
  kernel void in_place(G out, G a, int n) {
    XY;
    if (x > 0 && y > 0 && y < n - 1) out[i] += 0.1f * (a[i - 1] - a[i + n] + a[i - n]);
  }
  kernel void two_loops(G out, G a, int strict) {
    for (int i = get_global_id(0); i < 21; i += get_global_size(0)) out[i] = a[(int)a[i] & 31];
    bool found = strict;
    for (int i = get_global_id(0); i < 651; i += get_global_size(0))
      if (a[i ^ 64] + a[i] > 0.25f) found = true;
    if (found) out[704 + get_group_id(0) * 64 + get_local_id(0)] += 1;
  }
  kernel void excite(G a, int at, float strength) { a[at] += strength; })";

Floats wave(std::size_t count) {
  return table([](int i) { return static_cast<float>(i * 7919 % 1013) / 997; }, count);
}

/// Only devices that can order their work-groups' stores have resident kernels.
struct Resident : Fusing {
  Resident() {
    if (!runs_on_pocl() &&
        device().get_info<info::device::name>().find("NVIDIA") == std::string::npos)
      SKIP("the device has no resident kernels");
  }
};

void chase(queue &q, buffer<int> from, buffer<int> to, int first_step) {
  for (int step = 0; step < 6; ++step) {
    q.parallel_for(4096, kernel_of(steps, "chase"), to, from, first_step + step * step);
    std::swap(from, to);
  }
}

} // namespace

TEST_CASE_METHOD(Resident, "a map, its sum and their consumer are one launch", "[F7]") {
  constexpr int count = 20000;
  const buffer<float> data = holding(wave(count));
  const buffer<float> squares = holding(Floats(count));
  const buffer<float> parts = holding(Floats(32));
  const buffer<float> total = holding(Floats(1));
  const statistics counts = fuse_like_unfused(data, [&] {
    q.parallel_for(count, kernel_of(steps, "square"), squares, data);
    q.parallel_for(nd_range<1>(32 * 64, 64), kernel_of(steps, "sum"), parts, squares, count,
                   local_accessor<float>(64));
    q.parallel_for(nd_range<1>(32, 32), kernel_of(steps, "sum"), total, parts, 32,
                   local_accessor<float>(32));
    q.parallel_for(count, kernel_of(steps, "scale"), data, total);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.refusals.empty());
}

TEST_CASE_METHOD(Resident, "steps with unknown indices and changing scalars are one launch",
                 "[F13]") {
  const buffer<int> from = holding(ramp(37, 4096));
  const buffer<int> to = holding(repeated(0, 4096));
  CHECK(fuse_like_unfused(from, [&] { chase(q, from, to, 1); }).kernels_launched == 1);
  const statistics again = fuse_like_unfused(from, [&] { chase(q, from, to, 50); });
  CHECK(again.kernels_launched == 1);
  CHECK(again.compilations == 0);
}

TEST_CASE_METHOD(Resident, "resident kernels of several queues make progress side by side",
                 "[F21]") {
  constexpr std::size_t rounds = 50;
  const auto run = [](bool fused, Ints &result) {
    queue own{property::queue::enable_fusion{}};
    const buffer<int> from = holding(ramp(37, 4096));
    const buffer<int> to = holding(repeated(0, 4096));
    fusion_wrapper wrapper(own);
    for (std::size_t round = 0; round < rounds; ++round) {
      if (fused)
        wrapper.start_fusion();
      chase(own, from, to, 1);
      wrapper.complete_fusion();
    }
    result = content(from);
  };
  Ints expected;
  run(false, expected);
  std::vector<Ints> results(4);
  const statistics counts = counted([&] {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Ints &result : results)
      threads.emplace_back(run, true, std::ref(result));
  });
  CHECK(results == std::vector(4, expected));
  CHECK(counts.kernels_launched == 4 * rounds);
}

TEST_CASE_METHOD(Resident, "a kernel whose barrier some items may miss keeps its own launch",
                 "[F8]") {
  const statistics counts = fuse_like_unfused(out, [&] {
    for (const auto &[to, from] : {std::pair(t, a), std::pair(b, t), std::pair(out, b)})
      q.parallel_for(nd_range<1>(items, group_items), kernel_of(steps, "leave_early"), to, from,
                     static_cast<int>(items));
  });
  CHECK(counts.kernels_launched == 3);
}

TEST_CASE_METHOD(Resident, "items that skip one grid-stride loop still meet the rest in the next",
                 "[F8]") {
  const buffer<float> from = holding(wave(1024));
  const buffer<float> to = holding(wave(1024));
  const statistics counts = fuse_like_unfused(from, [&] {
    for (int step = 0; step < 2; ++step) {
      q.parallel_for(nd_range<1>(128, 64), kernel_of(steps, "two_loops"), to, from, 0);
      q.parallel_for(nd_range<1>(128, 64), kernel_of(steps, "two_loops"), from, to, 0);
    }
  });
  CHECK(counts.kernels_launched == 1);
}

TEST_CASE_METHOD(Resident, "many steps of a stencil are one launch", "[F1]") {
  constexpr int side = 150;
  const kernel stencil = kernel_of(steps, GENERATE("clamped", "periodic", "in_place"));
  const buffer<float> both = holding(wave(std::size_t{side} * side));
  const buffer<float> other = holding(wave(std::size_t{side} * side));
  const statistics counts = fuse_like_unfused(both, [&] {
    q.parallel_for(range<1>(std::size_t{side} * side), kernel_of(steps, "square"), other, both);
    for (int step = 0; step < 6; ++step) {
      q.parallel_for(range<2>(side, side), stencil, other, both, side);
      q.parallel_for(range<2>(side, side), stencil, both, other, side);
      q.parallel_for(1, kernel_of(steps, "excite"), both, 75 * side + 9, static_cast<float>(step));
    }
  });
  CHECK(counts.kernels_launched == 1);
}

} // namespace kweld::test
