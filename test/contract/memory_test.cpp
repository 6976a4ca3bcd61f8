#include "test/contract/rig.h"

#include <numeric>

namespace kweld::test::contract {

TEST_CASE("Every kind of memory is written, computed on, copied and read") {
  const Rig &rig = each_rig();
  const auto add = rig.kernel("add");
  for (const MemoryKind from : rig.memory_kinds()) {
    for (const MemoryKind to : rig.memory_kinds()) {
      CAPTURE(from, to);
      const auto source = rig.upload({1, 2, 3, 4}, from);
      const auto target = rig.upload({0, 0, 0, 0}, to);
      must(launch(rig.queue, add, {pointer(source), value(10)}, items(4)));
      must(rig.queue->copy(*target, 4, *source, 8, 8, {}));
      CHECK(rig.download(target) == Ints{0, 13, 14, 0});
    }
  }
}

TEST_CASE("The host reaches host and shared memory directly") {
  const Rig &rig = each_rig();
  for (const MemoryKind kind : {MemoryKind::host, MemoryKind::shared}) {
    if (!rig.context->supports(kind)) {
      fails(rig.context->allocate(kind, 4), ErrorKind::unsupported);
      continue;
    }
    const auto memory = must(rig.context->allocate(kind, 4));
    int &number = *static_cast<int *>(memory->address());
    number = 5;
    must(launch(rig.queue, rig.kernel("add"), {pointer(memory), value(1)}, items(1)));
    must(rig.queue->finish());
    CHECK(number == 6);
  }
}

TEST_CASE("Allocations of zero bytes are distinct, aligned and usable") {
  const Rig &rig = each_rig();
  for (const MemoryKind kind : rig.memory_kinds()) {
    CAPTURE(kind);
    const auto one = must(rig.context->allocate(kind, 0));
    const auto other = must(rig.context->allocate(kind, 0));
    CHECK(one->size() == 0);
    CHECK((one->address() == other->address()) == (kind == MemoryKind::buffer));
    CHECK(reinterpret_cast<std::uintptr_t>(one->address()) % 128 == 0);
    DriverEventPtr done;
    must(rig.queue->fill(*one, 0, 0, "x", {}));
    must(rig.queue->copy(*one, 0, *other, 0, 0, {}));
    must(rig.queue->write(*one, 0, nullptr, 0, {}));
    must(rig.queue->read(nullptr, *one, 0, 0, {}));
    must(launch(rig.queue, rig.kernel("add"), {pointer(one), value(1)}, items(0), signals(done)));
    CHECK(done->wait());
  }
}

TEST_CASE("A fill repeats a pattern of any size within its range alone") {
  const Rig &rig = each_rig();
  std::string bytes(128, '\0');
  std::iota(bytes.begin(), bytes.end(), 1);
  for (const MemoryKind kind : rig.memory_kinds()) {
    for (std::size_t size = 1; size <= bytes.size(); size *= 2) {
      CAPTURE(kind, size);
      const auto memory = rig.upload(Ints(128), kind);
      must(rig.queue->fill(*memory, 128, 256, bytes.substr(0, size), {}));
      Ints expected(128);
      for (std::size_t i = 0; i < 256; ++i)
        reinterpret_cast<char *>(expected.data())[128 + i] = bytes[i % size];
      CHECK(rig.download(memory) == expected);
    }
  }
}

TEST_CASE("A copy or fill out of bounds is an error and changes nothing") {
  const Rig &rig = each_rig();
  for (const MemoryKind kind : rig.memory_kinds()) {
    const auto small = rig.upload({1, 2}, kind);
    const auto large = rig.upload({3, 4, 5, 6}, kind);
    Ints host{7, 8, 9};
    DriverQueue &queue = *rig.queue;
    for (const auto &result :
         {queue.fill(*small, 4, 8, "x", {}), queue.fill(*small, UINT64_MAX, 2, "x", {}),
          queue.copy(*small, 0, *large, 0, 12, {}), queue.copy(*large, 0, *small, 4, 8, {}),
          queue.read(host.data(), *small, 0, 12, {}), queue.write(*small, 12, host.data(), 0, {})})
      fails(result, ErrorKind::invalid_argument, "allocation of 8 bytes");
    CHECK(rig.download(small) == Ints{1, 2});
    CHECK(rig.download(large) == Ints{3, 4, 5, 6});
    CHECK(host == Ints{7, 8, 9});
  }
}

TEST_CASE("A copy within one allocation works unless it overlaps itself") {
  const Rig &rig = each_rig();
  for (const MemoryKind kind : rig.memory_kinds()) {
    CAPTURE(kind);
    const auto memory = rig.upload({1, 2, 3, 4}, kind);
    fails(rig.queue->copy(*memory, 4, *memory, 0, 8, {}), ErrorKind::invalid_argument);
    must(rig.queue->copy(*memory, 8, *memory, 0, 8, {}));
    CHECK(rig.download(memory) == Ints{1, 2, 1, 2});
  }
}

TEST_CASE("An allocation larger than any device is out of memory") {
  const Rig &rig = each_rig();
  for (const MemoryKind kind : rig.memory_kinds())
    fails(rig.context->allocate(kind, std::uint64_t{1} << 60), ErrorKind::out_of_memory);
}

} // namespace kweld::test::contract
