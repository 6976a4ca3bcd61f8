#include "jit/schedule/schedule.h"

#include "jit/analyse/launch.h"
#include "jit/cost/cost_model.h"
#include "jit/ir/modules.h"
#include "jit/legality/internalization.h"
#include "jit/schedule/gains.h"
#include "jit/schedule/images.h"
#include "jit/schedule/threads.h"
#include "passes/passes.h"
#include "support/assert.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::jit {

using namespace llvm;
using passes::Directive;

namespace {

/// Gives a function its directives, and the values of the constant formulas among their numbers.
void direct(Function &function, StringRef kind, ArrayRef<Directive> directives, Context &context) {
  std::vector<Formula> numbers;
  for (const Directive &directive : directives)
    for (const std::int64_t number : directive.numbers)
      if (number >= 0 && number < std::ssize(context.table.nodes()))
        numbers.push_back(number);
  passes::attach(function, kind, directives);
  attach_constants(function, context, numbers);
}

Function *fuse_bodies(const Component &component, const Cluster &cluster, const Graph &graph,
                      Context &context, Proof &proof) {
  Function *body = passes::create_stage(*graph.module);
  direct(*body, "kweld.body", body_of(component, cluster, context, proof), context);
  context.runner.run(pipeline::fuse, *body);
  direct(*body, "kweld.internalize",
         choose_windows(cluster, component.nodes, graph, context, proof), context);
  passes::attach(*body, "kweld.dead",
                 Directive{"dead", {cluster.dead.begin(), cluster.dead.end()}});
  context.runner.run(pipeline::optimize, *body);
  return body;
}

/// Source is read by people too, so its variables are named after the kernels they come from.
void name_after_kernels(Module &module, const Cluster &cluster, const Request &request) {
  std::vector<std::string> names;
  for (const std::uint32_t launch : cluster.launches)
    if (const LaunchShape &shape = request.launches[launch]; shape.operation == Operation::kernel)
      names.push_back(shape.kernel);
  module.setSourceFileName(join(names, " "));
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (const DILocation *place = instruction.getDebugLoc();
          place && !instruction.getType()->isVoidTy())
        instruction.setName(place->getInlinedAtScope()->getSubprogram()->getName() + ".");
}

/// A module with the scheduled stage as its only kernel.
std::unique_ptr<Module> extract_kernel(Function &stage, const Cluster &cluster, Context &context) {
  ValueToValueMapTy copies;
  auto module = CloneModule(*stage.getParent(), copies, [&](const GlobalValue *value) {
    return value == &stage || isa<GlobalVariable>(value);
  });
  cast<Function>(copies[&stage])->setMetadata("kweld.kernel", MDNode::get(context.llvm, {}));
  module->setModuleIdentifier(passes::fused_kernel_name);
  module->setSourceFileName(passes::fused_kernel_name);
  if (context.target->writes_source())
    name_after_kernels(*module, cluster, context.request);
  StripDebugInfo(*module);
  context.runner.run(pipeline::finish, *module);
  if (const auto last = context.target->last_passes_in_groups();
      cluster.layout.needs_groups && !last.empty())
    context.runner.run(last, *module);
  return module;
}

void require_sub_group_size(Function &function, const Cluster &cluster) {
  for (const Node *node : cluster.nodes)
    if (node->needs_groups && node->sub_group_size != 0) {
      Constant *size =
          ConstantInt::get(Type::getInt32Ty(function.getContext()), node->sub_group_size);
      function.setMetadata("intel_reqd_sub_group_size",
                           MDNode::get(function.getContext(), ConstantAsMetadata::get(size)));
    }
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

void mark_streams(Function &function, const FusedKernel &kernel, ArrayRef<std::uint32_t> streamed) {
  for (const auto &[parameter, source] : zip(function.args(), kernel.arguments))
    if (source.kind == SourceKind::memory && is_contained(streamed, source.index))
      parameter.addAttr(Attribute::get(function.getContext(), streamed_attribute));
}

bool arguments_fit(const FusedKernel &kernel, const Device &device) {
  std::uint64_t bytes = 0;
  for (const ArgumentSource &argument : kernel.arguments)
    bytes += argument.size;
  return kernel.arguments.size() <= max_kernel_parameters && bytes <= device.max_parameter_bytes;
}

void set_range(FusedKernel &kernel, const Threads &threads, const Layout &layout,
               passes::FormulaTable &table) {
  const auto formulas = [&](const Box &box) {
    return std::array{table.formula_of(box[0]), table.formula_of(box[1]), table.formula_of(box[2])};
  };
  kernel.dimensions = layout.dimensions;
  kernel.global = formulas(threads.global);
  if (threads.local)
    kernel.local = formulas(*threads.local);
}

} // namespace

tl::expected<ScheduledKernel, Cut> schedule(const Cluster &cluster, const Graph &graph,
                                            Context &context, Proof &proof) {
  const std::vector<Component> components = components_of(cluster, proof);
  std::vector<Function *> bodies;
  bodies.reserve(components.size());
  for (const Component &component : components)
    bodies.push_back(fuse_bodies(component, cluster, graph, context, proof));
  std::vector<ByteRange> worth_specializing = values_worth_specializing(cluster, bodies, context);

  Threads threads = assign_threads(cluster.layout, components, bodies, context, proof);
  Function *stage = passes::create_stage(*graph.module);
  direct(*stage, "kweld.schedule", threads.schedule, context);
  context.runner.run(pipeline::schedule, *stage);
  if (threads.is_coarsened)
    context.runner.run(pipeline::interleave, *stage);
  if (auto cut = finish_images(*stage, cluster, graph, context))
    return tl::unexpected(std::move(*cut));
  std::unique_ptr<Module> module = extract_kernel(*stage, cluster, context);
  set_exact_division(*module, any_of(cluster.launches, [&](std::uint32_t launch) {
    return graph.launches[launch].exact_division;
  }));

  FusedKernel kernel{.entry = passes::fused_kernel_name.str()};
  Function &function = *module->getFunction(kernel.entry);
  require_sub_group_size(function, cluster);
  if (context.profile.alignment > 1)
    align_memories(function, kernel, context.profile.alignment);
  list_arguments(function, kernel);
  ensure(kernel.arguments.size() == function.arg_size(), "each parameter has a source");
  if (!arguments_fit(kernel, context.device))
    return cut_among(cluster.launches, Reason::resource_limit, "arguments", graph);
  if (!fit_private_memory(function, threads, cluster, context, proof))
    return cut_among(cluster.launches, Reason::resource_limit, "private memory", graph);
  mark_streams(function, kernel,
               CostModel(context).streamed_memories(stages_of(cluster.nodes), context, proof));
  set_range(kernel, threads, cluster.layout, context.table);
  copy_if(cluster.dead, std::back_inserter(kernel.internalized),
          [&](std::uint32_t memory) { return !is_contained(kernel.written, memory); });
  append_range(kernel.internalized, reused_temporaries(cluster, bodies));
  kernel.bytes_saved = context.table.formula_of(bytes_saved(cluster, bodies));
  return ScheduledKernel{std::move(module), std::move(kernel), std::move(threads.schedule),
                         std::move(worth_specializing)};
}

} // namespace kweld::jit
