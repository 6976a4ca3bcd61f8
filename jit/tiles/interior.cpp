#include "jit/tiles/interior.h"

#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "passes/analysis/pieces.h"
#include "passes/stage_passes.h"

namespace kweld::jit {
namespace {

std::optional<Stage> without_edges(const Stage &stage, std::int64_t edge, Context &context,
                                   Proof &proof) {
  Stage interior{passes::create_stage(*stage.function->getParent()), stage.geometry};
  llvm::IRBuilder<> builder(interior.function->getEntryBlock().getTerminator());
  std::vector<llvm::Value *> item = passes::emit_item(builder);
  for (const auto &[index, extent] : llvm::zip(item, interior.geometry.extent)) {
    if (extent.is(1))
      continue;
    if (!proof.assume(2 * edge + 1 <= extent))
      return std::nullopt;
    extent = extent - 2 * edge;
    index = builder.CreateAdd(index, builder.getInt64(edge));
  }
  passes::inline_stage_at(builder, *stage.function, item);
  passes::remove_edge_tests(interior, 3, context.stages, proof);
  context.runner.run(pipeline::tidy, *interior.function);
  passes::summarize(interior, context.stages, proof);
  passes::canonicalize_addresses(interior, context.stages);
  context.runner.run(pipeline::tidy, *interior.function);
  passes::summarize(interior, context.stages, proof);
  return interior;
}

std::int64_t best_edge(const Stage &stage, Context &context) {
  std::pair best{std::numeric_limits<std::int64_t>::max(), std::int64_t{0}};
  for (std::int64_t edge = 0; edge <= passes::widest_edge; ++edge) {
    const auto tests = Proof::run([&](Proof &proof) -> tl::expected<std::int64_t, bool> {
      const auto interior = without_edges(stage, edge, context, proof);
      if (!interior)
        return tl::unexpected(false);
      return tests_in(*interior->function);
    });
    if (tests)
      best = std::min(best, {Sample::likely(*tests), edge});
  }
  return best.second;
}

} // namespace

Interior InteriorFinder::of(const Stage &stage, const Launches &launches) {
  std::string key;
  for (const std::uint32_t launch : launches)
    key += context_.request.launches[launch].kernel + " ";
  if (!edges_.contains(key))
    edges_[key] = best_edge(stage, context_);
  const std::int64_t edge = edges_[key];
  const auto interior =
      proof_.attempt([&] { return without_edges(stage, edge, context_, proof_); });
  return interior ? Interior{*interior, edge} : Interior{stage, 0};
}

} // namespace kweld::jit
