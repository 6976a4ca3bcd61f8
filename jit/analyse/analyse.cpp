#include "jit/analyse/analyse.h"

#include "jit/analyse/launch.h"
#include "jit/analyse/node_builder.h"
#include "passes/images/images.h"
#include "support/assert.h"

namespace kweld::jit {

using namespace llvm;

namespace {

std::vector<std::string> parameter_names(const Function &kernel) {
  std::vector<std::string> names;
  const MDNode *listed = kernel.getMetadata("kernel_arg_name");
  for (const llvm::Argument &parameter : kernel.args())
    names.emplace_back(listed && listed->getNumOperands() == kernel.arg_size()
                           ? cast<MDString>(listed->getOperand(parameter.getArgNo()))->getString()
                           : parameter.getName());
  return names;
}

Node blank_node(std::uint32_t number, Context &context) {
  const LaunchShape &launch = context.request.launches[number];
  Node node;
  node.launch = number;
  node.dimensions = launch.dimensions;
  for (unsigned dimension = 0; launch.offset_at && dimension < launch.dimensions; ++dimension)
    node.origin[dimension] = context.table.load(*launch.offset_at + 8 * dimension, 8);
  return node;
}

/// Narrows the launch's footprint as far as that needs no guard, or as its guards are kept.
tl::expected<Node, Obstacle> node_of_kernel(Node node, const LoadedKernel &kernel,
                                            AnalysedLaunch &launch, Context &context,
                                            Proof &proof) {
  if (!kernel.function || (kernel.obstacle && kernel.obstacle->reason == Reason::program_too_large))
    return tl::unexpected(*kernel.obstacle);
  const LaunchShape &shape = context.request.launches[node.launch];
  auto bound = bind_launch(*kernel.function, shape, context, proof);
  if (!bound)
    return tl::unexpected(bound.error());
  const auto found = passes::find_obstacle(*bound->function);
  const bool is_new = found && (!kernel.obstacle || kernel.obstacle->reason != found->reason);
  const auto obstacle = is_new ? found : kernel.obstacle;
  launch.assumes_null = any_of(kernel.function->args(), [&](const llvm::Argument &parameter) {
    return is_bare_address(shape.arguments[parameter.getArgNo()], parameter);
  });
  Footprint &footprint = launch;
  if (!obstacle || (obstacle->reason != Reason::unresolved_call && !launch.assumes_null))
    footprint = footprint_of(*bound->function, context.request);
  if (obstacle)
    return tl::unexpected(*obstacle);

  static_cast<Footprint &>(node) = footprint;
  node.stage = std::move(*bound);
  if (const MDNode *size = kernel.function->getMetadata("intel_reqd_sub_group_size"))
    node.sub_group_size = mdconst::extract<ConstantInt>(size->getOperand(0))->getZExtValue();
  if (passes::expose_texels(node.stage, context.request, context.profile.images, context.stages,
                            proof))
    context.runner.run(pipeline::tidy, *node.stage.function);
  simplify(node, context, proof);
  finish_node(node, context, proof);
  return node;
}

void analyse_kernel(std::uint32_t number, const LoadedKernel &kernel, AnalysedLaunch &launch,
                    Context &context) {
  launch.location = kernel.location;
  launch.exact_division = kernel.exact_division;
  launch.order_dependent = !kernel.function || depends_on_order(*kernel.function);
  if (kernel.function) {
    launch.has_fast_math = kernel.has_fast_math;
    launch.inexact =
        is_inexact(*kernel.function, *context.target,
                   context.request.options.relaxed_math == RelaxedMath::across_kernels);
    launch.parameter_names = parameter_names(*kernel.function);
  }
  launch.node = Proof::run([&](Proof &proof) {
    return node_of_kernel(blank_node(number, context), kernel, launch, context, proof);
  });
}

void analyse_transfer(std::uint32_t number, Graph &graph, Context &context) {
  AnalysedLaunch &launch = graph.launches[number];
  launch.node = Proof::run([&](Proof &proof) -> tl::expected<Node, Obstacle> {
    std::optional<Stage> stage = transfer_stage(number, graph, context, proof);
    if (!stage)
      return tl::unexpected(Obstacle{Reason::argument_mismatch});
    Node node = blank_node(number, context);
    static_cast<Footprint &>(node) = static_cast<Footprint &>(launch) =
        footprint_of(*stage->function, context.request);
    node.stage = std::move(*stage);
    finish_node(node, context, proof);
    return node;
  });
}

/// Settles each memory's promotion from what its accessors ask for.
void resolve_promotions(Graph &graph) {
  const auto bit = [](Promotion promotion) { return 1U << static_cast<unsigned>(promotion); };
  std::vector<unsigned> asked(graph.request.memories.size());
  for (const LaunchShape &launch : graph.request.launches)
    for (const ArgumentShape &argument : launch.arguments) {
      if (argument.kind == ArgumentKind::pointer)
        asked[argument.pointer.memory] |= bit(argument.promotion);
      for (const EmbeddedShape &embedded : argument.embedded)
        asked[embedded.pointer.memory] |= bit(Promotion::none);
    }

  for (const auto &[memory, kinds] : llvm::enumerate(asked)) {
    const bool agreed = llvm::popcount(kinds) == 1;
    graph.promotions.push_back(agreed ? static_cast<Promotion>(llvm::countr_zero(kinds))
                                      : Promotion::none);
    if (!agreed)
      graph.refusals.push_back(graph.refusal_of_memory(Reason::promotion_conflict, memory));
  }
}

} // namespace

Graph analyse(Kernels kernels, Context &context) {
  const Request &request = context.request;
  const BitVector everything(request.memories.size() + 1, true);
  Graph graph{request, std::move(kernels.module),
              std::vector(request.launches.size(), AnalysedLaunch{{everything, everything}})};
  for (const auto &[number, shape] : enumerate(request.launches))
    if (shape.operation == Operation::kernel)
      analyse_kernel(number, kernels.by_name.at({shape.program, shape.kernel}),
                     graph.launches[number], context);
  for (const auto &[number, shape] : enumerate(request.launches))
    if (shape.operation != Operation::kernel)
      analyse_transfer(number, graph, context);

  for (const auto &[number, launch] : enumerate(graph.launches)) {
    if (launch.node) {
      ensure(!launch.writes[request.memories.size()], "a node touches only known memories");
      continue;
    }
    // What cannot be fused keeps its place among its like.
    launch.writes.set(request.memories.size());
    const auto &[reason, location, detail] = launch.node.error();
    graph.refusals.push_back(graph.refusal(reason, {static_cast<std::uint32_t>(number)},
                                           std::nullopt, location, detail));
  }
  resolve_promotions(graph);
  return graph;
}

} // namespace kweld::jit
