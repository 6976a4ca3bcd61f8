// The API with no fusion: queues, buffers, unified shared memory and events.
#include "test/e2e/harness.h"

#include <thread>

namespace kweld::test {

TEST_CASE("selectors pick among the listed devices", "[api]") {
  const device chosen;
  CHECK(std::ranges::count(device::get_devices(), chosen) == 1);
  CHECK(queue().get_device() == chosen);
  CHECK(device([&](const device &each) { return each == chosen ? 1 : -1; }) == chosen);
  const bool is_opencl = chosen.get_backend() == backend::opencl;
  const std::string text =
      std::string(is_opencl ? "opencl" : "level_zero") + ":" + (chosen.is_gpu() ? "gpu" : "cpu");
  CHECK(device(device_selector{text}).get_backend() == chosen.get_backend());
  CHECK(chosen.get_info<info::device::supports_fusion>());
  CHECK_FALSE(chosen.get_info<info::device::name>().empty());
  CHECK_FALSE(chosen.has_extension("cl_khr"));
}

TEST_CASE("a buffer over host memory is copied back when it is destroyed", "[api]") {
  queue q;
  const Ints input = ramp();
  Ints result = repeated(0);
  Ints untouched = repeated(7);
  Ints elsewhere = repeated(0);
  {
    const buffer in{input};
    buffer out{result};
    buffer discarded{untouched};
    buffer<int> scratch{items};
    discarded.set_write_back(false);
    scratch.set_final_data(elsewhere.data());
    q.submit([&](handler &group) {
      group.set_args(accessor{out, group, write_only, no_init}, accessor{in, group, read_only}, in);
      group.parallel_for(range{items}, add());
    });
    q.parallel_for(items, add(), discarded, out, in);
    q.parallel_for(items, add(), scratch, discarded, in);
  }
  CHECK(input == ramp());
  CHECK(result == ramp(2));
  CHECK(untouched == repeated(7));
  CHECK(elsewhere == ramp(4));
}

TEST_CASE_METHOD(Fusing, "the host and the device see each other's writes", "[api]") {
  q.parallel_for(items, add(), t, a, b);
  t.get_host_access()[5] += 100;
  q.parallel_for(items, add(), out, t, a);
  CHECK(content(out) == table([](int i) { return 4 * i + (i == 5 ? 100 : 0); }));
}

TEST_CASE_METHOD(Fusing, "a command that conflicts with a live host accessor is refused", "[api]") {
  const host_accessor view{a, read_only};
  check_throws(errc::accessor, {"host_accessor"}, [&] { q.parallel_for(items, increase(), a, b); });
  q.parallel_for(items, increase(), t, accessor{a, read_only});
  CHECK(content(t) == table([](int i) { return i - 1; }));
}

TEST_CASE_METHOD(Fusing, "sub-buffers and ranged accessors start at any element", "[api]") {
  q.parallel_for(items, add(), out, a, a);
  const buffer part{out, id{3}, range{10}};
  q.parallel_for(10, add(), part, accessor{a, range{10}, id{101}, read_only}, b);
  CHECK(part.is_sub_buffer());
  CHECK(content(part) == table([](int i) { return 101 + 3 * i; }, 10));
  CHECK(content(out) == table([](int i) { return i >= 3 && i < 13 ? 92 + 3 * i : 2 * i; }));
}

TEST_CASE("the last dimension of a range is dimension 0 of the kernel", "[api]") {
  const kernel where = kernel_of(R"(
    kernel void k(global int *out) {
      size_t x = get_global_id(0), y = get_global_id(1);
      out[y * 8 + x] = 100 * y + x;
    })");
  queue q;
  const buffer grid = holding(repeated(-1, 32)).reinterpret<int>(range{4, 8});
  q.parallel_for(range{2, 5}, id{1, 3}, where, grid);
  const host_accessor view{grid, read_only};
  CHECK(view[{1, 3}] == 103);
  CHECK(view[{2, 7}] == 207);
  CHECK(std::ranges::count(content(grid), -1) == 22);
}

TEST_CASE("fills and copies keep to a ranged accessor's box", "[api]") {
  queue q;
  const buffer grid = holding(ramp(1, 12)).reinterpret<int>(range{3, 4});
  const buffer row = holding(repeated(0, 5));
  const accessor box{grid, range{2, 2}, id{1, 1}};
  Ints taken(4);
  q.submit([&](handler &group) { group.copy(box, taken.data()); }).wait();
  q.submit([&](handler &group) { group.copy(box, accessor{row, group}); });
  q.submit([&](handler &group) { group.fill(box, -1); });
  CHECK(taken == Ints{5, 6, 9, 10});
  CHECK(content(row) == Ints{5, 6, 9, 10, 0});
  CHECK(content(grid) == Ints{0, 1, 2, 3, 4, -1, -1, 7, 8, -1, -1, 11});
  q.submit([&](handler &group) { group.copy(taken.data(), box); });
  CHECK(content(grid) == ramp(1, 12));
}

TEST_CASE("device memory takes kernels, copies, and fills of any pattern", "[api][usm]") {
  queue q{property::queue::in_order{}};
  DeviceArray data(q, ramp(1, 12));
  q.fill(data.data, std::array{7, 8, 9}, 2);
  q.memset(data.data + 6, 0, sizeof(int));
  q.parallel_for(2, add_value(), data.data + 7, data.data + 1, 10);
  q.copy(data.data, data.data + 10, 2);
  CHECK(data.content() == Ints{7, 8, 9, 7, 8, 9, 0, 18, 19, 9, 7, 8});
  CHECK(get_pointer_type(data.data + 3, q) == usm::alloc::device);
  CHECK(get_pointer_type(&data, q) == usm::alloc::unknown);
}

TEST_CASE("shared and host memory are the host's too, where the device has them", "[api][usm]") {
  queue q;
  if (!q.get_device().has(aspect::usm_shared_allocations)) {
    check_throws(errc::feature_not_supported, {"shared"}, [&] { malloc_shared<int>(1, q); });
    return;
  }
  int *shared = malloc_shared<int>(items, q);
  int *host = malloc_host<int>(items, q);
  std::ranges::copy(ramp(), host);
  q.parallel_for(items, add(), shared, host, host).wait();
  CHECK(Ints(shared, shared + items) == ramp(2));
  kweld::free(shared, q);
  kweld::free(host, q);
}

TEST_CASE_METHOD(Fusing, "empty ranges, buffers and allocations do nothing", "[api]") {
  const buffer<int> none{0};
  void *nothing = malloc_device(0, q);
  const statistics counts = counted([&] {
    q.parallel_for(0, add(), none, a, b).wait();
    q.memset(nothing, 0, 0).wait();
    q.submit([](handler &) {}).wait();
  });
  kweld::free(nothing, q);
  CHECK(counts.kernels_launched == 0);
  CHECK(content(none).empty());
}

TEST_CASE_METHOD(Fusing, "buffers order the commands of several queues and threads", "[api]") {
  const kernel step = increase();
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      queue own;
      for (int i = 0; i < 25; ++i)
        own.parallel_for(items, step, b, accessor{a, read_only});
    });
  threads.clear();
  CHECK(content(b) == ramp(102));
}

TEST_CASE_METHOD(Fusing, "a kernel that uses groups gets a work-group size that divides", "[api]") {
  const kernel size =
      kernel_of("kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }");
  q.parallel_for(210, size, out);
  const int chosen = content(out).front();
  CHECK(chosen > 1);
  CHECK(210 % chosen == 0);
}

TEST_CASE("events of a profiling queue have ordered times", "[api]") {
  queue q{{property::queue::enable_profiling{}, property::queue::in_order{}}};
  const buffer data = holding(ramp());
  const event done = q.parallel_for(items, increase(), data, data);
  const auto start = done.get_profiling_info<info::event_profiling::command_start>();
  CHECK(done.get_profiling_info<info::event_profiling::command_submit>() <= start);
  CHECK(start < done.get_profiling_info<info::event_profiling::command_end>());
  CHECK(done.get_info<info::event::command_execution_status>() ==
        info::event_command_status::complete);

  check_throws(errc::invalid, {"enable_profiling"}, [&] {
    return queue()
        .parallel_for(items, increase(), data, data)
        .get_profiling_info<info::event_profiling::command_end>();
  });
}

TEST_CASE("the library exports the public API and nothing else", "[api]") {
  const Finished listed = run(
      {"sh", "-c", "nm -DC --defined-only \"$0\" | cut -c20-", build_dir() + "/lib/libkweld.so"});
  CHECK(occurrences(listed.out, "\n") > 40);
  CHECK(occurrences(listed.out, "kweld::fusion_wrapper::start_fusion()") == 1);
  for (const char *internal : {"\nstd::", "Engine", "Stream", "buffer_state::", "tl::"})
    CHECK(occurrences("\n" + listed.out, internal) == 0);
}

} // namespace kweld::test
