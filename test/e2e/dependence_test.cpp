// Sequences whose results would change if their kernels were simply run item by item.
#include "test/e2e/harness.h"

namespace kweld::test {
namespace {

void check_cut(const statistics &counts, const std::string &reason) {
  CHECK(counts.kernels_launched == 2);
  CHECK(refusal_names(counts) == Names{reason});
}

const char *const reductions = R"(
  kernel void sum_groups(global int *sums, global const int *a, local int *scratch) {
    size_t mine = get_local_id(0);
    scratch[mine] = a[get_global_id(0)];
    for (size_t half_way = get_local_size(0) / 2; half_way > 0; half_way /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (mine < half_way) scratch[mine] += scratch[mine + half_way];
    }
    if (mine == 0) sums[get_group_id(0)] = scratch[0];
  }
  kernel void add_total(global int *out, global const int *sums, int count) {
    for (int j = 0; j < count; ++j) out[get_global_id(0)] += sums[j];
  }
  kernel void sum_atomically(global int *sum, global const int *a) {
    atomic_add(sum, a[get_global_id(0)]);
  })";

} // namespace

TEST_CASE_METHOD(Fusing, "an item does not read what another has yet to write", "[F1]") {
  SECTION("from the other end") {
    check_cut(fuse([&] {
                q.parallel_for(items, increase(), t, a);
                q.parallel_for(items, reverse(), out, t);
              }),
              "cross_item_dependence");
    CHECK(content(out) == table([](int i) { return 254 - i; }));
  }
  SECTION("from its neighbour") {
    const kernel next = kernel_of(R"(
      kernel void k(global int *out, global const int *t) {
        out[get_global_id(0)] = t[get_global_id(0) + 1];
      })");
    check_cut(fuse([&] {
                q.parallel_for(items, increase(), t, a);
                q.parallel_for(items - 1, next, out, t);
              }),
              "cross_item_dependence");
    CHECK(content(out) == table([](int i) { return i < 255 ? i : -1; }));
  }
}

TEST_CASE_METHOD(Fusing, "a write does not overtake another item's earlier read", "[F2]") {
  check_cut(fuse([&] {
              q.parallel_for(items, reverse(), out, a);
              q.parallel_for(items, add_value(), a, b, 1);
            }),
            "cross_item_dependence");
  CHECK(content(out) == table([](int i) { return 255 - i; }));
}

TEST_CASE_METHOD(Fusing, "of two writes at different indices the later wins", "[F3]") {
  const kernel backwards = kernel_of(R"(
    kernel void k(global int *out) { out[254 - 2 * get_global_id(0)] = 1000; })");
  check_cut(fuse([&] {
              q.parallel_for(items, add(), out, a, b);
              q.parallel_for(items / 2, backwards, out);
            }),
            "cross_item_dependence");
  CHECK(content(out) == table([](int i) { return i % 2 == 0 ? 1000 : 3 * i; }));
}

TEST_CASE_METHOD(Fusing, "one buffer under two arguments is one buffer", "[F4]") {
  const statistics counts = fuse([&] {
    q.parallel_for(items, add(), a, a, a);
    q.parallel_for(items, multiply(), a, a, a);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(a) == table([](int i) { return 4 * i * i; }));
}

TEST_CASE_METHOD(Fusing, "a plan for disjoint parts is not used for overlapping ones", "[F4]") {
  constexpr std::size_t part = 100;
  DeviceArray memory(q, ramp());
  const auto check_all = [&](const auto &part_at, const auto &reset) {
    for (const int read_at : {150, 2, 1}) {
      reset();
      const statistics counts = fuse([&] {
        q.parallel_for(part, increase(), part_at(1), b);
        q.parallel_for(part, add_value(), out, part_at(read_at), 0);
      });
      const auto after = [](int i) { return i >= 1 && i <= 100 ? 3 * i - 2 : i; };
      CHECK(counts.kernels_launched == (read_at == 2 ? 2 : 1));
      CHECK(content(out) == table([&](int i) { return i < 100 ? after(i + read_at) : -1; }));
    }
  };
  check_all([&](std::size_t first) { return buffer{a, id{first}, range{part}}; },
            [&] { a = holding(ramp()); });
  check_all([&](std::size_t first) { return memory.data + first; },
            [&] { q.copy(ramp().data(), memory.data, items).wait(); });
}

TEST_CASE_METHOD(Fusing, "accesses of different types are compared in bytes", "[F5]") {
  const std::string source = R"(
    kernel void scale(global float *t) { t[get_global_id(0)] *= 1.5f; }
    kernel void byte(global int *out, global const uchar *t, int shift) {
      out[get_global_id(0)] = t[get_global_id(0) + shift];
    }
    kernel void quad(global int *out, global const float4 *t, int shift) {
      out[get_global_id(0)] = t[get_global_id(0) + shift].w;
    })";
  const auto read_with = [&](std::size_t count, const kernel &reader, const auto &...rest) {
    return fuse_like_unfused(out, [&] {
      const buffer<float> floats =
          holding(table([](int i) { return 1.1F * static_cast<float>(i); }));
      q.parallel_for(items, kernel_of(source, "scale"), floats);
      q.parallel_for(count, reader, out, floats.reinterpret<unsigned char>(), rest...);
    });
  };
  CHECK(read_with(items, add_value(), 0).kernels_launched == 1);
  // Four items of one kernel meet one of the other.
  CHECK(read_with(items, kernel_of(source, "byte"), 0).kernels_launched == 1);
  CHECK(read_with(items / 4, kernel_of(source, "quad"), 0).kernels_launched == 1);
  check_cut(read_with(items, kernel_of(source, "byte"), 1), "cross_item_dependence");
  check_cut(read_with(items / 8, kernel_of(source, "quad"), 1), "cross_item_dependence");
}

TEST_CASE_METHOD(Fusing, "a sum over groups is complete before it is read", "[F7]") {
  const nd_range<1> shape{items, group_items};
  check_cut(fuse([&] {
              q.parallel_for(shape, kernel_of(reductions, "sum_groups"), t, a,
                             local_accessor<int>(group_items));
              q.parallel_for(shape, kernel_of(reductions, "add_total"), out, t, 8);
            }),
            "cross_item_dependence");
  CHECK(content(out) == repeated(255 * 128 - 1));
}

TEST_CASE_METHOD(Fusing, "a map fuses into the reduction that follows it", "[F7]") {
  const nd_range<1> shape{items, group_items};
  const statistics counts = fuse([&] {
    const buffer<int> mapped{items};
    q.parallel_for(shape, add(), mapped, a, b);
    q.parallel_for(shape, kernel_of(reductions, "sum_groups"), out, mapped,
                   local_accessor<int>(group_items));
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.buffers_internalized == 1);
  CHECK(content(out) == table([](int i) { return i < 8 ? 3 * (1024 * i + 496) : -1; }));
}

TEST_CASE_METHOD(Fusing, "an atomic sum is complete before it is read", "[F7]") {
  check_cut(fuse([&] {
              q.parallel_for(items, kernel_of(reductions, "sum_atomically"), t, a);
              q.parallel_for(items, kernel_of(reductions, "add_total"), out, t, 1);
            }),
            "atomic_dependence");
  CHECK(content(out) == repeated(255 * 128 - 2));
}

TEST_CASE_METHOD(Fusing, "a dead temporary that is written in part keeps its old bytes", "[F12]") {
  const kernel odd_only = kernel_of(R"(
    kernel void k(global int *t, global const int *a) {
      if (a[get_global_id(0)] & 1) t[get_global_id(0)] = 1000;
    })");
  const auto after = [&](const std::function<void(const buffer<int> &)> &write) {
    const statistics counts = fuse([&] {
      const buffer temporary = holding(ramp(5));
      write(temporary);
      q.parallel_for(items, add_value(), out, temporary, 0);
    });
    CHECK(counts.kernels_launched == 1);
    return content(out);
  };
  CHECK(after([&](const auto &old) { q.parallel_for(items, odd_only, old, a); }) ==
        table([](int i) { return i % 2 == 1 ? 1000 : 5 * i; }));
  CHECK(after([&](const auto &old) { q.parallel_for(200, add(), old, a, b); }) ==
        table([](int i) { return i < 200 ? 3 * i : 5 * i; }));
}

TEST_CASE_METHOD(Fusing, "what cannot be proven is refused by name", "[F13]") {
  const auto check_refused = [&](const std::string &reason, const std::string &source,
                                 const auto &extra, const std::string &options = "") {
    check_cut(fuse([&] {
                q.parallel_for(items, increase(), t, a);
                q.parallel_for(items, kernel_of(source, "k", options), out, t, extra);
              }),
              reason);
    CHECK(content(out) == table([](int i) { return i - 1; }));
  };
  SECTION("an index from memory") {
    check_refused("unknown_index", R"(
      kernel void k(global int *out, global const int *t, global const int *index) {
        out[get_global_id(0)] = t[index[get_global_id(0)]];
      })",
                  a);
  }
  SECTION("a pointer from memory") {
    DeviceArray target(q, repeated(0));
    check_refused("unknown_pointer", R"(
      typedef struct { global int *data; } Link;
      kernel void k(global int *out, global const int *t, global const Link *link) {
        out[get_global_id(0)] = t[get_global_id(0)] + link->data[get_global_id(0)];
      })",
                  holding(std::vector{target.data}));
  }
  SECTION("printf") {
    check_refused("uses_printf", R"(
      kernel void k(global int *out, global const int *t, int loud) {
        out[get_global_id(0)] = t[get_global_id(0)];
        if (loud) printf("%d\n", t[0]);
      })",
                  0);
  }
  SECTION("a wait on volatile memory") {
    check_refused("volatile_access", R"(
      kernel void k(global int *out, global volatile int *t, int zero) {
        while (t[get_global_id(0)] == INT_MIN) {}
        out[get_global_id(0)] = t[get_global_id(0)] + zero;
      })",
                  0);
  }
  SECTION("a program-scope variable") {
    if (q.get_device().has_extension("__opencl_c_program_scope_global_variables"))
      check_refused("program_variable", R"(
        global int kept[256];
        kernel void k(global int *out, global const int *t, int zero) {
          kept[get_global_id(0)] += zero;
          out[get_global_id(0)] = t[get_global_id(0)] + kept[get_global_id(0)];
        })",
                    0, "-cl-std=CL3.0");
  }
}

TEST_CASE_METHOD(Fusing, "an index that wraps is guarded", "[F14]") {
  const kernel strided = kernel_of(R"(
    kernel void k(global int *out, global const int *t, uint stride, uint base) {
      uint i = get_global_id(0);
      out[i] = t[i * stride + base];
    })");
  const auto reading = [&](std::size_t count, std::uint32_t stride, std::uint32_t base) {
    return fuse_like_unfused(out, [&] {
      const buffer<int> temporary = holding(repeated(0));
      q.parallel_for(100, increase(), temporary, b);
      q.parallel_for(range{count}, strided, out, temporary, stride, base);
    });
  };
  CHECK(reading(100, 1, 0).kernels_launched == 1);
  CHECK(reading(100, 1, 100).kernels_launched == 1);
  // In 64 bits every index would lie beyond what the first kernel writes.
  check_cut(reading(100, 0xffffffffU, 100), "cross_item_dependence");
  CHECK(content(out)[1] == 198);
}

TEST_CASE_METHOD(Fusing, "an index of a narrow type fuses only while it fits", "[F14]") {
  const kernel narrow = kernel_of(R"(
    kernel void k(global int *out, global const int *t, uchar base) {
      uchar i = get_global_id(0) + base;
      out[get_global_id(0)] = t[i];
    })");
  const auto with_items = [&](std::size_t count) {
    out = holding(repeated(0, count));
    return fuse_like_unfused(out, [&] {
      const buffer<int> temporary = holding(repeated(0, count));
      q.parallel_for(count, increase(), temporary, holding(ramp(1, count)));
      q.parallel_for(count, narrow, out, temporary, std::uint8_t{0});
    });
  };
  CHECK(with_items(200).kernels_launched == 1);
  check_cut(with_items(1000), "cross_item_dependence");
}

} // namespace kweld::test
