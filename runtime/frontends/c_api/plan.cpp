#include "runtime/config/stats.h"
#include "runtime/frontends/c_api/compile.h"
#include "runtime/frontends/c_api/formula_text.h"
#include "runtime/model/encoding.h"

namespace kweld::c_api {

/// Where the sizes and the arguments of one fused step come from.
struct Origins {
  std::array<std::string, 3> global;
  std::array<std::string, 3> local;
  std::vector<std::string> arguments;
  std::vector<const char *> argument_views;
};

/// What depends on the batch. Arguments point into `values` and `numbers`, so it never moves.
struct Binding {
  Values values;
  std::vector<std::int64_t> numbers;
  std::vector<std::vector<kweld_argument>> arguments;
  std::vector<std::vector<const void *>> internalized;
};

} // namespace kweld::c_api

struct kweld_plan {
  kweld::Plan plan;
  kweld::FusionOptions options;
  /// The request's encoding.
  std::string key;
  std::vector<kweld::c_api::Origins> origins;
  /// Indexed by KWELD_TEXT_...
  std::array<std::vector<std::string>, 3> texts;
  std::unique_ptr<kweld::c_api::Binding> binding;
};

namespace kweld::c_api {
namespace {

Origins origins_of(const FusedKernel &fused, FormulaText &text) {
  Origins origins;
  for (std::size_t d = 0; d < fused.dimensions; ++d) {
    origins.global[d] = text.of(fused.global[d]);
    origins.local[d] = fused.local ? text.of((*fused.local)[d]) : "0";
  }
  for (const ArgumentSource &source : fused.arguments)
    origins.arguments.push_back(text.of(source));
  for (const std::string &origin : origins.arguments)
    origins.argument_views.push_back(origin.c_str());
  return origins;
}

void write_texts(kweld_plan &made, const Request &request) {
  FormulaText text(request, made.plan.formulas);
  for (const Guard &guard : made.plan.guards)
    if (guard.required)
      made.texts[KWELD_TEXT_GUARD].push_back(text.of(guard.condition));
  for (const Step &step : made.plan.steps)
    made.origins.push_back(step.fused ? origins_of(*step.fused, text) : Origins());
  made.texts[KWELD_TEXT_DEFINITION] = text.definitions();
  for (const Refusal &refusal : made.plan.refusals)
    made.texts[KWELD_TEXT_REFUSAL].push_back(to_text(refusal));
}

kweld_argument argument_from(const ArgumentSource &source, const Binding &binding,
                             const kweld_batch &batch, const BoundRequest &bound) {
  switch (source.kind) {
  case SourceKind::memory:
    return batch.argument_for(*bound.memories[source.index]);
  case SourceKind::bytes:
    return {KWELD_ARGUMENT_VALUE, 0, binding.values.data() + source.index, source.size, 0};
  case SourceKind::formula:
    return {KWELD_ARGUMENT_VALUE, 0, &binding.numbers[source.index], source.size, 0};
  default:
    // Drivers reject empty local memory.
    return {KWELD_ARGUMENT_LOCAL, 0, nullptr,
            static_cast<std::size_t>(std::max<std::int64_t>(binding.numbers[source.index], 1)), 0};
  }
}

bool has_negative_size(const FusedKernel &fused, std::span<const std::int64_t> numbers) {
  const auto is_negative = [&](Formula formula) { return numbers[formula] < 0; };
  return std::any_of(fused.global.begin(), fused.global.begin() + fused.dimensions, is_negative) ||
         std::ranges::any_of(fused.arguments, [&](const ArgumentSource &source) {
           return source.kind == SourceKind::local && is_negative(source.index);
         });
}

/// False, with the plan unchanged, if a guard fails.
bool bind_plan(kweld_plan &made, const kweld_batch &batch, const BoundRequest &bound) {
  auto binding = std::make_unique<Binding>(bound.values);
  evaluate(made.plan.formulas, binding->values, binding->numbers);
  if (fit_of(made.plan, binding->numbers) == Fit::wrong)
    return false;
  for (const Step &step : made.plan.steps) {
    auto &arguments = binding->arguments.emplace_back();
    auto &internalized = binding->internalized.emplace_back();
    if (!step.fused)
      continue;
    if (has_negative_size(*step.fused, binding->numbers) ||
        !is_aligned_for(*step.fused, bound.memories))
      return false;
    for (const ArgumentSource &source : step.fused->arguments)
      arguments.push_back(argument_from(source, *binding, batch, bound));
    for (const std::uint32_t memory : step.fused->internalized)
      internalized.push_back(batch.argument_for(*bound.memories[memory]).data);
  }
  made.binding = std::move(binding);
  return true;
}

Result<kweld_plan> compile_batch(const kweld_batch &batch, std::uint32_t flags) {
  kweld_plan made;
  KWELD_ASSIGN(made.options, options_from(flags));
  KWELD_ASSIGN(const BoundRequest bound, describe_batch(batch, made.options));
  made.key = encode(bound.request);
  const std::size_t launches = batch.batch.launches.size();
  KWELD_ASSIGN(made.plan,
               (flags & KWELD_UNFUSED) != 0 ? unfused_plan(launches) : find_plan(batch, bound));
  if (!bind_plan(made, batch, bound)) {
    made.plan = plan_for_failed_guard(launches);
    bind_plan(made, batch, bound);
  }
  for (const Refusal &refusal : made.plan.refusals)
    count_refusal(refusal.reason);
  write_texts(made, bound.request);
  return made;
}

void describe_kernel(const kweld_plan &made, std::size_t index, kweld_step &step) {
  const FusedKernel &fused = *made.plan.steps[index].fused;
  const Binding &binding = *made.binding;
  const Origins &origins = made.origins[index];
  step.code = fused.code.bytes.data();
  step.code_size = fused.code.bytes.size();
  step.format = fused.code.format == CodeFormat::spirv ? KWELD_CODE_SPIRV
                : fused.code.format == CodeFormat::ptx ? KWELD_CODE_PTX
                                                       : KWELD_CODE_OPENCL_C;
  step.build_options = fused.code.build_options.c_str();
  step.entry = fused.entry.c_str();
  step.is_worthwhile = !fused.worthwhile || holds(binding.numbers[*fused.worthwhile]);
  step.dimensions = fused.dimensions;
  for (std::size_t d = 0; d < fused.dimensions; ++d) {
    step.global[d] = binding.numbers[fused.global[d]];
    step.local[d] = fused.local ? binding.numbers[(*fused.local)[d]] : 0;
    step.global_origins[d] = origins.global[d].c_str();
    step.local_origins[d] = origins.local[d].c_str();
  }
  step.arguments = binding.arguments[index].data();
  step.argument_count = binding.arguments[index].size();
  step.argument_origins = origins.argument_views.data();
  step.internalized = binding.internalized[index].data();
  step.internalized_count = binding.internalized[index].size();
}

Result<> describe_step(const kweld_plan &made, std::size_t index, kweld_step &step) {
  KWELD_TRY(check_size(step, "kweld_step"));
  if (index >= made.plan.steps.size())
    return invalid("the plan has no step " + std::to_string(index));
  const Step &planned = made.plan.steps[index];
  step = {step.struct_size, planned.launches.data(), planned.launches.size()};
  if (planned.fused)
    describe_kernel(made, index, step);
  return {};
}

} // namespace
} // namespace kweld::c_api

using namespace kweld::c_api;

kweld_status kweld_compile(const kweld_batch *batch, uint32_t flags, kweld_plan **plan) {
  return create(plan, {batch}, [&] { return compile_batch(*batch, flags); });
}

kweld_status kweld_plan_bind(kweld_plan *plan, const kweld_batch *batch) {
  const char *mismatch = nullptr;
  const kweld_status status = enter({plan, batch}, [&] {
    const auto bound = describe_batch(*batch, plan->options);
    if (!bound || kweld::encode(bound->request) != plan->key)
      mismatch = "the batch differs in its device, kernels, identities, constants or properties";
    else if (!bind_plan(*plan, *batch, *bound))
      mismatch = "a guard of the plan does not hold for the batch's sizes and values";
    return kweld::Result<>();
  });
  return mismatch != nullptr ? report(KWELD_PLAN_DOES_NOT_FIT, mismatch) : status;
}

size_t kweld_plan_step_count(const kweld_plan *plan) { return plan ? plan->plan.steps.size() : 0; }

kweld_status kweld_plan_get_step(const kweld_plan *plan, size_t index, kweld_step *step) {
  return enter({plan, step}, [&] { return describe_step(*plan, index, *step); });
}

const char *kweld_plan_text(const kweld_plan *plan, uint32_t kind, size_t index) {
  if (plan == nullptr || kind >= plan->texts.size() || index >= plan->texts[kind].size())
    return nullptr;
  return plan->texts[kind][index].c_str();
}

void kweld_plan_release(kweld_plan *plan) { delete plan; }
