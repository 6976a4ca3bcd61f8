#include "passes/analysis/proof.h"

namespace kweld::passes {

bool Proof::assume_case(const Condition &condition) {
  if (!llvm::all_of(condition.terms(), [](const Uniform &term) { return holds(term.sample_); }))
    return false;
  llvm::copy_if(condition.terms(), std::back_inserter(premises_.required),
                [](const Uniform &term) { return !term.is_constant(); });
  return true;
}

bool Proof::assume(const Condition &condition) {
  for (const Uniform &term : condition.terms())
    if (!holds(term.sample_)) {
      if (!term.is_constant())
        premises_.missed.emplace_back(term);
      return false;
    }
  return assume_case(condition);
}

std::optional<std::int64_t> Proof::fix(const Uniform &value) {
  return value.is_defined() && assume(value == value.sample_) ? std::optional(value.sample_)
                                                              : std::nullopt;
}

Uniform Proof::unify(Representatives &known, std::uint64_t role, const Uniform &value) {
  const Uniform first = known.try_emplace({role, value.sample_}, value).first->second;
  return value.is_defined() && assume(first == value) ? first : value;
}

void Proof::watch(const Condition &condition) {
  const Uniform truth = condition.as_number();
  if (!truth.is_constant() && truth.is_defined())
    premises_.preferred.push_back(holds(truth.sample_) ? truth : (!condition).as_number());
}

} // namespace kweld::passes
