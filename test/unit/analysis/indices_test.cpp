// Each claim is made for one sample, and checked by brute force wherever its guards hold.
#include "jit/ir/pass_runner.h"
#include "jit/ir/pipelines.h"
#include "passes/analysis/coverage.h"
#include "passes/analysis/dependence.h"
#include "passes/analysis/element_map.h"
#include "passes/stage_passes.h"
#include "test/unit/analysis/random_stage.h"

#include <catch2/catch_test_macros.hpp>

#include <deque>
#include <map>

namespace kweld::test {
namespace {

using namespace passes;

constexpr int seeds = 3000;
constexpr int other_sizes = 40;

class Experiment {
public:
  explicit Experiment(unsigned seed) : random(seed), sample_(Sizes::random(random)) {}

  /// Null if the store is never reached.
  const Stage *analyse(const RandomStore &store, Proof &proof) {
    const Stage &stage = analyse(store.to_stage(module_, table_), proof);
    return stage.accesses.size() == 1 ? &stage : nullptr;
  }

  const Stage &analyse(Stage made, Proof &proof) {
    Stage &stage = stages_.emplace_back(std::move(made));
    runner_.run(jit::pipeline::tidy, *stage.function);
    StageContext shared = context();
    summarize(stage, shared, proof);
    return stage;
  }

  StageContext context() { return {runner_.analyses(), table_, representatives_}; }

  /// If `claim(proof)` gives something, calls `check` with that for sizes at which its guards hold.
  /// Counts those that differ from the sample.
  template <class Claim, class Check> int verify(Claim claim, Check check) {
    return Proof::conclude(claim, [&](const auto &claimed, const Premises &premises) {
      int others = 0;
      for (int i = 0; claimed && i <= other_sizes; ++i) {
        sizes = i == 0 ? sample_ : Sizes::random(random);
        const bool guarded =
            llvm::all_of(premises.required, [&](auto &each) { return holds(value_of(each)); });
        REQUIRE((guarded || i > 0));
        if (guarded)
          check(*claimed);
        others += guarded && sizes.values() != values_ ? 1 : 0;
      }
      return others;
    });
  }

  /// At the present `sizes`.
  std::int64_t value_of(const Uniform &value) {
    const Formula formula = table_.formula_of(value);
    if (evaluated_for_ != sizes.values() || formula >= numbers_.size())
      evaluate(table_.nodes(), evaluated_for_ = sizes.values(), numbers_);
    return numbers_[formula];
  }

  std::int64_t value_of(const Affine &form, const Point &point) {
    std::int64_t sum = value_of(form.constant());
    for (const auto &[atom, scale, range] : form.terms) {
      const std::int64_t item = std::array{point.x, point.y, 0}.at(atom.dimension);
      const std::int64_t below_limit = atom.limit.is(0) ? item : item % value_of(atom.limit);
      sum += value_of(scale) *
             (atom.names_item() ? below_limit / value_of(atom.unit) : point.iteration);
    }
    return sum;
  }

  /// Where a stage without loops stores, in order, going by its forms and its facts.
  std::vector<std::int64_t> stores_of(const Stage &stage) {
    std::vector<std::int64_t> starts;
    const Box &extent = stage.geometry.extent;
    for (Point point; point.y < value_of(extent[1]); ++point.y)
      for (point.x = 0; point.x < value_of(extent[0]); ++point.x)
        for (const Access &access : stage.accesses)
          if (llvm::all_of(access.scope->facts(),
                           [&](const Affine &fact) { return value_of(fact, point) >= 0; }))
            starts.push_back(value_of(access.offset, point));
    return starts;
  }

  Random random;
  Sizes sizes;

private:
  Sizes sample_;
  Values values_ = sample_.values();
  FormulaTable table_{values_, {}};
  Representatives representatives_;
  llvm::LLVMContext context_;
  llvm::Module module_{"stages", context_};
  jit::PassRunner runner_;
  std::deque<Stage> stages_;
  Values evaluated_for_;
  std::vector<std::int64_t> numbers_;
};

/// The widest overlap that two stores really have.
Overlap true_overlap(const RandomStore &first, const RandomStore &second, const Sizes &sizes) {
  Overlap widest = Overlap::nobody;
  const auto later = second.run(sizes);
  for (const auto &[one, start] : first.run(sizes))
    for (const auto &[other, other_start] : later)
      if (start < other_start + second.bytes && other_start < start + first.bytes) {
        const bool same_group = one.y == other.y && one.x / group_width == other.x / group_width;
        widest = std::max(widest, !same_group        ? Overlap::anybody
                                  : one.x == other.x ? Overlap::same_item
                                                     : Overlap::same_group);
      }
  return widest;
}

} // namespace

TEST_CASE("An access's form is its address, and its bounds hold every byte") {
  int affine = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    INFO("seed " << seed);
    Experiment experiment(seed);
    const RandomStore store = RandomStore::random(experiment.random);
    experiment.verify([&](Proof &proof) { return experiment.analyse(store, proof); },
                      [&](const Stage &stage) {
                        const Access &access = stage.accesses[0];
                        const Interval bytes = access.bytes();
                        const std::int64_t low = experiment.value_of(bytes.low);
                        const std::int64_t high = experiment.value_of(bytes.high);
                        affine += access.offset.has_opaque_term() ? 0 : 1;
                        REQUIRE(llvm::all_of(store.run(experiment.sizes), [&](const auto &each) {
                          const auto &[point, start] = each;
                          return (access.offset.has_opaque_term() ||
                                  experiment.value_of(access.offset, point) == start) &&
                                 low <= start &&
                                 (high == undefined_number || start + store.bytes - 1 <= high);
                        }));
                      });
  }
  CHECK(affine > 20 * seeds);
}

TEST_CASE("Two stores overlap no more widely than is proven") {
  std::map<Overlap, int> proven;
  for (int seed = 0; seed < seeds; ++seed) {
    INFO("seed " << seed);
    Experiment experiment(seed);
    const RandomStore first = RandomStore::random(experiment.random);
    RandomStore second = seed % 2 == 0 ? first : RandomStore::random(experiment.random);
    if (seed % 8 == 4)
      second.index = RandomStore::random(experiment.random).index;
    if (seed % 4 == 2)
      second.index = {Expression::Op::add, 0, {first.index, {.number = seed / 4 % 20}}};
    const auto claim = [&](Proof &proof) -> std::optional<Overlap> {
      const Stage *earlier = experiment.analyse(first, proof);
      const Stage *later = experiment.analyse(second, proof);
      if (!earlier || !later)
        return std::nullopt;
      return classify(earlier->accesses[0], later->accesses[0], {.local = earlier->geometry.local},
                      proof);
    };
    experiment.verify(claim, [&](Overlap overlap) {
      ++proven[overlap];
      REQUIRE(true_overlap(first, second, experiment.sizes) <= overlap);
    });
  }
  for (const Overlap overlap : {Overlap::nobody, Overlap::same_item, Overlap::same_group})
    CHECK(proven[overlap] > 500);
}

TEST_CASE("A cover's bytes are each stored exactly once") {
  int at_other_sizes = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    INFO("seed " << seed);
    Experiment experiment(seed);
    const RandomStore store = RandomStore::random(experiment.random);
    const auto claim = [&](Proof &proof) {
      const Stage *stage = experiment.analyse(store, proof);
      return stage ? find_cover(*stage, 0, proof) : std::nullopt;
    };
    at_other_sizes += experiment.verify(claim, [&](const Cover &cover) {
      std::vector<std::int64_t> stored;
      for (const auto &[point, start] : store.run(experiment.sizes))
        stored.push_back(start);
      std::ranges::sort(stored);
      std::vector<std::int64_t> claimed;
      for (std::int64_t start = experiment.value_of(cover.bytes.low);
           start <= experiment.value_of(cover.bytes.high); start += store.bytes)
        claimed.push_back(start);
      REQUIRE(stored == claimed);
    });
  }
  CHECK(at_other_sizes > 5 * seeds);
}

TEST_CASE("Items that are regrouped, renumbered or merged store what they did before") {
  std::array<int, 3> checked{};
  for (int seed = 0; seed < seeds; ++seed) {
    INFO("seed " << seed);
    Experiment experiment(seed);
    RandomStore store = RandomStore::random(experiment.random);
    store.trips = {.number = 1};
    const int kind = seed % 4 % 3;
    const auto claim = [&](Proof &proof) -> const Stage * {
      const Stage *stage = experiment.analyse(store, proof);
      auto changed = stage ? dissolve_groups(*stage, proof) : std::nullopt;
      StageContext context = experiment.context();
      if (changed && kind != 1) {
        stage = &experiment.analyse(std::move(*changed), proof);
        changed = kind == 0 ? renumber_items(*stage, stage->accesses.at(0), context, proof)
                            : merge_items(*stage, 2 + seed % 3, context, proof);
      }
      stage = changed ? &experiment.analyse(std::move(*changed), proof) : nullptr;
      const auto is_known = [](const Access &access) {
        return access.scope->is_exact() && !access.offset.has_opaque_term();
      };
      return stage && llvm::all_of(stage->accesses, is_known) ? stage : nullptr;
    };
    checked.at(kind) += experiment.verify(claim, [&](const Stage &stage) {
      std::vector<std::int64_t> before;
      for (const auto &[point, start] : store.run(experiment.sizes))
        before.push_back(start);
      REQUIRE(std::ranges::is_permutation(before, experiment.stores_of(stage)));
    });
  }
  for (const int count : checked)
    CHECK(count > 150);
}

TEST_CASE("An element map gives each item's address by its number") {
  int at_other_sizes = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    INFO("seed " << seed);
    Experiment experiment(seed);
    const RandomStore store = RandomStore::random(experiment.random);
    const auto claim = [&](Proof &proof) {
      const Stage *stage = experiment.analyse(store, proof);
      return stage ? find_element_map(*stage, 0, proof) : std::nullopt;
    };
    at_other_sizes += experiment.verify(claim, [&](const ElementMap &map) {
      REQUIRE(llvm::all_of(store.run(experiment.sizes), [&](const auto &each) {
        const std::int64_t number = each.first.y * experiment.sizes.width + each.first.x;
        return each.second == experiment.value_of(map.origin) + number * map.size;
      }));
    });
  }
  CHECK(at_other_sizes > 5 * seeds);
}

} // namespace kweld::test
