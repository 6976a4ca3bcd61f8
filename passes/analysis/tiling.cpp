#include "passes/analysis/tiling.h"

#include <llvm/ADT/STLExtras.h>

namespace kweld::passes {

bool add_unrolled_loops(Affine &form, std::vector<Uniform> starts, Proof &proof) {
  for (unsigned depth = 0; starts.size() > 1; ++depth) {
    const Uniform stride = starts[1] - starts[0];
    std::size_t trips = 2;
    while (trips < starts.size() && proof.assume_case(starts[trips] - starts[trips - 1] == stride))
      ++trips;
    if (starts.size() % trips != 0 || !proof.assume(1 <= stride))
      return false;
    std::vector<Uniform> outer;
    for (std::size_t i = 0; i < starts.size(); ++i)
      if (i % trips == 0)
        outer.push_back(starts[i]);
      else if (!proof.assume(starts[i] - starts[i - 1] == stride))
        return false;
    const Interval iterations{0, static_cast<std::int64_t>(trips) - 1};
    form.terms.push_back({{Atom::Kind::counter, depth}, stride, iterations});
    starts = std::move(outer);
  }
  return true;
}

bool tiles(Affine form, Uniform width, Proof &proof) {
  const auto count = [](const Term &term) { return term.range.high - term.range.low + 1; };
  if (!llvm::all_of(form.terms, [](const Term &term) { return term.scale.is_defined(); }))
    return false;
  Proof::sort(form.terms, [&](const Term &term) {
    return std::pair(greatest(term.scale, 0 - term.scale), count(term));
  });
  return llvm::all_of(form.terms, [&](const Term &term) {
    const Uniform stride = proof.assume_case(term.scale <= -1) ? 0 - term.scale : term.scale;
    if (!proof.assume_case(stride == width))
      return proof.assume(count(term) == 1);
    width = width * count(term);
    return proof.assume(1 <= count(term));
  });
}

} // namespace kweld::passes
