#include "jit/schedule/kernel.h"

#include "jit/analyse/launch.h"
#include "jit/ir/modules.h"
#include "support/assert.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::jit {

using namespace llvm;
using passes::Directive;

namespace {

/// Source is read by people too, so its variables are named after the kernels they come from.
void name_after_kernels(Module &module, const Launches &launches, const Request &request) {
  std::vector<std::string> names;
  for (const std::uint32_t launch : launches)
    if (const LaunchShape &shape = request.launches[launch]; shape.operation == Operation::kernel)
      names.push_back(shape.kernel);
  module.setSourceFileName(join(names, " "));
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (const DILocation *place = instruction.getDebugLoc();
          place && !instruction.getType()->isVoidTy())
        instruction.setName(place->getInlinedAtScope()->getSubprogram()->getName() + ".");
}

/// This lets neighbouring accesses merge. The kernel is launched only on memories that comply.
void align_memories(Function &function, FusedKernel &kernel, std::uint32_t alignment) {
  kernel.alignment = alignment;
  for (llvm::Argument &parameter : function.args())
    if (parameter.getType() == PointerType::get(function.getContext(), passes::global_space))
      parameter.addAttr(Attribute::getWithAlignment(function.getContext(), Align(alignment)));
}

void list_arguments(Function &function, FusedKernel &kernel) {
  for (const auto &[name, numbers] : passes::take(function, "kweld.parameters")) {
    const auto index = static_cast<std::uint32_t>(numbers[0]);
    if (name == "value")
      kernel.arguments.push_back(
          {SourceKind::bytes, index, static_cast<std::uint32_t>(numbers[1])});
    else if (name == "memory")
      kernel.arguments.push_back({SourceKind::memory, index, sizeof(void *)});
    else
      kernel.arguments.push_back(
          {name == "formula" ? SourceKind::formula : SourceKind::local, index, 8});
    if (name == "memory" && numbers[1] != 0)
      kernel.written.push_back(index);
  }
}

} // namespace

void direct(Function &function, StringRef kind, ArrayRef<Directive> directives, Context &context) {
  std::vector<Formula> numbers;
  for (const Directive &directive : directives)
    for (const std::int64_t number : directive.numbers)
      if (number >= 0 && number < std::ssize(context.table.nodes()))
        numbers.push_back(number);
  passes::attach(function, kind, directives);
  attach_constants(function, context, numbers);
}

ScheduledKernel extract_kernel(Function &stage, const Launches &launches, const Graph &graph,
                               Context &context) {
  ValueToValueMapTy copies;
  auto module = CloneModule(*stage.getParent(), copies, [&](const GlobalValue *value) {
    return value == &stage || isa<GlobalVariable>(value);
  });
  cast<Function>(copies[&stage])->setMetadata("kweld.kernel", MDNode::get(context.llvm, {}));
  module->setModuleIdentifier(passes::fused_kernel_name);
  module->setSourceFileName(passes::fused_kernel_name);
  if (context.target->writes_source_for(*module))
    name_after_kernels(*module, launches, context.request);
  StripDebugInfo(*module);
  context.runner.run(pipeline::finish, *module);
  set_exact_division(*module, any_of(launches, [&](std::uint32_t launch) {
    return graph.launches[launch].exact_division;
  }));

  FusedKernel kernel{.entry = passes::fused_kernel_name.str(),
                     .bytes_saved = context.table.formula_of(0)};
  Function &function = *module->getFunction(kernel.entry);
  if (context.profile.alignment > 1)
    align_memories(function, kernel, context.profile.alignment);
  list_arguments(function, kernel);
  ensure(kernel.arguments.size() == function.arg_size(), "each parameter has a source");
  return {std::move(module), std::move(kernel)};
}

bool arguments_fit(const FusedKernel &kernel, const Device &device) {
  std::uint64_t bytes = 0;
  for (const ArgumentSource &argument : kernel.arguments)
    bytes += argument.size;
  return kernel.arguments.size() <= max_kernel_parameters && bytes <= device.max_parameter_bytes;
}

void require_group(ScheduledKernel &scheduled, const GroupShape &shape, Context &context) {
  SmallVector<Metadata *> sizes;
  for (const auto &[formula, size] : zip(scheduled.kernel.local.emplace(), shape)) {
    formula = context.table.formula_of(size);
    sizes.push_back(
        ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context.llvm), size)));
  }
  scheduled.module->getFunction(scheduled.kernel.entry)
      ->setMetadata("reqd_work_group_size", MDNode::get(context.llvm, sizes));
  scheduled.kernel.requires_group = true;
}

} // namespace kweld::jit
