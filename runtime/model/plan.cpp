#include "runtime/model/plan.h"

#include <algorithm>
#include <numeric>

namespace kweld {
namespace {

bool within_values(std::uint64_t position, std::uint64_t size, const Request &request) {
  return position + size <= request.values_size;
}

bool is_sound(const FormulaNode &node, std::size_t index, const Request &request) {
  if (node.op > FormulaOp::wrap_unsigned)
    return false;
  if (node.op == FormulaOp::load)
    return node.right >= 1 && node.right <= 8 && within_values(node.left, node.right, request);
  if (operand_count(node.op) == 1)
    return node.left < index && node.number >= 1 && node.number <= 64;
  return operand_count(node.op) == 0 || (node.left < index && node.right < index);
}

bool is_sound(const ArgumentSource &source, const Plan &plan, const Request &request) {
  switch (source.kind) {
  case SourceKind::memory:
    return source.index < request.memories.size();
  case SourceKind::bytes:
    return within_values(source.index, source.size, request);
  case SourceKind::formula:
  case SourceKind::local:
  case SourceKind::workspace:
    return source.index < plan.formulas.size() && source.size <= 8;
  }
  return false;
}

bool is_sound(const FusedKernel &kernel, const Plan &plan, const Request &request) {
  const auto is_formula = [&](Formula formula) { return formula < plan.formulas.size(); };
  const auto is_memory = [&](std::uint32_t memory) { return memory < request.memories.size(); };
  const auto is_source = [&](const auto &source) { return is_sound(source, plan, request); };
  return kernel.dimensions >= 1 && kernel.dimensions <= 3 && is_formula(kernel.bytes_saved) &&
         std::ranges::all_of(kernel.global, is_formula) &&
         (!kernel.local || std::ranges::all_of(*kernel.local, is_formula)) &&
         (!kernel.worthwhile || is_formula(*kernel.worthwhile)) &&
         std::ranges::all_of(kernel.arguments, is_source) &&
         std::ranges::all_of(kernel.internalized, is_memory) &&
         std::ranges::all_of(kernel.written, is_memory);
}

bool holds_each_launch_once(const Plan &plan, const Request &request) {
  std::vector<std::uint32_t> launches;
  for (const Step &step : plan.steps) {
    if (step.launches.empty())
      return false;
    launches.insert(launches.end(), step.launches.begin(), step.launches.end());
  }
  std::ranges::sort(launches);
  std::vector<std::uint32_t> expected(request.launches.size());
  std::iota(expected.begin(), expected.end(), 0);
  return launches == expected;
}

bool is_sound(const Refusal &refusal, const Request &request) {
  return static_cast<std::size_t>(refusal.reason) < all_reasons().size() &&
         std::ranges::all_of(
             refusal.launches, [&](auto launch) { return launch < request.launches.size(); });
}

} // namespace

Plan unfused_plan(std::size_t launches) {
  Plan plan;
  plan.steps.resize(launches);
  for (std::uint32_t launch = 0; launch < launches; ++launch)
    plan.steps[launch].launches = {launch};
  return plan;
}

Fit fit_of(const Plan &plan, std::span<const std::int64_t> numbers) {
  Fit fit = Fit::best;
  for (const Guard &guard : plan.guards) {
    if (holds(numbers[guard.condition]))
      continue;
    if (guard.required)
      return Fit::wrong;
    fit = Fit::right;
  }
  return fit;
}

bool is_aligned_for(const FusedKernel &kernel, std::span<Memory *const> memories) {
  return kernel.alignment <= 1 ||
         std::ranges::all_of(kernel.arguments, [&](const ArgumentSource &source) {
           return source.kind != SourceKind::memory ||
                  memories[source.index]->is_aligned_to(kernel.alignment);
         });
}

Result<> check_plan(const Plan &plan, const Request &request) {
  bool sound = holds_each_launch_once(plan, request);
  for (std::size_t i = 0; i < plan.formulas.size(); ++i)
    sound = sound && is_sound(plan.formulas[i], i, request);
  for (const Guard &guard : plan.guards)
    sound = sound && guard.condition < plan.formulas.size();
  for (const Step &step : plan.steps)
    sound = sound && (!step.fused || is_sound(*step.fused, plan, request));
  for (const Refusal &refusal : plan.refusals)
    sound = sound && is_sound(refusal, request);
  for (const ByteRange &range : plan.worth_specializing)
    sound = sound && within_values(range.position, range.size, request);
  if (!sound)
    return fail(ErrorKind::damaged, "the plan does not match its request");
  return {};
}

} // namespace kweld
