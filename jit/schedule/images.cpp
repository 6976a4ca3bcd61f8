#include "jit/schedule/images.h"

#include "passes/images/images.h"

#include <llvm/IR/InstIterator.h>

#include <set>

namespace kweld::jit {
namespace {

using passes::ImageAccess;
using passes::ImageUse;

/// What every device with images allows one kernel.
constexpr std::ptrdiff_t max_read_images = 128;
constexpr std::ptrdiff_t max_written_images = 8;

/// Blames the launch by which the image has been both read and written.
Cut cut_at_second_access(std::uint32_t memory, const Cluster &cluster, const Graph &graph) {
  Launches users;
  bool is_read = false;
  bool is_written = false;
  for (const std::uint32_t number : cluster.launches) {
    const Footprint &launch = graph.launches[number];
    if ((launch.reads[memory] || launch.writes[memory]) && !(is_read && is_written))
      users.push_back(number);
    is_read = is_read || launch.reads[memory];
    is_written = is_written || launch.writes[memory];
  }
  return {.refusal =
              graph.refusal(Reason::image_read_and_written, {users.front(), users.back()}, memory),
          .culprit = users.back()};
}

} // namespace

std::optional<Cut> finish_images(llvm::Function &stage, const Cluster &cluster, const Graph &graph,
                                 Context &context) {
  if (context.request.images.empty())
    return std::nullopt;
  if (const auto memory = passes::restore_images(stage, context.request, context.profile.images))
    return Cut{graph.refusal(Reason::image_format,
                             {cluster.launches.front(), cluster.launches.back()}, memory)};

  std::set<ImageUse> uses;
  for (const llvm::Instruction &instruction : llvm::instructions(stage))
    if (const auto use = passes::image_use_of(&instruction))
      uses.insert(*use);
  const auto read = llvm::count_if(
      uses, [](const ImageUse &use) { return use.access == ImageAccess::read_only; });
  if (read > max_read_images || std::ssize(uses) - read > max_written_images)
    return cut_among(cluster.launches, Reason::resource_limit, "images", graph).value();
  // OpenCL leaves it undefined what a kernel reads of an image that it has twice.
  const auto twice = std::ranges::adjacent_find(uses, {}, &ImageUse::memory);
  if (twice != uses.end() && !context.profile.images.is_coherent)
    return cut_at_second_access(twice->memory, cluster, graph);
  return std::nullopt;
}

} // namespace kweld::jit
