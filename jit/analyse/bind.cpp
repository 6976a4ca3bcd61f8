#include "jit/analyse/launch.h"

#include "jit/ir/signature.h"
#include "passes/builtins.h"
#include "passes/images/images.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;
using passes::absent;
using passes::Directive;

namespace {

std::int64_t or_absent(const std::optional<std::uint32_t> &position) {
  return position ? std::int64_t{*position} : absent;
}

bool is_image_or_sampler(const ArgumentShape &argument, const Request &request) {
  return argument.kind == ArgumentKind::sampler ||
         (argument.kind == ArgumentKind::pointer && request.image(argument.pointer.memory));
}

bool suits(const ArgumentShape &argument, const llvm::Argument &parameter) {
  Type *type = parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
  const bool is_pointer = type->isPointerTy() && !parameter.hasByValAttr();
  const bool is_local = is_pointer && type->getPointerAddressSpace() == passes::local_space;
  if (argument.kind == ArgumentKind::value)
    return !is_local &&
           argument.value.size == parameter.getParent()->getDataLayout().getTypeAllocSize(type);
  return is_pointer && is_local == (argument.kind == ArgumentKind::local);
}

Directive directive_for(const ArgumentShape &argument, passes::FormulaTable &table) {
  const std::uint32_t at = argument.value.position;
  switch (argument.kind) {
  case ArgumentKind::pointer:
    return {"memory", {argument.pointer.memory, or_absent(argument.pointer.offset_at)}};
  case ArgumentKind::null_pointer:
    return {"null", {}};
  case ArgumentKind::local:
    return {"local", {table.formula_of(table.load(at, 8)), at}};
  default:
    Directive value{"value", {at}};
    for (const auto &[position, pointer] : argument.embedded)
      append_values(value.numbers, position, pointer.memory, or_absent(pointer.offset_at));
    return value;
  }
}

Box box_at(std::uint32_t position, unsigned dimensions, passes::FormulaTable &table) {
  Box box{1, 1, 1};
  for (unsigned dimension = 0; dimension < dimensions; ++dimension)
    box[dimension] = table.load(position + 8 * dimension, 8);
  return box;
}

/// The launch's work-group size, if it has one and all its groups are whole.
std::optional<Box> whole_groups(const Function &kernel, const LaunchShape &launch, Stage &stage,
                                passes::FormulaTable &table, Proof &proof) {
  if (!launch.local_at)
    return std::nullopt;
  Box local = box_at(*launch.local_at, launch.dimensions, table);
  const auto required = required_group_of(kernel);
  const bool whole = proof.attempt([&] {
    return all_of(seq<unsigned>(launch.dimensions), [&](unsigned dimension) {
      Uniform &size = local[dimension];
      if (required) {
        const auto fixed = static_cast<std::int64_t>((*required)[dimension]);
        if (!proof.assume(size == fixed))
          return false;
        size = fixed;
      }
      return proof.assume(stage.geometry.extent[dimension] % size == 0);
    });
  });
  return whole ? std::optional(local) : std::nullopt;
}

/// Unlike the constant, it reaches the kernel as an argument.
Formula zero_from_host(passes::FormulaTable &table) {
  const Formula zero = table.formula_of(0);
  return table.formula_of(table.intern({FormulaOp::add, zero, zero, 0}));
}

const Instruction *unanswered_group_query(Function &function) {
  for (const Instruction &instruction : instructions(function))
    if (const auto *call = dyn_cast<CallBase>(&instruction);
        call && passes::effects_of(*call).asks_groups)
      return &instruction;
  return nullptr;
}

} // namespace

bool is_bare_address(const ArgumentShape &argument, const llvm::Argument &parameter) {
  return argument.kind == ArgumentKind::value && argument.embedded.empty() &&
         parameter.getType()->isPointerTy() && !parameter.hasByValAttr();
}

tl::expected<Stage, Obstacle> bind_launch(Function &kernel, const LaunchShape &launch,
                                          Context &context, Proof &proof) {
  if (kernel.arg_size() != launch.arguments.size())
    return tl::unexpected(Obstacle{Reason::argument_mismatch, "", "their number differs"});
  std::vector<Directive> arguments;
  for (const auto &[argument, parameter] : zip(launch.arguments, kernel.args())) {
    // Its uses must suit it, and `bind_images` sees to those.
    if (is_image_or_sampler(argument, context.request)) {
      arguments.push_back({"bound", {}});
      continue;
    }
    if (parameter.getType()->isTargetExtTy())
      return tl::unexpected(Obstacle{Reason::opaque_argument});
    if (!suits(argument, parameter))
      return tl::unexpected(Obstacle{Reason::argument_mismatch, "",
                                     "argument " + std::to_string(parameter.getArgNo())});
    const bool is_null = is_bare_address(argument, parameter) &&
                         proof.assume(context.table.load(argument.value.position, 8) == 0);
    arguments.push_back(is_null ? Directive{"null", {}} : directive_for(argument, context.table));
  }

  Stage stage{passes::clone_stage(kernel)};
  if (const auto *left =
          passes::bind_images(*stage.function, launch, context.request, context.table))
    return tl::unexpected(
        Obstacle{Reason::opaque_argument, "", "argument " + std::to_string(left->getArgNo())});
  stage.geometry.extent = box_at(launch.global_at, launch.dimensions, context.table);
  stage.geometry.local = whole_groups(kernel, launch, stage, context.table, proof);
  const std::int64_t local_at = stage.geometry.local ? or_absent(launch.local_at) : absent;
  passes::attach(*stage.function, "kweld.arguments", arguments);
  passes::attach(
      *stage.function, "kweld.range",
      Directive{"range",
                {launch.dimensions, launch.global_at, or_absent(launch.offset_at), local_at}});
  std::vector hidden{Directive{"zero", {zero_from_host(context.table)}}};
  if (context.request.options.relaxed_math != RelaxedMath::across_kernels)
    hidden.push_back({"fast math", {}});
  append_range(hidden, context.target->operands_to_hide());
  passes::attach(*stage.function, "kweld.hidden", hidden);
  attach_constants(*stage.function, context);
  context.runner.run(pipeline::bind, *stage.function);
  context.runner.run(pipeline::tidy, *stage.function);

  if (!stage.geometry.local) {
    const Instruction *query = unanswered_group_query(*stage.function);
    if (query || passes::needs_groups(*stage.function))
      return tl::unexpected(
          Obstacle{launch.local_at ? Reason::incompatible_ranges : Reason::unspecified_group_size,
                   query ? passes::location_of(*query) : "",
                   launch.local_at ? "its last work-group is not whole" : ""});
  }
  return stage;
}

void attach_constants(Function &function, Context &context, ArrayRef<Formula> formulas) {
  std::vector<Directive> constants;
  for (const FixedValue &constant : context.request.constants) {
    Directive &bytes = constants.emplace_back(Directive{"bytes", {constant.position}});
    for (const char byte : constant.bytes)
      bytes.numbers.push_back(static_cast<unsigned char>(byte));
  }
  for (const Formula formula : formulas)
    if (const auto value = context.table.at(formula).as_constant())
      constants.push_back({"formula", {formula, *value}});
  passes::attach(function, "kweld.constants", constants);
}

} // namespace kweld::jit
