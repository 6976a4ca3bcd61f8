#include "tools/kweld/bench/chain.h"
#include "tools/kweld/bench/plain_chain.h"
#include "tools/kweld/bench/suites.h"

#include <algorithm>

namespace kweld::bench {
namespace {

/// Both chains' buffers must fit in half of the device's memory.
std::vector<std::size_t> chain8_sizes(const device &target, const Options &options) {
  const std::size_t bytes_per_item = 2 * (chain_inputs + chain8_length) * sizeof(float);
  const std::size_t fitting = target.get_info<info::device::global_mem_size>() / 2 / bytes_per_item;
  const int largest = options.quick ? 10 : target.is_gpu() ? 27 : 24;
  std::vector<std::size_t> sizes;
  for (const int power : {10, 14, 17, 20, 22, 24, 27})
    if (const std::size_t size = std::size_t{1} << power; power <= largest && size <= fitting)
      sizes.push_back(size);
  return sizes;
}

/// A speed means nothing unless the chain fused, and gave the same bits.
void verify_fusion(Chain8 &chain) {
  chain.run(Fusion::none);
  const std::vector<float> expected = chain.take_output();
  for (const Fusion fusion : {Fusion::keeping_stores, Fusion::internalizing}) {
    const statistics before = get_statistics();
    chain.run(fusion);
    if ((get_statistics() - before).kernels_launched != 1)
      throw std::runtime_error("chain8 did not become one kernel");
    if (chain.take_output() != expected)
      throw std::runtime_error("fusing changed chain8's results");
  }
}

double profile_fused(Chain8 &chain, queue &profiling, std::size_t items) {
  const auto [first, last] = chain.submit(profiling, Fusion::internalizing, items);
  const auto end = last.get_profiling_info<info::event_profiling::command_end>();
  const auto start = first.get_profiling_info<info::event_profiling::command_start>();
  return 1e-9 * static_cast<double>(end - start);
}

class Chain8Bench {
public:
  explicit Chain8Bench(const Options &options) : options_(options) {}

  Tables run() {
    const auto sizes = chain8_sizes(target_, options_);
    for (const std::size_t items : sizes) {
      Chain8 chain(commands_, items);
      PlainChain8 plain(context_, items);
      verify_fusion(chain);
      time_chains(chain, plain, items, best_group(plain, items));
      time_prime(chain, items);
      if (items <= std::size_t{1} << 20)
        time_host(chain, plain, items);
    }
    for (auto &row : groups_.rows)
      row.resize(groups_.columns.size(), "");
    return {speed_, host_, primes_, groups_};
  }

private:
  std::uint64_t best_group(PlainChain8 &plain, std::size_t items) {
    std::vector<std::uint64_t> groups = plain.group_sizes();
    if (options_.quick)
      groups.resize(1);
    std::vector<Contender> contenders;
    contenders.reserve(groups.size());
    for (const std::uint64_t group : groups)
      contenders.emplace_back([&plain, group] { return plain.profile_by_hand(group); });
    const auto times = sample(contenders, options_);
    groups_.columns.resize(1);
    auto &row = groups_.rows.emplace_back(1, count_cell(items));
    for (std::size_t i = 0; i < groups.size(); ++i) {
      groups_.columns.push_back(groups[i] == 0 ? "driver's choice" : std::to_string(groups[i]));
      row.push_back(median_cell(times[i]));
    }
    return groups[std::ranges::min_element(times, {}, median) - times.begin()];
  }

  void time_chains(Chain8 &chain, PlainChain8 &plain, std::size_t items, std::uint64_t group) {
    const auto ours = [&](Fusion fusion) { return timed([&, fusion] { chain.run(fusion); }); };
    const auto theirs = [&](const std::function<void()> &enqueue) {
      return timed([&plain, enqueue] {
        enqueue();
        plain.finish();
      });
    };
    const auto wall = sample({theirs([&] { plain.enqueue_eight(); }),
                              theirs([&] { plain.enqueue_by_hand(group); }),
                              ours(Fusion::keeping_stores), ours(Fusion::internalizing)},
                             options_);
    const auto kernels = sample({[&] { return plain.profile_by_hand(group); },
                                 [&] { return profile_fused(chain, profiling_, items); }},
                                options_);
    const auto &[unfused, by_hand, keeping, fused] = std::tie(wall[0], wall[1], wall[2], wall[3]);
    speed_.rows.push_back({count_cell(items), median_cell(unfused), median_cell(by_hand),
                           median_cell(fused), speedup_cell(unfused, fused),
                           speedup_cell(unfused, keeping), speedup_cell(by_hand, fused),
                           speedup_cell(kernels[0], kernels[1])});
  }

  void time_prime(Chain8 &chain, std::size_t round) {
    const auto is_prime = [](std::size_t number) {
      for (std::size_t divisor = 2; divisor * divisor <= number; ++divisor)
        if (number % divisor == 0)
          return false;
      return true;
    };
    std::size_t prime = round;
    while (!is_prime(prime))
      --prime;
    const auto times = sample({[&] { return profile_fused(chain, profiling_, round); },
                               [&] { return profile_fused(chain, profiling_, prime); }},
                              options_);
    primes_.rows.push_back({count_cell(round), count_cell(prime), median_cell(times[0]),
                            median_cell(times[1]), speedup_cell(times[0], times[1])});
  }

  void time_host(Chain8 &chain, PlainChain8 &plain, std::size_t items) {
    const auto burst = [](const std::function<void()> &enqueue, const std::function<void()> &wait) {
      constexpr int chains = 16;
      const double seconds = seconds_of([&] {
        for (int i = 0; i < chains; ++i)
          enqueue();
      });
      wait();
      return seconds / chains;
    };
    const auto times =
        sample({[&] { return burst([&] { plain.enqueue_eight(); }, [&] { plain.finish(); }); },
                [&] { return burst([&] { plain.enqueue_by_hand(0); }, [&] { plain.finish(); }); },
                [&] {
                  return burst([&] { chain.submit(commands_, Fusion::internalizing, items); },
                               [&] { commands_.wait(); });
                }},
               options_);
    host_.rows.push_back({count_cell(items), median_cell(times[0]), median_cell(times[1]),
                          median_cell(times[2]), speedup_cell(times[2], times[0])});
  }

  Options options_;
  device target_;
  queue commands_ = Chain8::make_queue(target_);
  queue profiling_ = Chain8::make_queue(target_, true);
  std::shared_ptr<Context> context_ = PlainChain8::default_context();

  Table speed_{"chain8 on " + device_title(target_),
               "From the first submission to the end of the wait. The baselines call the driver "
               "directly; the hand-fused kernel runs at its best work-group size. The last column "
               "compares the two kernels alone, on the device's clock.",
               {"elements", "unfused", "by hand", "kweld", "against unfused",
                "the same, keeping every store", "against by hand", "the same, kernel alone"}};
  Table host_{
      "Host time for a cached chain8",
      "The time to submit, without waiting, in bursts of 16 chains. kweld's covers eight "
      "submissions through the API, the look-up and the driver's launch. At small sizes the device "
      "keeps up with the host, and a launch may include waking it.",
      {"elements", "eight plain enqueues", "one plain enqueue", "kweld", "kweld's share of eight"}};
  Table primes_{"Fused chain8 at a prime size",
                "On the device's clock.",
                {"round size", "prime size", "round", "prime", "speed at the prime"}};
  Table groups_{"Hand-fused chain8 by work-group size", "On the device's clock.", {"elements"}};
};

} // namespace

Result<Tables> chain8_suite(const Options &options) { return Chain8Bench(options).run(); }

} // namespace kweld::bench
