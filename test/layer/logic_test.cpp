#include "runtime/layer/cut_finder.h"
#include "runtime/layer/difference.h"
#include "runtime/layer/trial.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace kweld::layer {
namespace {

using namespace std::chrono_literals;

/// How often each batch, as its phase and its length, came out of a loop.
using Batches = std::map<std::pair<std::size_t, std::size_t>, int>;

/// Each launch but an iteration's first is the last to use a temporary of the one before.
Batches cut_loop(std::size_t period, std::size_t first_phase, bool releases,
                 std::size_t drain_every = 0) {
  CutFinder cuts;
  Batches batches;
  const auto note = [&](std::size_t count) {
    if (count > 0)
      ++batches[{(cuts.begin() - count + first_phase) % period, count}];
  };
  for (std::size_t i = 0; i < 200 * std::max<std::size_t>(period, 32); ++i) {
    const auto phase = static_cast<std::uint32_t>((i + first_phase) % period);
    cuts.push(mix(0, phase % 5), mix(1, phase));
    note(cuts.cut_if_due());
    REQUIRE(cuts.end() - cuts.begin() <= max_request_launches);
    if (releases && phase > 0 && i > 0)
      cuts.note_temporary(i - 1, i);
    while (drain_every != 0 && (i + 1) % drain_every == 0 && cuts.begin() < cuts.end())
      note(cuts.cut_to_drain());
  }
  return batches;
}

std::pair<std::size_t, std::size_t> commonest(const Batches &batches) {
  return std::ranges::max_element(batches, {}, &Batches::value_type::second)->first;
}

/// Gives the verdict, and the number of batches that ran unfused.
std::pair<std::optional<Trial::Verdict>, int> try_plan(Trial::Duration fused,
                                                       Trial::Duration unfused, int batches) {
  Trial trial;
  int unfused_batches = 0;
  for (int i = 0; i < batches; ++i)
    if (const auto turn = trial.next_turn(); turn == Trial::Turn::time_fused)
      trial.add_time(turn, fused);
    else if (turn == Trial::Turn::time_unfused)
      trial.add_time(turn, unfused_batches++ == 0 ? 1s : unfused);
  return {trial.verdict(), unfused_batches};
}

template <class T> std::string bytes_of(std::initializer_list<T> values) {
  return {reinterpret_cast<const char *>(values.begin()), values.size() * sizeof(T)};
}

} // namespace

TEST_CASE("A loop is cut between its iterations, wherever it is entered") {
  const std::size_t period = GENERATE(1, 2, 7, 26, 100, 128);
  const Batches batches = cut_loop(period, GENERATE(0, 3, 25) % period, true);
  const auto [phase, count] = commonest(batches);
  CHECK(phase == 0);
  CHECK(count % period == 0);
  CHECK((count > period || period > 16));
  CHECK(std::ranges::count_if(batches, [](const auto &batch) { return batch.second > 1; }) == 1);
  CHECK(batches.size() <= 3);
}

TEST_CASE("A loop that releases nothing returns to its phase after each wait") {
  const Batches batches = cut_loop(15, 0, false, 401);
  CHECK(batches.at(commonest(batches)) > 150);
}

TEST_CASE("A loop too long for one batch still settles on few") {
  const Batches batches = cut_loop(GENERATE(129, 300, 701), 11, true);
  CHECK(batches.size() <= 10);
}

TEST_CASE("A plan slower than its parts is dropped, and others are kept") {
  CHECK(try_plan(12ms, 10ms, 100).first == Trial::Verdict::drop);
  CHECK(try_plan(10ms, 10ms, 100).first == Trial::Verdict::keep);
  CHECK(try_plan(10ms, 500ms, 100) == std::pair(std::optional(Trial::Verdict::keep), 2));
}

TEST_CASE("A plan that has hardly run is not yet run unfused to time it") {
  CHECK(try_plan(1ms, 100ms, 100).second == 0);
}

TEST_CASE("Floating-point values differ by ulps, and integers by any bit") {
  const ElementType single = element_type_of("float4*");
  const std::string exact = bytes_of({NAN, 1.0F, -0.0F});
  const std::string close =
      bytes_of({-NAN, std::nextafter(std::nextafter(1.0F, 2.0F), 2.0F), 0.0F});
  CHECK(first_difference(close, exact, single, 0)->index == 1);
  CHECK(first_difference(close, exact, single, 1)->values ==
        "1.00000024 fused, 1 unfused (2 ulps)");
  CHECK_FALSE(first_difference(close, exact, single, 2));
  CHECK(first_difference(bytes_of({1, 2}), bytes_of({1, 3}), element_type_of("const uint *"), 9)
            ->values == "0x2 fused, 0x3 unfused");
  CHECK(first_difference(bytes_of<short>({0x3c00}), bytes_of<short>({0x3e00}),
                         element_type_of("half*"), 0)
            ->values == "1 fused, 1.5 unfused (512 ulps)");
}

} // namespace kweld::layer
