// When a sequence is compiled again, and when it is not.
#include "test/e2e/harness.h"

#include <cmath>

namespace kweld::test {
namespace {

/// Its kernel is in no other test's sequences, so each test starts with a miss.
struct Caching : Fusing {
  static kernel own_copy(const std::string &body = "out[i] = a[i];",
                         const std::string &options = "") {
    const std::string source = "// " + Catch::getResultCapture().getCurrentTestName() + R"(
      kernel void k(global int *out, global const int *a) { size_t i = get_global_id(0);
      )" + body + "\n}";
    return program::from_source(device(), source, options).get_kernel("k");
  }

  /// out = copy(a) + value, in one launch. Gives the number of compilations.
  template <class Value = int>
  std::uint64_t compilations(const kernel &copy, const Value &value = 0, std::size_t count = items,
                             property_list properties = {}) {
    const auto submit = [&] {
      q.parallel_for(count, copy, t, a);
      q.parallel_for(count, add_value(), out, t, value);
    };
    const statistics counts = fuse(submit, properties);
    CHECK(counts.kernels_launched == 1);
    CHECK(counts.compilations + counts.memory_hits == 1);
    return counts.compilations;
  }
};

} // namespace

TEST_CASE_METHOD(Caching, "a sequence compiles once, whatever its buffers, sizes and scalars",
                 "[cache][C2]") {
  CHECK(compilations(own_copy()) == 1);
  for (const int count : {256, 97, 5000}) {
    a = holding(ramp(1, count + 1));
    t = buffer<int>(count);
    out = holding(repeated(-1, count + 1));
    CHECK(compilations(own_copy(), count, count) == 0);
    CHECK(content(out) == table([&](int i) { return i < count ? i + count : -1; }, count + 1));
  }
}

TEST_CASE_METHOD(Caching, "another wiring, promotion or barrier flag compiles again",
                 "[cache][C1]") {
  const kernel copy = own_copy();
  CHECK(compilations(copy) == 1);
  CHECK(compilations(copy, 0, items, property::no_barriers{}) == 1);
  t = buffer<int>{items, property::promote_private{}};
  CHECK(compilations(copy) == 1);
  CHECK(compilations(copy) == 0);

  t = holding(repeated(-1));
  const statistics rewired = fuse([&] {
    q.parallel_for(items, copy, t, b);
    q.parallel_for(items, add_value(), b, t, 1);
  });
  CHECK(rewired.compilations == 1);
  CHECK(content(b) == table([](int i) { return 2 * i + 1; }));
}

TEST_CASE_METHOD(Caching, "another body, definition or included file compiles again",
                 "[cache][C3]") {
  const auto check_gives = [&](const kernel &scale, int factor) {
    CHECK(compilations(scale) == 1);
    CHECK(content(out) == ramp(factor));
  };
  check_gives(own_copy("out[i] = 2 * a[i];"), 2);
  check_gives(own_copy("out[i] = 3 * a[i];"), 3);
  check_gives(own_copy("out[i] = F * a[i];", "-DF=2"), 2);
  check_gives(own_copy("out[i] = F * a[i];", "-DF=3"), 3);

  const TempDir folder;
  const auto including = [&](const std::string &text) {
    write_text(folder / "body.h", text);
    return own_copy("#include \"body.h\"", "-I " + folder.path());
  };
  const kernel before_the_edit = including("out[i] = 2 * a[i];");
  check_gives(including("out[i] = 3 * a[i];"), 3);
  check_gives(before_the_edit, 2);
}

TEST_CASE_METHOD(Caching, "each value of a declared constant compiles once", "[cache][C5]") {
  const kernel copy = own_copy();
  CHECK(compilations(copy, constant(1)) == 1);
  CHECK(compilations(copy, constant(2)) == 1);
  CHECK(content(out) == table([](int i) { return i + 2; }));
  CHECK(compilations(copy, constant(1)) == 0);
  CHECK(content(out) == table([](int i) { return i + 1; }));
}

TEST_CASE_METHOD(Fusing, "constants are compared by their bits, without padding", "[cache][C5]") {
  const kernel store = kernel_of(R"(
    typedef struct { char tag; float value; } Padded;
    kernel void k(global int *out, Padded given) {
      out[get_global_id(0)] = as_int(given.value) + given.tag;
    })");
  struct Padded {
    char tag;
    std::array<char, 3> padding;
    float value;
  };
  const auto compilations = [&](float value, char padding) {
    const statistics counts = fuse([&] {
      q.parallel_for(items, store, t, constant(Padded{1, {padding, padding, padding}, value}));
      q.parallel_for(items, add_value(), out, t, -1);
    });
    CHECK(counts.kernels_launched == 1);
    CHECK(content(out) == repeated(std::bit_cast<int>(value)));
    return counts.compilations;
  };
  CHECK(compilations(0.0F, 0) == 1);
  CHECK(compilations(0.0F, 77) == 0);
  CHECK(compilations(-0.0F, 0) == 1);
  CHECK(compilations(NAN, 0) == 1);
  CHECK(compilations(NAN, 5) == 0);
}

TEST_CASE_METHOD(Caching, "child: compile every time", "[.]") {
  for (int round = 0; round < 3; ++round)
    CHECK(compilations(own_copy()) == 1);
}

TEST_CASE("with caching off every fusion compiles and nothing is stored", "[cache]") {
  run_hidden_case("child: compile every time", {"SYCL_ENABLE_FUSION_CACHING=0"});
}

} // namespace kweld::test
