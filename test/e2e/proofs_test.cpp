// Sequences that a plausible but unsound proof would fuse, and give other results.
#include "test/e2e/harness.h"

#include <cstdint>
#include <span>

namespace kweld::test {
namespace {

const char *const tempting_kernels = R"(
  kernel void gather(global int *out, global const int *t, global const int *index) {
    out[get_global_id(0)] = t[index[get_global_id(0)]];
  }
  kernel void unfusable(global volatile int *t) {
    while (t[get_global_id(0)] == INT_MIN) {}
    t[get_global_id(0)] += 1;
  }
  kernel void add_group_ends(global int *t, global const int *a) {
    local int part[32];
    part[get_local_id(0)] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) t[get_group_id(0)] = part[0] + part[31];
  })";

kernel tempting(const char *name) { return kernel_of(tempting_kernels, name); }

struct Overwriting : Fusing {
  static constexpr int marker = 0x7f000000;

  /// t = a + marker is fused with its reader, and its stores may go only if `overwrite` replaces
  /// them all. Returns whether they went.
  template <class... Scalars>
  bool drops_stores(std::size_t count, const kernel &overwrite, Scalars... scalars) {
    t = holding(repeated(-1, count));
    const statistics counts = fuse([&] {
      q.parallel_for(count, add_value(), t, a, marker);
      q.parallel_for(count, add(), out, t, a);
      q.parallel_for(count, tempting("unfusable"), out);
      q.parallel_for(items, overwrite, t, out, scalars...);
    });
    CHECK(counts.kernels_launched == 3);
    return counts.buffers_internalized == 1;
  }
};

/// The module with no names, as a release build leaves it.
std::vector<std::byte> without_names(const std::vector<std::byte> &module) {
  constexpr std::size_t header_bytes = 20;
  constexpr std::uint16_t op_name = 5;
  std::vector<std::byte> stripped(module.begin(), module.begin() + header_bytes);
  for (std::span rest = std::span(module).subspan(header_bytes); !rest.empty();) {
    struct {
      std::uint16_t opcode;
      std::uint16_t words;
    } head{};
    std::memcpy(&head, rest.data(), sizeof(head));
    const std::span instruction = rest.first(std::size_t{4} * head.words);
    if (head.opcode != op_name)
      stripped.insert(stripped.end(), instruction.begin(), instruction.end());
    rest = rest.subspan(instruction.size());
  }
  return stripped;
}

} // namespace

TEST_CASE_METHOD(Fusing, "a map that moves into its neighbour keeps its column", "[proof]") {
  const std::string maps = R"(
    constant int weights[4] = {1, 2, 3, 4};
    kernel void weigh(global int *out, global const int *t) {
      size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
      out[i] = t[i] * weights[get_global_id(0)];
    }
    kernel void pick(global int *out, global const int *t, global int *a, global int *b) {
      size_t row = get_global_id(1) * get_global_size(0), x = get_global_id(0);
      out[row + x] = (t[row + x] > 400 ? a : b)[row + (x & 3)];
    })";
  out = holding(repeated(-1, 8));
  const auto after_group_ends = [&](const char *map, const auto &...more) {
    const statistics counts = fuse([&] {
      q.parallel_for(nd_range<1>{items, group_items}, tempting("add_group_ends"), t, a);
      q.parallel_for(range{2, 4}, kernel_of(maps, map), out, t, more...);
    });
    CHECK(counts.kernels_launched == 1);
    return content(out);
  };
  SECTION("as the index of a constant table") {
    CHECK(after_group_ends("weigh") == table([](int i) { return (64 * i + 31) * (i % 4 + 1); }, 8));
  }
  SECTION("under a mask, in one of two buffers") {
    CHECK(after_group_ends("pick", a, b) == Ints{0, 2, 4, 6, 8, 10, 6, 7});
  }
}

TEST_CASE_METHOD(Fusing, "a pointer from the iteration before reaches its own element", "[proof]") {
  const std::string source = R"(
    kernel void first(global int *t) { if (get_global_id(0) == 1) t[0] = 5; }
    kernel void lagging(global int *t, int start, int n) {
      global int *previous = 0;
      for (int k = 0; k < n; ++k) {
        if (k >= start && get_global_id(0) == 0) *previous *= 2;
        previous = t + k;
      }
    })";
  const statistics counts = fuse([&] {
    q.parallel_for(2, kernel_of(source, "first"), t);
    q.parallel_for(2, kernel_of(source, "lagging"), t, 1, 4);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(content(t) == table([](int i) { return i == 0 ? 10 : i < 3 ? -2 : -1; }));
}

TEST_CASE_METHOD(Fusing, "a store in a cycle with two entries gets no epilogue", "[proof]") {
  const kernel tangled = kernel_of(R"(
    kernel void k(global int *t, global const int *a) {
      int left = a[get_global_id(0)] % 4 + 1;
      if (a[get_global_id(0)] & 4) goto store;
    again:
      left -= 1;
    store:
      t[get_global_size(0) - 1 - get_global_id(0)] = left + 10;
      if (left > 0) goto again;
    })");
  const statistics counts = fuse([&] {
    q.parallel_for(items, tangled, t, a);
    q.parallel_for(items, increase(), out, t);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(content(out) == repeated(9));
}

TEST_CASE_METHOD(Overwriting, "a block of varying length may overwrite less", "[proof][dead]") {
  const kernel clear_some = kernel_of(R"(
    kernel void k(global int *t, global const uint *out) {
      __builtin_memset(t + get_global_id(0), 0, min(out[get_global_id(0)] & 0xff, 4u));
    })");
  CHECK(!drops_stores(items, clear_some));
  CHECK(content(t) == table([](int i) { return i % 128 < 2 ? marker : 0; }));
}

TEST_CASE_METHOD(Overwriting, "a range trimmed to nothing overwrites nothing", "[proof][dead]") {
  const kernel fours = kernel_of(R"(
    kernel void k(global int *t, global const int *out, ulong n) {
      size_t i = get_global_id(0);
      if (i < n) t[i / 4 * 4 + 3 - i % 4] = out[0];
    })");
  CHECK(drops_stores(4, fours, std::uint64_t{4}));
  CHECK(content(t) == repeated(marker + 1, 4));
  CHECK(!drops_stores(4, fours, std::uint64_t{0}));
  CHECK(content(t) == table([](int i) { return marker + i; }, 4));
}

TEST_CASE_METHOD(Fusing, "a property is not trusted for a flattened loop", "[promotion]") {
  const std::string source = R"(
    kernel void increase(global int *t, global const int *a, int n) {
      for (int i = get_global_id(0); i < n; i += get_global_size(0)) t[i] += a[i];
    }
    kernel void gather(global int *out, global const int *t, global const int *index, int n) {
      for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = t[index[i]];
    })";
  const auto next_of_same_item = [](int i) { return (i + 64) % 256; };
  const buffer index = holding(table(next_of_same_item));
  const auto submit = [&] {
    q.parallel_for(64, kernel_of(source, "increase"), t, a, 256);
    q.parallel_for(64, kernel_of(source, "gather"), out, t, index, 256);
  };
  const statistics counts = fuse(submit, property::no_barriers{});
  CHECK(counts.kernels_launched == 2);
  CHECK(content(out) == table([&](int i) { return next_of_same_item(i) - 1; }));
}

TEST_CASE_METHOD(Fusing, "a property is not trusted for a fill", "[promotion]") {
  const kernel scatter = kernel_of(R"(
    kernel void k(global int *t, global const int *index) { t[index[get_global_id(0)]] += 1; })");
  const buffer index = holding(table([](int i) { return 255 - i; }));
  const auto submit = [&] {
    q.submit([&](handler &group) { group.fill(accessor{t, group}, 5); });
    q.parallel_for(items, scatter, t, index);
  };
  const statistics counts = fuse(submit, property::no_barriers{});
  CHECK(counts.kernels_launched == 1);
  CHECK(refusal_names(counts) == Names{"unknown_index"});
  CHECK(content(t) == repeated(6));
}

TEST_CASE_METHOD(Fusing, "a trusted promotion keeps the old content for its first kernel",
                 "[promotion]") {
  const accessor promoted{b, property::promote_private{}};
  const statistics counts = fuse([&] {
    q.parallel_for(items, increase(), promoted, a);
    q.parallel_for(items, tempting("gather"), out, promoted, a);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == ramp(3));
}

TEST_CASE_METHOD(Fusing, "a property is not trusted for a recomputed map", "[promotion]") {
  const accessor promoted{b, property::promote_private{}};
  const statistics counts = fuse([&] {
    q.parallel_for(items, increase(), promoted, a);
    q.parallel_for(items, tempting("gather"), t, promoted, a);
    q.parallel_for(items, reverse(), out, t);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(content(out) == table([](int i) { return 3 * (255 - i); }));
}

TEST_CASE_METHOD(Fusing, "a local promotion is trusted only in its own work-groups",
                 "[promotion]") {
  const auto mirrored = [](int i) { return i / 32 * 32 + 31 - i % 32; };
  const buffer index = holding(table(mirrored));
  const accessor promoted{t, property::promote_local{}};
  const statistics counts = fuse([&] {
    q.parallel_for(nd_range<1>{items, 8}, increase(), b, a);
    q.parallel_for(nd_range<1>{items, group_items}, add(), promoted, a, b);
    q.parallel_for(nd_range<1>{items, group_items}, tempting("gather"), out, promoted, index);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(content(out) == table([&](int i) { return 4 * mirrored(i); }));
}

TEST_CASE_METHOD(Fusing, "an item's promoted elements may lie far apart", "[promotion]") {
  const kernel two_planes = kernel_of(R"(
    kernel void k(global int *t, global const int *a) {
      t[get_global_id(0)] = a[get_global_id(0)];
      t[get_global_id(0) + get_global_size(0)] = -1;
    })");
  const buffer<int> planes{2 * items, property::promote_private{}};
  const statistics counts = fuse([&] {
    q.parallel_for(items, two_planes, planes, b);
    q.parallel_for(items, tempting("gather"), out, planes, a);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == ramp(2));
}

TEST_CASE_METHOD(Fusing, "a constant union in SPIR-V without names keeps every byte", "[C5]") {
  const auto module = without_names(spirv_of(R"(
    typedef union { struct { char tag; int number; } tagged; int words[2]; } Either;
    kernel void k(global int *out, global const int *t, Either either) {
      out[get_global_id(0)] = t[get_global_id(0)] + either.words[0];
    })"));
  const kernel add_word = program::from_spirv(device(), module).get_kernel("k");
  struct Words {
    int first;
    int second;
  };
  const statistics counts = fuse([&] {
    q.parallel_for(items, add(), t, a, b);
    q.parallel_for(items, add_word, out, t, constant(Words{70000, 0}));
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == table([](int i) { return 3 * i + 70000; }));
}

TEST_CASE_METHOD(Fusing, "a launch runs beside one that its own test leaves empty", "[proof]") {
  const kernel grid = kernel_of(R"(
    kernel void k(global int *t, int width, int height) {
      int x = get_global_id(0), y = get_global_id(1);
      if (x < width && y < height) t[16 * y + x] = 1;
    })");
  for (const int width : {8, 0}) {
    const statistics counts = fuse([&] {
      q.parallel_for(range{16, 16}, grid, t, width, 8);
      q.parallel_for(items, add_value(), out, a, width);
    });
    // There they run side by side, as phases.
    const bool on_nvidia = device().get_info<info::device::name>().starts_with("NVIDIA");
    CHECK(counts.kernels_launched == (width == 0 && !on_nvidia ? 2 : 1));
    CHECK(content(out) == table([&](int i) { return i + width; }));
  }
}

TEST_CASE_METHOD(Fusing, "child: divide by zero", "[.]") {
  const std::string source = R"(
    #define I get_global_id(0)
    kernel void by_element(global int *t, global const int *a) { t[I] = 1000 / a[I]; }
    kernel void where_element(global int *out, global const int *t, global const int *a) {
      out[I] = a[I] == 0 ? -7 : t[I];
    }
    kernel void by_id(global int *t) { t[I] = 1000 / I; }
    kernel void where_id(global int *out, global const int *t) { out[I] = I == 0 ? -7 : t[I]; }
    kernel void by_scalar(global int *t, global const int *a, int n) { t[I] = a[I] / (n - 1); }
    kernel void scale(global int *out, global const int *t, int n) { out[I] = t[I] * n - 7; })";
  const auto launch = [&](const char *name, const auto &...arguments) {
    q.parallel_for(items, kernel_of(source, name), arguments...);
  };
  const auto fused = [&](const std::function<void()> &submit) {
    out = holding(repeated(-1));
    CHECK(fuse(submit).kernels_launched == 1);
    return content(out);
  };
  const Ints masked = table([](int i) { return i == 0 ? -7 : 1000 / i; });
  CHECK(masked == fused([&] {
          launch("by_element", t, a);
          launch("where_element", out, t, a);
        }));
  CHECK(masked == fused([&] {
          launch("by_id", t);
          launch("where_id", out, t);
        }));
  CHECK(repeated(-7) == fused([&] {
          launch("by_scalar", t, a, constant(1));
          launch("scale", out, t, 0);
        }));
}

// PoCL survives the division by a signal handler, which Catch2 replaces when its next test starts.
TEST_CASE("a division by zero spoils only its own quotient", "[proof]") {
  run_hidden_case("child: divide by zero", {});
}

TEST_CASE_METHOD(Fusing, "a stored constant that no integer holds converts as before", "[proof]") {
  const std::string source = R"(
    kernel void far(global float *t) { t[get_global_id(0)] = INFINITY; }
    kernel void cast(global int *out, global const float *t) {
      out[get_global_id(0)] = (int)t[get_global_id(0)];
    }
    kernel void convert(global int *out, global const float *t) {
      out[get_global_id(0)] = convert_int(t[get_global_id(0)]);
    })";
  const buffer<float> floats = holding(Floats(items));
  for (const char *name : {"cast", "convert"}) {
    out = holding(repeated(-1));
    const statistics counts = fuse_like_unfused(out, [&] {
      q.parallel_for(items, kernel_of(source, "far"), floats);
      q.parallel_for(items, kernel_of(source, name), out, floats);
    });
    CHECK(counts.kernels_launched == 1);
  }
}

} // namespace kweld::test
