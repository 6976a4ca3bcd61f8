#include "passes/registry.h"

#include "passes/bind_arguments.h"
#include "passes/bind_range.h"
#include "passes/collect_parameters.h"
#include "passes/contract_products.h"
#include "passes/elide_stores.h"
#include "passes/forward_stores.h"
#include "passes/fuse_bodies.h"
#include "passes/hide_operands.h"
#include "passes/hoist_loads.h"
#include "passes/internalize.h"
#include "passes/lower_builtins.h"
#include "passes/narrow_increments.h"
#include "passes/pin_arithmetic.h"
#include "passes/pin_loads.h"
#include "passes/propagate_constants.h"
#include "passes/schedule.h"
#include "passes/split_offsets.h"
#include "passes/vocabulary.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

namespace kweld::passes {

using namespace llvm;

namespace {

template <class Manager = FunctionPassManager, class Pass>
void name_pass(PassBuilder &builder, StringRef name, Pass pass) {
  builder.registerPipelineParsingCallback(
      [=](StringRef asked, Manager &manager, ArrayRef<PassBuilder::PipelineElement>) {
        if (asked == name)
          manager.addPass(Pass(pass));
        return asked == name;
      });
}

} // namespace

void register_passes(PassBuilder &builder) {
  name_pass(builder, "kweld-pin-arithmetic", PinArithmeticPass(true, false));
  name_pass(builder, "kweld-pin-arithmetic<no-fma>", PinArithmeticPass(false, false));
  name_pass(builder, "kweld-pin-arithmetic<ptx>", PinArithmeticPass(true, true));
  name_pass(builder, "kweld-expose-products", ExposeProductsPass());
  name_pass(builder, "kweld-contract-products", ContractProductsPass());
  name_pass(builder, "kweld-lower-builtins", LowerBuiltinsPass());
  name_pass(builder, "kweld-narrow-increments", NarrowIncrementsPass());
  name_pass(builder, "kweld-bind-arguments", BindArgumentsPass());
  name_pass(builder, "kweld-bind-range", BindRangePass());
  name_pass(builder, "kweld-propagate-constants", PropagateConstantsPass());
  name_pass(builder, "kweld-resolve-generic", InferAddressSpacesPass(generic_space));
  name_pass(builder, "kweld-resolve-constant", InferAddressSpacesPass(constant_space));
  name_pass(builder, "kweld-hide-operands", HideOperandsPass());
  name_pass(builder, "kweld-fuse-bodies", FuseBodiesPass());
  name_pass(builder, "kweld-internalize", InternalizePass());
  name_pass(builder, "kweld-forward-stores", ForwardStoresPass());
  name_pass(builder, "kweld-elide-stores", ElideStoresPass());
  name_pass(builder, "kweld-schedule", SchedulePass());
  name_pass(builder, "kweld-hoist-loads", HoistLoadsPass());
  name_pass(builder, "kweld-split-offsets", SplitOffsetsPass());
  name_pass(builder, "kweld-pin-loads", PinLoadsPass());
  name_pass<ModulePassManager>(builder, "kweld-collect-parameters", CollectParametersPass());
}

} // namespace kweld::passes
