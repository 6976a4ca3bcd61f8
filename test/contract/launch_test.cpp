#include "test/contract/rig.h"

#include <future>

namespace kweld::test::contract {
namespace {

Ints expected_coordinates(const NdRange &range) {
  const auto &[first, size] = std::tie(range.offset, range.global);
  Ints numbers;
  for (auto z = first[2]; z < first[2] + size[2]; ++z)
    for (auto y = first[1]; y < first[1] + size[1]; ++y)
      for (auto x = first[0]; x < first[0] + size[0]; ++x)
        numbers.push_back(static_cast<int>(z * 10000 + y * 100 + x));
  return numbers;
}

} // namespace

TEST_CASE("A launch without a group size runs exactly its items") {
  const Rig &rig = each_rig();
  for (const std::size_t count : {1, 97, 1000, 4099}) {
    CAPTURE(count);
    const auto data = rig.upload(Ints(count + 64));
    must(launch(rig.queue, rig.kernel("add"), {pointer(data), value(1)}, items(count)));
    Ints expected(count, 1);
    expected.resize(count + 64);
    CHECK(rig.download(data) == expected);
  }
}

TEST_CASE("Items see their ids in each dimension, and an offset lasts for one launch") {
  const Rig &rig = each_rig();
  const auto kernel = rig.kernel("coordinates");
  for (const NdRange &range :
       {NdRange{1, {5, 1, 1}, {3, 0, 0}}, NdRange{2, {7, 3, 1}},
        NdRange{3, {4, 6, 2}, {1, 20, 9}, {2, 3, 1}}, NdRange{3, {3, 5, 7}}}) {
    const Ints expected = expected_coordinates(range);
    const auto out = rig.upload(Ints(expected.size()));
    const auto launched = launch(rig.queue, kernel, {pointer(out)}, range);
    if (!launched && range.offset != Extent{}) {
      fails(launched, ErrorKind::unsupported, "global offset");
      continue;
    }
    must(launched);
    CHECK(rig.download(out) == expected);
  }
}

TEST_CASE("Each work-group has its own local memory") {
  const Rig &rig = each_rig();
  const auto data = rig.upload({1, 2, 3, 4, 5, 6});
  must(launch(rig.queue, rig.kernel("reverse_groups"), {pointer(data), local_memory(12)},
              items(6, 3)));
  CHECK(rig.download(data) == Ints{3, 2, 1, 6, 5, 4});
}

TEST_CASE("A kernel that requires a group size gets it unasked") {
  const Rig &rig = each_rig();
  const auto out = rig.upload(Ints(64));
  must(launch(rig.queue, rig.kernel("in_eights"), {pointer(out)}, items(64)));
  CHECK(rig.download(out) == Ints(64, 8));
}

TEST_CASE("A kernel runs in groups as large as it says it can") {
  const Rig &rig = each_rig();
  const auto add = rig.kernel("add");
  const auto size =
      std::min(add->limits().max_group_size, rig.context->device().max_group_extent[0]);
  const auto data = rig.upload(Ints(size));
  must(launch(rig.queue, add, {pointer(data), value(3)}, items(size, size)));
  CHECK(rig.download(data) == Ints(size, 3));
}

TEST_CASE("A bad launch is an error, runs nothing and leaves the queue usable") {
  const Rig &rig = each_rig();
  const auto add = rig.kernel("add");
  const auto too_large = rig.context->device().max_group_size * 2;
  const auto data = rig.upload(Ints(too_large));
  const auto try_add = [&](const NdRange &range) {
    return launch(rig.queue, add, {pointer(data), value(1)}, range);
  };
  fails(try_add(items(too_large, too_large)), ErrorKind::invalid_argument);
  fails(try_add(items(10, 4)), ErrorKind::invalid_argument);
  fails(launch(rig.queue, add, {pointer(data)}, items(1)), ErrorKind::kernel_argument, "takes 2");
  fails(launch(rig.queue, rig.kernel("in_eights"), {pointer(data)}, items(16, 4)),
        ErrorKind::invalid_argument);
  // NVIDIA's driver accepts an empty local argument.
  if (rig.context->device().format != CodeFormat::ptx)
    fails(
        launch(rig.queue, rig.kernel("reverse_groups"), {pointer(data), local_memory(0)}, items(1)),
        ErrorKind::kernel_argument);

  must(try_add(items(too_large)));
  CHECK(rig.download(data) == Ints(too_large, 1));
}

TEST_CASE("More local memory than the device has is an error") {
  const Rig &rig = each_rig();
  const auto too_much = rig.context->device().local_memory_bytes + 1;
  fails(launch(rig.queue, rig.kernel("reverse_groups"),
               {pointer(rig.upload({0})), local_memory(too_much)}, items(1)),
        ErrorKind::invalid_argument, "local memory");
}

TEST_CASE("A pointer may be null or point inside its allocation") {
  const Rig &rig = each_rig();
  const auto kernel = rig.kernel("read_or_minus_one");
  Ints values(512);
  values[256] = 9;
  for (const MemoryKind kind : rig.memory_kinds()) {
    CAPTURE(kind);
    const auto in = rig.upload(values, kind);
    const auto out = rig.upload({0});
    must(launch(rig.queue, kernel, {pointer(out), pointer(in, 256 * sizeof(int))}, items(1)));
    CHECK(rig.download(out) == Ints{9});
    must(launch(rig.queue, kernel, {pointer(out), {ArgumentKind::null_pointer}}, items(1)));
    CHECK(rig.download(out) == Ints{-1});
  }
}

TEST_CASE("A kernel reaches memory through a pointer inside a value") {
  const Rig &rig = each_rig();
  struct Indirect {
    void *address;
    int amount;
  };
  for (const MemoryKind kind : rig.memory_kinds()) {
    if (kind == MemoryKind::buffer)
      continue;
    const auto data = rig.upload({1, 2}, kind);
    must(launch(rig.queue, rig.kernel("add_indirectly"), {value(Indirect{data->address(), 5})},
                items(2)));
    CHECK(rig.download(data) == Ints{6, 7});
  }
}

TEST_CASE("Threads that share a kernel and a queue each launch their own arguments") {
  const Rig &rig = each_rig();
  const auto add = rig.kernel("add");
  const auto work = [&](int amount, const QueuePtr &queue) {
    const auto data = rig.upload(Ints(amount));
    for (int i = 0; i < 200; ++i)
      must(launch(queue, add, {pointer(data), value(amount)}, items(amount)));
    must(queue->finish());
    return rig.download(data);
  };
  std::vector<std::future<Ints>> results(4);
  for (int thread = 0; thread < 4; ++thread)
    results[thread] =
        std::async(std::launch::async, work, thread + 1, thread < 2 ? rig.queue : rig.make_queue());
  for (int thread = 0; thread < 4; ++thread)
    CHECK(results[thread].get() == Ints(thread + 1, 200 * (thread + 1)));
}

} // namespace kweld::test::contract
