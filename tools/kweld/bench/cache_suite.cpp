#include "cache/disk_store.h"
#include "support/files.h"
#include "tools/kweld/bench/chain.h"
#include "tools/kweld/bench/local_server.h"
#include "tools/kweld/bench/plain_chain.h"
#include "tools/kweld/bench/suites.h"

#include <cstdlib>
#include <future>
#include <random>
#include <unistd.h>

namespace kweld::bench {
namespace {

constexpr std::size_t first_launch_items = 1024;

/// A place under the suite's own cache folder, which is removed afterwards.
std::string scratch(const std::string &name) {
  const char *folder = std::getenv("KWELD_CACHE_DIR");
  return std::string(folder ? folder : "/dev/null") + "/" + name;
}

void use_caches(const std::string &ours, const std::string &drivers) {
  for (const char *variable : {"POCL_CACHE_DIR", "CUDA_CACHE_PATH", "NEO_CACHE_DIR"})
    setenv(variable, scratch("driver-" + drivers).c_str(), 1);
  setenv("KWELD_CACHE_DIR", scratch("kweld-" + ours).c_str(), 1);
}

double first_fused_launch() {
  const queue commands = Chain8::make_queue();
  std::optional<Chain8> chain;
  const double seconds =
      seconds_of([&] { chain.emplace(commands, first_launch_items).run(Fusion::internalizing); });
  if (get_statistics().kernels_launched != 1)
    throw std::runtime_error("chain8 did not fuse");
  return seconds;
}

double first_plain_launches() {
  const auto context = PlainChain8::default_context();
  std::optional<PlainChain8> chain;
  return seconds_of([&] {
    chain.emplace(context, first_launch_items).enqueue_eight();
    chain->finish();
  });
}

double timed_in_new_process(double (*measure)(), const std::string &ours,
                            const std::string &drivers) {
  return measure_in_new_process([&] {
    use_caches(ours, drivers);
    return measure();
  });
}

Table first_launch_table(const Options &options) {
  Samples cold;
  Samples warm;
  Samples imported;
  Samples plain;
  timed_in_new_process(first_plain_launches, "plain", "plain");
  for (int round = 0; round < (options.quick ? 1 : 5); ++round) {
    const std::string name = std::to_string(round);
    cold.push_back(timed_in_new_process(first_fused_launch, name, name));
    warm.push_back(timed_in_new_process(first_fused_launch, name, name));
    imported.push_back(timed_in_new_process(first_fused_launch, name, name + "-empty"));
    plain.push_back(timed_in_new_process(first_plain_launches, "plain", "plain"));
  }
  const auto row = [&](const char *name, const Samples &samples) {
    return std::vector<Cell>{name, median_cell(samples), speedup_cell(cold, samples),
                             speedup_cell(plain, samples)};
  };
  return {"The first launch of a new process",
          "From building chain8's program to its first result, with the device already open. "
          "Medians of " +
              std::to_string(cold.size()) + " rounds.",
          {"process", "time", "against cold", "against unfused"},
          {row("fused, both caches cold", cold), row("fused, warm disk", warm),
           row("fused, warm disk, the driver's cache empty", imported),
           row("unfused on the driver alone, its cache warm", plain)}};
}

Contender lookups_among(std::size_t entries) {
  const auto store =
      std::make_shared<cache::DiskStore>(scratch("of-" + std::to_string(entries)), UINT64_MAX);
  std::vector<Digest> keys(entries);
  for (std::size_t i = 0; i < entries; ++i) {
    keys[i] = digest_of(std::to_string(i));
    or_throw(store->put({.key = keys[i], .payload = std::string(3500, 'x')}));
  }
  return [store, keys, random = std::mt19937()]() mutable {
    constexpr int lookups = 500;
    return seconds_of([&] {
             for (int i = 0; i < lookups; ++i)
               if (!or_throw(store->get(keys[random() % keys.size()])))
                 throw std::runtime_error("an entry is missing");
           }) /
           lookups;
  };
}

Table lookup_table(const Options &options) {
  const std::size_t few = 100;
  const std::size_t many = options.quick ? 1000 : 100'000;
  const std::vector<Contender> stores{lookups_among(few), lookups_among(many)};
  // Otherwise the kernel is still writing the entries out while they are read.
  syncfs(open_to_read(scratch("")).get());
  const std::vector<Samples> times = sample(stores, options);
  return {"A lookup on disk",
          "Reading and checking a random entry of 3.5 kB, the size of a plan, from the operating "
          "system's page cache.",
          {"entries", "time", "against the small store"},
          {{count_cell(few), median_cell(times[0]), ratio_cell(1)},
           {count_cell(many), median_cell(times[1]), speedup_cell(times[1], times[0])}}};
}

/// Runs two sequences, and gives the number that it compiled.
double fleet_worker(int number, const std::string &port) {
  use_caches("worker-" + std::to_string(number), "fleet");
  setenv("KWELD_CACHE_URL", ("redis://127.0.0.1:" + port).c_str(), 1);
  Chain8 chain(Chain8::make_queue(), first_launch_items);
  chain.run(Fusion::internalizing);
  chain.run(Fusion::keeping_stores);
  if (get_statistics().kernels_launched != 2)
    throw std::runtime_error("chain8 did not fuse");
  return get_statistics().compilations;
}

Table fleet_table(const Options &options) {
  Table table{"Workers that share a server",
              "Processes with empty disk stores start together, beside a valkey-server on "
              "loopback.",
              {"workers", "sequences", "compilations"}};
  LocalServer server(scratch(""));
  if (const Result<> started = server.start(); !started) {
    table.method = "Not measured: " + started.error().message;
    return table;
  }

  std::vector<std::future<double>> workers(options.quick ? 2 : 16);
  for (int i = 0; i < std::ssize(workers); ++i)
    workers[i] = std::async(std::launch::async, measure_in_new_process,
                            [&, i] { return fleet_worker(i, server.port()); });
  std::uint64_t compilations = 0;
  for (auto &worker : workers)
    compilations += worker.get();
  table.rows = {{count_cell(workers.size()), count_cell(2), count_cell(compilations)}};
  return table;
}

} // namespace

Result<Tables> cache_suite(const Options &options) {
  return Tables{first_launch_table(options), fleet_table(options), lookup_table(options)};
}

} // namespace kweld::bench
