// Temporaries that never reach global memory, by a property or because they are dead.
#include "test/e2e/harness.h"

namespace kweld::test {
namespace {

using property::promote_local;
using property::promote_private;

const nd_range<1> in_groups{items, group_items};

int mirrored_in_group(int i) { return i / 32 * 32 + 31 - i % 32; }

struct Promoting : Fusing {
  /// out = (a + b) * a, through `first` and `second`, which are accessors of one temporary.
  template <class First, class Second>
  statistics through(const First &first, const Second &second) {
    const statistics counts = fuse([&] {
      q.parallel_for(items, add(), first, a, b);
      q.parallel_for(items, multiply(), out, second, a);
    });
    CHECK(counts.kernels_launched == 1);
    CHECK(content(out) == table([](int i) { return 3 * i * i; }));
    return counts;
  }

  /// Runs the kernels `make` and `use` of `source`, with a temporary of `bytes` for each item.
  void check_internalizes(const std::string &source, std::size_t bytes, property_list promotion,
                          const Ints &expected) {
    const std::vector<unsigned char> untouched(bytes * items, 0xab);
    const buffer scratch = holding(untouched, promotion);
    const statistics counts = fuse([&] {
      q.parallel_for(in_groups, kernel_of(source, "make"), scratch, a);
      q.parallel_for(in_groups, kernel_of(source, "use"), out, scratch);
    });
    CHECK(counts.kernels_launched == 1);
    CHECK(counts.buffers_internalized == 1);
    CHECK(content(out) == expected);
    CHECK(content(scratch) == untouched);
  }
};

} // namespace

TEST_CASE_METHOD(Promoting, "a promoted temporary is never stored", "[promotion]") {
  statistics counts;
  SECTION("on its accessors") {
    counts = through(accessor{t, promote_private{}}, accessor{t, read_only, promote_private{}});
  }
  SECTION("on the buffer") {
    t = holding(repeated(-1), promote_private{});
    counts = through(t, accessor{t, read_only});
  }
  SECTION("on ranged accessors with an offset") {
    t = holding(repeated(-1, 2 * items));
    const accessor part{t, range{items}, id{7}, promote_private{}};
    counts = through(part, part);
  }
  CHECK(counts.buffers_internalized == 1);
  CHECK(refusal_names(counts).empty());
  CHECK(content(t) == repeated(-1, t.size()));
}

TEST_CASE_METHOD(Promoting, "accessors that disagree promote nothing", "[promotion]") {
  const accessor promoted{t, promote_private{}};
  statistics counts;
  SECTION("private and local") { counts = through(promoted, accessor{t, promote_local{}}); }
  SECTION("private and none") { counts = through(promoted, accessor{t}); }
  CHECK(counts.buffers_internalized == 0);
  CHECK(refusal_names(counts) == Names{"promotion_conflict"});
  CHECK(content(t) == ramp(3));
}

TEST_CASE("an accessor may not contradict its buffer's promotion", "[promotion]") {
  const buffer<int> to_private{items, promote_private{}};
  const buffer<int> to_local{items, promote_local{}};
  check_throws(errc::invalid, {"promote_"}, [&] { return accessor{to_private, promote_local{}}; });
  check_throws(errc::invalid, {"promote_"}, [&] { return accessor{to_local, promote_private{}}; });
  CHECK(accessor{to_local, promote_local{}}.size() == items);
}

TEST_CASE_METHOD(Promoting, "a cancelled fusion stores its promoted temporaries", "[promotion]") {
  fusion.start_fusion();
  q.parallel_for(items, add(), accessor{t, promote_private{}}, a, b);
  fusion.cancel_fusion();
  CHECK(content(t) == ramp(3));
}

TEST_CASE_METHOD(Promoting, "a work-group exchanges data through a local temporary",
                 "[promotion]") {
  const accessor promoted{t, promote_local{}};
  const statistics counts = fuse([&] {
    q.parallel_for(in_groups, add(), promoted, a, b);
    q.parallel_for(in_groups, reverse_groups(), out, promoted);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.buffers_internalized == 1);
  CHECK(content(out) == table([](int i) { return 3 * mirrored_in_group(i); }));
  CHECK(content(t) == repeated(-1));
}

TEST_CASE_METHOD(Promoting, "vectors are promoted", "[promotion]") {
  check_internalizes(R"(
    kernel void make(global int4 *t, global const int *a) {
      t[get_global_id(0)] = a[get_global_id(0)] * (int4)(1, 2, 3, 4);
    }
    kernel void use(global int *out, global const int *t) {
      size_t i = get_global_id(0);
      int4 v = vload4(i, t);
      out[i] = v.x + v.w * v.y;
    })",
                     16, promote_private{}, table([](int i) { return i + 8 * i * i; }));
}

TEST_CASE_METHOD(Promoting, "structs with arrays are promoted", "[promotion]") {
  const std::string source = R"(
    typedef struct { short tag; struct { int values[3]; } inner; } Item;
    kernel void make(global Item *t, global const int *a) {
      size_t i = get_global_id(0);
      t[i].tag = 5;
      for (int j = 0; j < 3; ++j) t[i].inner.values[j] = a[i] + j;
    }
    kernel void use(global int *out, global const Item *t) {
      size_t i = get_global_id(0);
      out[i] = t[i].tag + t[i].inner.values[0] * t[i].inner.values[2];
    })";
  const Ints expected = table([](int i) { return 5 + i * (i + 2); });
  check_internalizes(source, 16, promote_private{}, expected);
  check_internalizes(source, 16, promote_local{}, expected);
}

TEST_CASE_METHOD(Promoting, "several elements for each item are promoted", "[promotion]") {
  check_internalizes(R"(
    static void put(global int *where, int value) { *where = value; }
    kernel void make(global int *t, global const int *a) {
      size_t i = get_global_id(0);
      for (int j = 0; j < 4; ++j) put(t + 4 * i + j, a[i] * j);
    }
    kernel void use(global int *out, global const int *t) {
      size_t i = get_global_id(0);
      int sum = 0;
      for (int j = 0; j < 4; ++j) sum += t[4 * i + j];
      out[i] = sum;
    })",
                     16, promote_private{}, ramp(6));
}

TEST_CASE_METHOD(Promoting, "the temporaries of a diamond are all promoted", "[promotion]") {
  const buffer<int> top{items, promote_private{}};
  const buffer<int> left{items, promote_private{}};
  const buffer<int> right{items, promote_local{}};
  const statistics counts = fuse([&] {
    q.parallel_for(in_groups, add(), top, a, b);
    q.parallel_for(in_groups, multiply(), left, top, a);
    q.parallel_for(in_groups, add_value(), right, top, 1);
    q.parallel_for(in_groups, add(), out, left, right);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.buffers_internalized == 3);
  CHECK(content(out) == table([](int i) { return 3 * i * i + 3 * i + 1; }));
}

TEST_CASE_METHOD(Promoting, "a promotion that would change results is ignored", "[promotion]") {
  const accessor promoted{t, promote_private{}};
  const statistics counts = fuse([&] {
    q.parallel_for(items, increase(), promoted, a);
    q.parallel_for(items, reverse(), out, promoted);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(counts.buffers_internalized == 0);
  CHECK(counts.refusals.contains("promotion_ignored"));
  CHECK(content(out) == table([](int i) { return 254 - i; }));
}

TEST_CASE_METHOD(Promoting, "no_barriers is ignored where items exchange data", "[promotion]") {
  const auto submit = [&] {
    q.parallel_for(in_groups, increase(), t, a);
    q.parallel_for(in_groups, reverse_groups(), out, t);
  };
  const statistics counts = fuse(submit, property::no_barriers{});
  CHECK(counts.kernels_launched == 1);
  CHECK(refusal_names(counts) == Names{"no_barriers_ignored"});
  CHECK(content(out) == table([](int i) { return mirrored_in_group(i) - 1; }));
}

TEST_CASE_METHOD(Promoting, "a promotion that cannot be checked is trusted, and reported",
                 "[promotion]") {
  const kernel gather = kernel_of(R"(
    kernel void k(global int *out, global const int *t, global const int *index) {
      out[get_global_id(0)] = t[index[get_global_id(0)]];
    })");
  const accessor promoted{t, promote_private{}};
  const statistics counts = fuse([&] {
    q.parallel_for(items, add(), promoted, a, b);
    q.parallel_for(items, gather, out, promoted, a);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(refusal_names(counts) == Names{"property_trusted"});
  CHECK(content(out) == ramp(3));
}

TEST_CASE_METHOD(Fusing, "a temporary that dies during the fusion needs no property", "[dead]") {
  const auto through = [&](const auto &temporary) {
    q.parallel_for(items, add(), temporary, a, b);
    q.parallel_for(items, multiply(), out, temporary, a);
  };
  Ints on_host = repeated(-1);
  statistics counts;
  SECTION("a buffer") {
    counts = fuse([&] { through(buffer<int>{items}); });
  }
  SECTION("a buffer over host memory that is not copied back") {
    counts = fuse([&] {
      buffer temporary{on_host};
      temporary.set_write_back(false);
      through(temporary);
    });
  }
  SECTION("device memory") {
    counts = fuse([&] {
      int *temporary = malloc_device<int>(items, q);
      through(temporary);
      kweld::free(temporary, q);
    });
  }
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.buffers_internalized == 1);
  CHECK(content(out) == table([](int i) { return 3 * i * i; }));
  CHECK(on_host == repeated(-1));
}

TEST_CASE_METHOD(Fusing, "a buffer that a sub-buffer still reaches is not dead", "[dead]") {
  const statistics counts = fuse([&] {
    const buffer<int> parent{items};
    t = buffer{parent, id{0}, range{10}};
    q.parallel_for(items, add(), parent, a, b);
    q.parallel_for(items, multiply(), out, parent, a);
  });
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.buffers_internalized == 0);
  CHECK(content(t) == ramp(3, 10));
}

TEST_CASE_METHOD(Fusing, "a dead temporary is stored if a later launch needs it", "[dead]") {
  const statistics counts = fuse([&] {
    const buffer<int> temporary{items};
    q.parallel_for(items, add(), temporary, a, b);
    q.parallel_for(items, increase(), temporary, t);
    q.parallel_for(items, increase(), t, temporary);
    q.parallel_for(items, reverse(), out, temporary);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(counts.buffers_internalized == 0);
  CHECK(content(out) == table([](int i) { return 3 * (255 - i) - 1; }));
}

TEST_CASE_METHOD(Fusing, "stores that a later launch wholly overwrites are dropped", "[dead]") {
  const statistics counts = fuse([&] {
    q.parallel_for(items, add(), t, a, b);
    q.parallel_for(items, increase(), out, t);
    q.parallel_for(items, reverse(), t, out);
  });
  CHECK(counts.kernels_launched == 2);
  CHECK(counts.buffers_internalized == 1);
  CHECK(content(out) == table([](int i) { return 3 * i - 1; }));
  CHECK(content(t) == table([](int i) { return 3 * (255 - i) - 1; }));
}

} // namespace kweld::test
