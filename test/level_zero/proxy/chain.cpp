// A plain Level Zero program: eight kernels in a chain, on an immediate list or on a closed one.
#include "test/level_zero/proxy/host.h"

#include <chrono>
#include <cstdio>

namespace {

using namespace kweld::test::proxy;

void run_chain(std::uint32_t items, int iterations, bool closed) {
  Host host(0, (items + group_size - 1) / group_size * group_size);
  int *values = host.array();
  int *temporary = host.array();
  auto *list = closed ? host.ordinary_list(false) : host.immediate_list(false);
  const auto append_step = [&] {
    for (int i = 0; i < 4; ++i) {
      host.run(list, host.add, temporary, values, i);
      ok(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
      host.run(list, host.times, values, temporary, -1);
      ok(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    }
  };
  if (closed) {
    append_step();
    ok(zeCommandListClose(list));
  }

  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < iterations; ++i) {
    if (closed) {
      host.submit(list);
      host.await_fence();
    } else {
      append_step();
      ok(zeCommandListHostSynchronize(list, UINT64_MAX));
    }
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  unsigned checksum = 0;
  for (const int value : host.read(values))
    checksum = 31 * checksum + value;
  std::printf("checksum %08x\nseconds %.6f\n", checksum, time.count());
}

} // namespace

int main(int argc, char **argv) try {
  const std::string list = argc == 4 ? argv[3] : "";
  if (list != "immediate" && list != "closed") {
    std::fprintf(stderr, "usage: %s N ITERATIONS immediate|closed\n", argv[0]);
    return 2;
  }
  run_chain(std::stoul(argv[1]), std::stoi(argv[2]), list == "closed");
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
