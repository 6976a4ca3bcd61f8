#pragma once

#include "passes/analysis/uniform.h"

#include <llvm/ADT/STLExtras.h>
#include <tl/expected.hpp>

#include <memory>

// The compiler sees one sample of the sizes and scalars. Whatever it concludes from them is locked
// up with the conditions that it rests on, and only another proof, which inherits those, can open
// it. So they all reach the plan as guards.

namespace kweld::passes {

/// What a conclusion rests on.
struct Premises {
  /// These hold in the sample, and must at each launch.
  std::vector<Uniform> required;
  /// While these hold, no better conclusion is to be had.
  std::vector<Uniform> preferred;
  std::vector<std::shared_ptr<const Premises>> inherited;
  /// Conditions that would have helped, and might hold at other values. They are not inherited.
  std::vector<Condition> missed;
};

/// A value that is right only where its premises hold.
template <class T> class Guarded {
public:
  [[nodiscard]] llvm::ArrayRef<Condition> missed() const { return premises_->missed; }

private:
  friend class Proof;
  friend class Sample;
  Guarded(T value, Premises premises)
      : value_(std::move(value)), premises_(std::make_shared<Premises>(std::move(premises))) {}

  T value_;
  std::shared_ptr<const Premises> premises_;
};

/// For each role and value in the sample, the first formula that had them.
using Representatives = llvm::DenseMap<std::pair<std::uint64_t, std::int64_t>, Uniform>;

class Proof {
public:
  Proof(const Proof &) = delete;
  Proof &operator=(const Proof &) = delete;

  /// Runs `argue(proof)`, which gives a `tl::expected`, and guards its value. A failure claims
  /// nothing, so it needs no guard.
  template <class Argue> static auto run(Argue argue) {
    Proof proof;
    return argue(proof).map(
        [&]<class T>(T value) { return Guarded<T>(std::move(value), std::move(proof.premises_)); });
  }
  /// The same, for the outermost proof: `finish(value, premises)` must turn all premises into
  /// guards.
  template <class Argue, class Finish> static auto conclude(Argue argue, Finish finish) {
    Proof proof;
    auto value = argue(proof);
    return finish(std::move(value), proof.premises_);
  }

  /// True if the condition holds in the sample, and is now a premise. False proves nothing.
  [[nodiscard]] bool assume(const Condition &condition);
  /// The same, for one of several cases: that it fails is no loss.
  [[nodiscard]] bool assume_case(const Condition &condition);
  /// Assumes that the value is what it is in the sample, unless it is undefined.
  std::optional<std::int64_t> fix(const Uniform &value);
  /// Gives values that play one role and are equal in the sample a single formula. Stages then
  /// share their ranges and addresses, and the proofs about them need no more guards.
  Uniform unify(Representatives &known, std::uint64_t role, const Uniform &value);

  template <class T> const T &use(const Guarded<T> &guarded) {
    premises_.inherited.push_back(guarded.premises_);
    return guarded.value_;
  }

  /// Keeps what `argue()` assumed and used only if it succeeds.
  template <class Argue> auto attempt(Argue argue) {
    const std::size_t required = premises_.required.size();
    const std::size_t inherited = premises_.inherited.size();
    auto outcome = argue();
    if (!outcome) {
      premises_.required.resize(required);
      premises_.inherited.resize(inherited);
    }
    return outcome;
  }

  /// Says that another plan may be better where the condition comes out otherwise than now.
  void watch(const Condition &condition);
  [[nodiscard]] llvm::ArrayRef<Condition> missed() const { return premises_.missed; }

  /// Puts things in the order in which a proof is likeliest to succeed. `key` gives a pair of
  /// uniforms. Any order must be right.
  template <class Range, class Key> static void sort(Range &range, Key key) {
    std::ranges::stable_sort(range, {}, [&](const auto &each) {
      const std::pair<Uniform, Uniform> keys = key(each);
      return std::pair(keys.first.sample_, keys.second.sample_);
    });
  }

private:
  Proof() = default;

  Premises premises_;
};

} // namespace kweld::passes
