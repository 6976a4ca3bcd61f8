#include "passes/passes.h"

#include "passes/scalarize_indices.h"
#include "passes/vocabulary.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

namespace kweld::passes {

using namespace llvm;

namespace {

template <class Unit> struct NamedPass : PassInfoMixin<NamedPass<Unit>> {
  std::function<void(Unit &, AnalysisManager<Unit> &)> transform;

  PreservedAnalyses run(Unit &unit, AnalysisManager<Unit> &analyses) const {
    transform(unit, analyses);
    return PreservedAnalyses::none();
  }
};

template <class Unit = Function, class Transform>
void name_pass(PassBuilder &builder, StringRef name, Transform transform) {
  const auto run = [=](Unit &unit, AnalysisManager<Unit> &analyses) {
    if constexpr (std::is_invocable_v<Transform, Unit &>)
      transform(unit);
    else
      transform(unit, analyses);
  };
  builder.registerPipelineParsingCallback(
      [=](StringRef asked, PassManager<Unit> &manager, ArrayRef<PassBuilder::PipelineElement>) {
        if (asked == name)
          manager.addPass(NamedPass<Unit>{{}, run});
        return asked == name;
      });
}

auto pinning(Arithmetic arithmetic) {
  return [=](Function &function) { pin_arithmetic(function, arithmetic); };
}

auto resolving(unsigned space) {
  return [=](Function &function, FunctionAnalysisManager &analyses) {
    InferAddressSpacesPass(space).run(function, analyses);
  };
}

} // namespace

void register_passes(PassBuilder &builder) {
  name_pass(builder, "kweld-pin-arithmetic", pinning({}));
  name_pass(builder, "kweld-pin-arithmetic<no-fma>", pinning({.contracts = false}));
  name_pass(builder, "kweld-pin-arithmetic<ptx>", pinning({.approximates = true}));
  name_pass(builder, "kweld-expose-products", expose_products);
  name_pass(builder, "kweld-contract-products", contract_products);
  name_pass(builder, "kweld-lower-builtins", lower_builtins);
  name_pass(builder, "kweld-scalarize-indices", scalarize_indices);
  name_pass(builder, "kweld-narrow-increments", narrow_increments);
  name_pass(builder, "kweld-bind-arguments", bind_arguments);
  name_pass(builder, "kweld-bind-range", bind_range);
  name_pass(builder, "kweld-propagate-constants", propagate_constants);
  name_pass(builder, "kweld-resolve-generic", resolving(generic_space));
  name_pass(builder, "kweld-resolve-constant", resolving(constant_space));
  name_pass(builder, "kweld-hide-operands", hide_operands);
  name_pass(builder, "kweld-fuse-bodies", fuse_bodies);
  name_pass(builder, "kweld-internalize", internalize);
  name_pass(builder, "kweld-forward-stores", forward_stores);
  name_pass(builder, "kweld-elide-stores", elide_stores);
  name_pass(builder, "kweld-schedule", schedule);
  name_pass(builder, "kweld-hoist-loads", hoist_loads);
  name_pass(builder, "kweld-split-offsets", split_offsets);
  name_pass(builder, "kweld-split-loops", split_loops);
  name_pass(builder, "kweld-shorten-loops", shorten_loops);
  name_pass(builder, "kweld-pin-loads", pin_loads);
  name_pass<Module>(builder, "kweld-collect-parameters", collect_parameters);
}

} // namespace kweld::passes
