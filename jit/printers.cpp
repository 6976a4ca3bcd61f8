#include "jit/printers.h"

#include "jit/cost/estimate.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/ScopedPrinter.h>

namespace kweld::jit {
namespace {

template <class... Values> std::string filled(const char *pattern, const Values &...values) {
  return llvm::formatv(pattern, values...).str();
}

std::string text_of(const Uniform &value) {
  return value.is_defined() ? filled("{0:F0}", Sample::estimate(value)) : "?";
}

std::string text_of(const Box &box) {
  return text_of(box[0]) + "x" + text_of(box[1]) + "x" + text_of(box[2]);
}

std::string text_of(const passes::Atom &atom) {
  constexpr std::array kinds{"item", "item", "counter", "unknown", "wrapped"};
  return filled("{0}{1}{2}{3}", kinds[static_cast<int>(atom.kind)], atom.dimension,
                atom.limit.is(0) ? "" : "%" + text_of(atom.limit),
                atom.unit.is(1) ? "" : "/" + text_of(atom.unit));
}

std::string text_of(const passes::Affine &form) {
  std::string text = text_of(form.constant());
  for (const auto &[atom, scale, range] : form.terms)
    text += filled(" + {0} * {1}[{2}..{3}]", text_of(scale), text_of(atom), text_of(range.low),
                   text_of(range.high));
  return text;
}

std::string text_of(const Node &node) {
  std::string text =
      filled("launch {0}: {1} items{2}{3}{4}\n", node.launch, text_of(node.extent()),
             node.needs_groups ? ", in work-groups" : "", node.flattened ? ", flattened" : "",
             node.rewritten ? ", rewritten" : "");
  for (const passes::Access &access : node.stage.accesses)
    text += filled("  {0} {1} bytes of b{2} at {3}\n", access.touch.writes ? "writes" : "reads",
                   text_of(access.size), access.memory, text_of(access.offset));
  return text;
}

} // namespace

std::string to_text(const llvm::Module &module) { return llvm::to_string(module); }

std::string to_text(const Graph &graph) {
  std::string text;
  for (const auto [number, launch] : llvm::enumerate(graph.launches)) {
    const std::string &kernel = graph.request.launches[number].kernel;
    text += (kernel.empty() ? "a fill or copy" : kernel) + ", ";
    text += launch.node ? text_of(Sample::likely(*launch.node))
                        : filled("launch {0}: unfusable\n", number);
    for (std::size_t earlier = 0; earlier < number; ++earlier)
      text += launch.conflicts_with(graph.launches[earlier])
                  ? filled("  follows launch {0}\n", earlier)
                  : "";
  }
  for (const Refusal &refusal : graph.refusals)
    text += to_text(refusal) + "\n";
  return text;
}

std::string to_text(const Partition &partition) {
  std::string text;
  for (const Launches &part : partition.parts)
    text += filled("part: {0}\n", llvm::iterator_range(part));
  for (const Cut &cut : partition.cuts)
    text += "cut: " + to_text(cut.refusal) + "\n";
  return text;
}

std::string to_text(const Cluster &cluster) {
  constexpr std::array overlaps{"nobody", "one work-item", "one work-group", "anybody"};
  std::string text = "range: " + text_of(cluster.layout.extent) + "\ndead:";
  for (const std::uint32_t memory : cluster.dead)
    text += filled(" b{0}", memory);
  text += "\n";
  for (const Node *node : cluster.nodes)
    text += text_of(*node);
  for (const Edge *edge : cluster.edges)
    for (const Dependence &dependence : edge->dependences)
      text += filled("edge {0} -> {1}: bytes of b{2} are shared by {3}\n", edge->first->launch,
                     edge->second->launch, dependence.memory,
                     overlaps[static_cast<int>(dependence.overlap)]);
  return text;
}

std::string to_text(const ScheduledKernel &scheduled) {
  std::string text;
  for (const auto &[name, numbers] : scheduled.threads)
    text += filled("; threads: {0} {1}\n", name, llvm::iterator_range(numbers));
  return text + to_text(*scheduled.module);
}

std::string stages_as_text(const Cluster &cluster, const Request &request) {
  std::string text;
  for (const Node *node : cluster.originals)
    text += "; " + request.launches[node->launch].kernel + "\n" +
            llvm::to_string(*node->stage.function);
  return text;
}

} // namespace kweld::jit
