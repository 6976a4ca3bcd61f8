#include "passes/analysis/tiling.h"

#include <llvm/ADT/STLExtras.h>

namespace kweld::passes {

bool add_unrolled_loops(Affine &form, std::vector<Uniform> starts, Assumptions &assumptions) {
  for (unsigned depth = 0; starts.size() > 1; ++depth) {
    const Uniform stride = starts[1] - starts[0];
    std::size_t trips = 2;
    while (trips < starts.size() && (starts[trips] - starts[trips - 1]).sample() == stride.sample())
      ++trips;
    if (starts.size() % trips != 0 || stride.sample() <= 0)
      return false;
    std::vector<Uniform> outer;
    for (std::size_t i = 0; i < starts.size(); ++i)
      if (i % trips == 0)
        outer.push_back(starts[i]);
      else if (!assumptions.require_equal(starts[i] - starts[i - 1], stride))
        return false;
    const Interval iterations{0, static_cast<std::int64_t>(trips) - 1};
    form.terms.push_back({{Atom::Kind::counter, depth}, stride, iterations});
    starts = std::move(outer);
  }
  return true;
}

bool tiles(Affine form, Uniform width, Assumptions &assumptions) {
  const auto count = [](const Term &term) { return term.range.high - term.range.low + 1; };
  if (!llvm::all_of(form.terms, [](const Term &term) { return term.scale.is_defined(); }))
    return false;
  llvm::stable_sort(form.terms, [&](const Term &left, const Term &right) {
    return std::pair(std::abs(left.scale.sample()), count(left).sample()) <
           std::pair(std::abs(right.scale.sample()), count(right).sample());
  });
  return llvm::all_of(form.terms, [&](const Term &term) {
    const Uniform stride = term.scale.sample() < 0 ? 0 - term.scale : term.scale;
    if (stride.sample() != width.sample() && count(term).sample() == 1)
      return assumptions.require_equal(count(term), 1);
    const bool adjacent = assumptions.require_equal(stride, width);
    width = width * count(term);
    return adjacent && assumptions.require(at_most(1, count(term)));
  });
}

} // namespace kweld::passes
