#include "jit/emit/emit.h"

#include "passes/rules.h"

#include <llvm/ADT/SetVector.h>

namespace kweld::jit {
namespace {

/// Calls `visit` on each formula that a kernel cannot be launched without.
template <class Visit> void for_each_needed_formula(FusedKernel &kernel, Visit visit) {
  for (ArgumentSource &argument : kernel.arguments)
    if (argument.kind != SourceKind::memory && argument.kind != SourceKind::bytes)
      visit(argument.index);
  for (Formula &size : kernel.global)
    visit(size);
  if (kernel.local)
    for (Formula &size : *kernel.local)
      visit(size);
}

class FormulaCopier {
public:
  FormulaCopier(const passes::FormulaTable &table, std::vector<FormulaNode> &copies)
      : table_(table), copies_(copies) {}

  void renumber(Formula &formula) {
    if (const auto known = numbers_.find(formula); known != numbers_.end()) {
      formula = known->second;
      return;
    }
    FormulaNode node = table_.nodes()[formula];
    for (int operand = 0; operand < operand_count(node.op); ++operand)
      renumber(operand == 0 ? node.left : node.right);
    copies_.push_back(node);
    formula = numbers_[formula] = copies_.size() - 1;
  }

private:
  const passes::FormulaTable &table_;
  std::vector<FormulaNode> &copies_;
  llvm::DenseMap<Formula, Formula> numbers_;
};

void add_guards(Plan &plan, const passes::Premises &premises, passes::FormulaTable &table) {
  llvm::SetVector<const passes::Premises *> all;
  all.insert(&premises);
  for (std::size_t next = 0; next < all.size(); ++next)
    for (const auto &inherited : all[next]->inherited)
      all.insert(inherited.get());

  llvm::DenseSet<Formula> guarded;
  const auto guard = [&](const Uniform &condition, bool required) {
    if (!condition.is(1) && guarded.insert(table.formula_of(condition)).second)
      plan.guards.push_back({table.formula_of(condition), required});
  };
  for (const passes::Premises *each : all)
    for (const Uniform &condition : each->required)
      guard(condition, true);
  for (Step &step : plan.steps)
    if (step.fused)
      for_each_needed_formula(*step.fused, [&](Formula formula) {
        guard((undefined_number + 1 <= table.at(formula)).as_number(), true);
      });
  for (const passes::Premises *each : all)
    for (const Uniform &condition : each->preferred)
      guard(condition, false);
}

} // namespace

Plan with_guards(Plan plan, const passes::Premises &premises, passes::FormulaTable &table) {
  if (passes::enforced(passes::Rule::guards))
    add_guards(plan, premises, table);
  FormulaCopier copier(table, plan.formulas);
  for (Guard &guard : plan.guards)
    copier.renumber(guard.condition);
  for (Step &step : plan.steps)
    if (step.fused) {
      for_each_needed_formula(*step.fused, [&](Formula &formula) { copier.renumber(formula); });
      copier.renumber(step.fused->bytes_saved);
      if (step.fused->worthwhile)
        copier.renumber(*step.fused->worthwhile);
    }
  return plan;
}

} // namespace kweld::jit
