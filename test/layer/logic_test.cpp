#include "runtime/record/traces/cut_finder.h"
#include "runtime/record/traces/trace.h"
#include "runtime/record/trials/difference.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace kweld::record {
namespace {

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

constexpr Nanoseconds millisecond = 1'000'000;

/// Feeds it these gains in turn until it is settled, and gives how many that took.
std::size_t settle(Profitability &profitability, std::initializer_list<Speedup> speedups,
                   Nanoseconds duration) {
  std::size_t timings = 0;
  for (; profitability.verdict == Verdict::undecided; ++timings)
    profitability.add(speedups.begin()[timings % speedups.size()], duration);
  return timings;
}

/// The signatures of launches that each take one of these buffers, after others that do.
std::vector<std::uint32_t> signatures_of(const std::string &before, const std::string &buffers) {
  History history;
  std::map<char, Usage> usages;
  for (const char name : before + buffers)
    history.add({.kernel = 7, .buffers = std::array{&usages[name]}});
  std::vector<std::uint32_t> signatures;
  for (Position position = before.size(); position < history.end(); ++position)
    signatures.push_back(history.signature(position, before.size()));
  return signatures;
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

TEST_CASE(
    "A sequence is known by how it shares buffers, whichever they are and whatever came before") {
  CHECK(signatures_of("", "abab") == signatures_of("yxyz", "xyxy"));
  CHECK(signatures_of("", "abab") != signatures_of("", "abba"));
}

TEST_CASE("A plan that slows its loop is dropped, after more timings the closer it is") {
  Profitability clear;
  CHECK(settle(clear, {440}, 100 * millisecond) == 1);
  CHECK(clear.verdict == Verdict::drop);
  Profitability close;
  CHECK(settle(close, {950, 1100, 960}, millisecond) > 10);
  CHECK(close.verdict == Verdict::drop);
  Profitability tie;
  settle(tie, {no_speedup}, millisecond);
  CHECK(tie.verdict == Verdict::drop);
  Profitability slight;
  settle(slight, {1050}, millisecond);
  CHECK(slight.verdict == Verdict::keep);
}

TEST_CASE("Only a costly plain round is taken from the trial instead of being timed") {
  CHECK(Profitability{.trial = {9000, 50 * millisecond, true}}.plain_floor() == 50 * millisecond);
  CHECK(Profitability{.trial = {9000, 3 * millisecond, true}}.plain_floor() == 0);
}

TEST_CASE("A plan is loaded ahead of its loop only if that is likely to pay") {
  const auto is_preloaded = [](Nanoseconds hotness, Speedup in_trial) {
    Trace trace;
    trace.restore({.hotness = hotness,
                   .latest_hotness = hotness,
                   .profitabilities = {{.fused = true, .trial = {in_trial}}},
                   .preload_hints = {{}}});
    return trace.is_worth_loading();
  };
  CHECK(is_preloaded(millisecond, 0));
  CHECK(is_preloaded(20 * millisecond, 2000));
  CHECK_FALSE(is_preloaded(20 * millisecond, 1100));
  CHECK_FALSE(is_preloaded(0, 0));
}

TEST_CASE("One short timing that is far off does not decide") {
  Profitability profitability;
  profitability.add(100, millisecond);
  settle(profitability, {3000}, millisecond);
  CHECK(profitability.verdict == Verdict::keep);
}

TEST_CASE("A verdict is looked at again once its loop has run long enough") {
  Profitability profitability{.fused = true};
  settle(profitability, {800}, millisecond);
  profitability.age(1000 * millisecond);
  CHECK(profitability.verdict == Verdict::drop);
  profitability.age(100'000 * millisecond);
  CHECK(profitability.verdict == Verdict::undecided);
  CHECK_FALSE(profitability.favours_fusing());
}

TEST_CASE("Arithmetic that may rightly differ is allowed its last bits, and a few outliers") {
  const std::vector<float> plain(1000, 100);
  const auto differs = [&](std::size_t count, float value, Tolerance tolerance) {
    std::vector<float> fused = plain;
    std::fill_n(fused.begin(), count, value);
    const auto view = [](const std::vector<float> &values) {
      return std::string_view(reinterpret_cast<const char *>(values.data()), 4 * values.size());
    };
    return first_difference(view(fused), view(plain), element_type_of("float*"), tolerance)
        .has_value();
  };
  CHECK(differs(1, 100.01F, {}));
  CHECK_FALSE(differs(1000, 100.01F, {.approximate = true}));
  CHECK_FALSE(differs(5, -1, {.approximate = true}));
  CHECK(differs(50, -1, {.approximate = true}));
  CHECK(differs(1000, 101, {.approximate = true}));
}

TEST_CASE("The padding of a vector of three is not compared") {
  const std::string plain = bytes_of({1, 2, 3, 4, 5, 6, 7, 8});
  const std::string padded = bytes_of({1, 2, 3, 0, 5, 6, 7, 0});
  CHECK_FALSE(first_difference(padded, plain, element_type_of("int3*"), {}));
  CHECK(first_difference(padded, plain, element_type_of("int4*"), {})->index == 3);
  CHECK(first_difference(bytes_of({1, 2, 3, 0, 5, 6, 0, 0}), plain, element_type_of("int3*"), {})
            ->index == 6);
}

TEST_CASE("Floating-point values differ by ulps, and integers by any bit") {
  const ElementType single = element_type_of("float4*");
  const std::string exact = bytes_of({NAN, 1.0F, -0.0F});
  const std::string close =
      bytes_of({-NAN, std::nextafter(std::nextafter(1.0F, 2.0F), 2.0F), 0.0F});
  CHECK(first_difference(close, exact, single, {})->index == 1);
  CHECK(first_difference(close, exact, single, {1})->values ==
        "1.00000024 fused, 1 unfused (2 ulps)");
  CHECK_FALSE(first_difference(close, exact, single, {2}));
  CHECK(first_difference(bytes_of({1, 2}), bytes_of({1, 3}), element_type_of("const uint *"), {9})
            ->values == "0x2 fused, 0x3 unfused");
  CHECK(first_difference(bytes_of<short>({0x3c00}), bytes_of<short>({0x3e00}),
                         element_type_of("half*"), {})
            ->values == "1 fused, 1.5 unfused (512 ulps)");
}

} // namespace kweld::record
