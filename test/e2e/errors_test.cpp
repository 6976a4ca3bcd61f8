// Bad input gets an exception that names the cause, and a broken compiler costs only a fusion.
#include "test/e2e/harness.h"

namespace kweld::test {

TEST_CASE("a kernel that does not compile gives the compiler's message and line", "[errors]") {
  check_throws(errc::build, {"undeclared", "missing_name", ":3:"}, [] {
    program::from_source(device(), "kernel void k(global int *out) {\n\n  *out = missing_name;\n}");
  });
}

TEST_CASE("an unknown kernel name lists the names there are", "[errors]") {
  const program built = program::from_source(device(), "kernel void only_one(global int *p) {}");
  CHECK(built.get_kernel_names() == Names{"only_one"});
  check_throws(errc::invalid, {"other", "only_one"}, [&] { return built.get_kernel("other"); });
}

TEST_CASE("damaged SPIR-V is refused", "[errors][spirv]") {
  const auto whole = spirv_of("kernel void k(global int *p) { p[get_global_id(0)] = 1; }");
  auto wrong_magic = whole;
  wrong_magic[0] = std::byte{0xff};
  const std::span<const std::byte> bytes = whole;
  for (const auto module : {bytes.first(0), bytes.first(7), bytes.first(whole.size() - 8),
                            std::span<const std::byte>(wrong_magic)})
    check_throws(errc::build, {"SPIR-V"}, [&] { program::from_spirv(device(), module); });
  CHECK(program::from_spirv(device(), whole).get_kernel_names() == Names{"k"});
}

TEST_CASE("a missing device is named", "[errors]") {
  check_throws(errc::runtime, {"opencl:99"}, [] { return device(device_selector{"opencl:99"}); });
  check_throws(errc::runtime, {"abacus"}, [] { return queue(device_selector{"abacus"}); });
  check_throws(errc::runtime, {"rejects"}, [] { return queue([](const device &) { return -1; }); });
}

TEST_CASE_METHOD(Fusing, "wrong arguments are refused, and the fusion goes on", "[errors]") {
  const buffer floats = holding(Floats(items));
  Ints on_host(items);
  const auto refused = [&](const Names &words, const auto &...arguments) {
    check_throws(errc::kernel_argument, words,
                 [&] { q.parallel_for(items, add_value(), arguments...); });
  };
  const statistics counts = fuse([&] {
    q.parallel_for(items, add(), t, a, b);
    refused({"add_value", "3", "2"}, out, a);
    refused({"add_value", "3", "4"}, out, a, 1, 2);
    refused({"argument 2", "int value", "floating-point"}, out, a, 1.0F);
    refused({"add_value", "2"}, out, a, std::int64_t{1});
    refused({"add_value", "2"}, out, a, b);
    refused({"add_value", "1"}, out, 1, 1);
    refused({"add_value", "1"}, out, local_accessor<int>(4), 1);
    refused({"argument 0", "reinterpret"}, floats, a, 1);
    refused({"argument 1", "unified shared memory"}, out, on_host.data(), 1);
    check_throws(errc::kernel_argument, {"argument 0", "not set"}, [&] {
      q.submit([&](handler &group) {
        group.set_arg(1, a);
        group.single_task(add_value());
      });
    });
    q.parallel_for(items, multiply(), out, t, a);
  });
  CHECK(counts.kernels_submitted == 2);
  CHECK(counts.kernels_launched == 1);
  CHECK(content(out) == table([](int i) { return 3 * i * i; }));
}

TEST_CASE_METHOD(Fusing, "work-groups that the device cannot run are refused", "[errors]") {
  const std::size_t too_many = 2 * q.get_device().get_info<info::device::max_work_group_size>();
  for (const nd_range<1> &shape : {nd_range<1>{100, 7}, {100, 0}, {too_many, too_many}})
    check_throws(errc::nd_range, {"add"}, [&] { q.parallel_for(shape, add(), out, a, b); });
}

TEST_CASE_METHOD(Fusing, "memory out of bounds is refused", "[errors]") {
  DeviceArray data(q, ramp());
  const buffer grid = a.reinterpret<int>(range{16, 16});
  check_throws(errc::invalid, {"overrun"}, [&] { return buffer{a, id{250}, range{7}}; });
  check_throws(errc::invalid, {"overrun"}, [&] { return accessor{a, range{2}, id{SIZE_MAX}}; });
  check_throws(errc::invalid, {"contiguous"}, [&] { return buffer{grid, id{0, 0}, range{2, 2}}; });
  check_throws(errc::invalid, {"reinterpreted"}, [&] { return a.reinterpret<char>(range{3}); });
  check_throws(errc::invalid, {"too large"}, [] { return buffer<int>{SIZE_MAX / 2}; });
  check_throws(errc::invalid, {"overrun"}, [&] { q.fill(data.data + 1, 0, items); });
  check_throws(errc::invalid, {"overlap"}, [&] { q.copy(data.data, data.data + 1, 2); });
  check_throws(errc::invalid, {"null"}, [&] { q.memcpy(data.data, nullptr, 4); });
  check_throws(errc::invalid, {"start"}, [&] { kweld::free(data.data + 1, q); });
  check_throws(errc::invalid, {"overruns"}, [&] {
    q.submit([&](handler &group) { group.copy(accessor{a}, accessor{b, range{3}}); });
  });
  CHECK(malloc_device<int>(SIZE_MAX / 8, q) == nullptr);
  CHECK(data.content() == ramp());
}

TEST_CASE_METHOD(Fusing, "a command group holds one command", "[errors]") {
  check_throws(errc::invalid, {"only one"}, [&] {
    q.submit([&](handler &group) {
      group.fill(accessor{out, group}, 1);
      group.fill(accessor{out, group}, 2);
    });
  });
  CHECK(content(out) == repeated(-1));
}

} // namespace kweld::test
