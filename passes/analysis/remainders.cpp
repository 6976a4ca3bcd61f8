#include "passes/analysis/remainders.h"

#include "passes/analysis/form_reader.h"

namespace kweld::passes {

using namespace llvm;

namespace {

/// How many ranks reach the access, counting from the first. Absent unless each does so once.
std::optional<Uniform> ranks_at(const Access &access, Proof &proof) {
  const Term &rank = access.offset.terms[0];
  const auto only_bounds_rank = [&](const Affine &fact) {
    return fact.is_uniform() ? proof.assume(0 <= fact.constant())
                             : fact.terms.size() == 1 && fact.find(rank.atom);
  };
  const Interval range = access.scope->range_of(rank.atom, rank.range);
  if (access.offset.terms.size() != 1 || !access.scope->loops().empty() ||
      !all_of(access.scope->facts(), only_bounds_rank) || !proof.assume(range.low == 0))
    return std::nullopt;
  return greatest(range.high + 1, 0);
}

} // namespace

bool is_remainder(const Access &access) {
  return any_of(access.offset.terms,
                [](const Term &term) { return term.atom == rank_in(term.atom.source); });
}

std::optional<Uniform> end_of_remainders(std::vector<const Access *> remainders, Uniform start,
                                         Proof &proof) {
  Proof::sort(remainders, [](const Access *each) { return std::pair(each->offset.constant(), 0); });
  for (const Access *each : remainders) {
    const auto ranks = ranks_at(*each, proof);
    if (!ranks)
      return std::nullopt;
    // One that no work-item reaches may start anywhere, so one plan serves every remainder.
    const Uniform gap = each->offset.constant() - start;
    const Uniform spacing = each->offset.terms[0].scale - each->size;
    if (!proof.assume(*ranks * gap == 0 && greatest(*ranks - 1, 0) * spacing == 0))
      return std::nullopt;
    start = start + *ranks * each->size;
  }
  return start;
}

} // namespace kweld::passes
