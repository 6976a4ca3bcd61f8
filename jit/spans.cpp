#include "jit/spans.h"

#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "jit/emit/emit.h"
#include "jit/legality/internalization.h"
#include "jit/printers.h"
#include "jit/resident/resident.h"
#include "jit/tiles/tiling.h"

namespace kweld::jit {
namespace {

/// What is made of each part, once and only when asked for.
template <class Made> class Forms {
public:
  using Make = std::optional<Made> (*)(const Cluster &, const Graph &, Context &, Proof &);

  Forms(std::function<const Guarded<Cluster> *(std::size_t)> cluster_of, Make make,
        const Graph &graph, Context &context)
      : cluster_of_(std::move(cluster_of)), make_(make), graph_(graph), context_(context) {}

  /// Null if the part has no such form.
  const Guarded<Made> *of(std::size_t part) {
    auto known = made_.find(part);
    if (known == made_.end())
      known = made_
                  .emplace(part, Proof::run([&](Proof &proof) -> tl::expected<Made, bool> {
                             const Guarded<Cluster> *cluster = cluster_of_(part);
                             auto made = cluster
                                             ? make_(proof.use(*cluster), graph_, context_, proof)
                                             : std::nullopt;
                             if (!made)
                               return tl::unexpected(false);
                             return std::move(*made);
                           }))
                  .first;
    return known->second ? &*known->second : nullptr;
  }

private:
  std::function<const Guarded<Cluster> *(std::size_t)> cluster_of_;
  Make make_;
  const Graph &graph_;
  Context &context_;
  std::map<std::size_t, tl::expected<Guarded<Made>, bool>> made_;
};

class SpanCompiler {
public:
  SpanCompiler(const Partition &partition, const Graph &graph, ClusterFormer &former,
               Context &context, Proof &proof, Plan &plan)
      : parts_(partition.parts), graph_(graph), former_(former), context_(context), proof_(proof),
        plan_(plan),
        sweeps_([this](std::size_t part) { return cluster_of(part); }, sweep_of, graph, context),
        phases_([this](std::size_t part) { return cluster_of(part); }, phase_of, graph, context) {}

  std::vector<Span> run() {
    std::size_t untiled = 0;
    for (std::size_t part = 0; part < parts_.size();) {
      std::size_t tried = 0;
      std::optional<Span> tiled = tile_from(part, tried);
      if (tiled) {
        add_resident_spans(untiled, part);
        spans_.push_back(std::move(*tiled));
        untiled = part + tried;
      }
      part += std::max<std::size_t>(tried, 1);
    }
    add_resident_spans(untiled, parts_.size());
    return std::move(spans_);
  }

private:
  [[nodiscard]] Launches launches_in(std::size_t first, std::size_t count) const {
    Launches launches;
    for (const Launches &part : parts_.slice(first, count))
      llvm::append_range(launches, part);
    return launches;
  }

  /// How many parts from `first` on have only nodes that pass the test.
  [[nodiscard]] std::size_t count_from(std::size_t first, std::size_t end,
                                       llvm::function_ref<bool(const Node &)> suits) const {
    const auto is_fit = [&](std::uint32_t launch) {
      const auto &node = graph_.launches[launch].node;
      const auto is_touched = [&](const ImageShape &image) {
        return graph_.launches[launch].reads[image.memory] ||
               graph_.launches[launch].writes[image.memory];
      };
      // Nothing orders the accesses of different groups to an image.
      return node && suits(Sample::likely(*node)) &&
             llvm::none_of(context_.request.images, is_touched);
    };
    return parts_.slice(first, end - first)
        .take_while([&](const Launches &part) { return llvm::all_of(part, is_fit); })
        .size();
  }

  const Guarded<Cluster> *cluster_of(std::size_t part) {
    auto known = clusters_.find(part);
    if (known == clusters_.end())
      known =
          clusters_
              .emplace(part, Proof::run([&](Proof &proof) {
                         return former_.form_final(
                             parts_[part], launches_in(part + 1, parts_.size() - part - 1), proof);
                       }))
              .first;
    return known->second ? &*known->second : nullptr;
  }

  /// `tried` is how many parts need no further try.
  std::optional<Span> tile_from(std::size_t first, std::size_t &tried) {
    std::size_t count =
        count_from(first, parts_.size(), [](const Node &node) { return !node.has_barrier; });
    for (std::size_t sweeps = 0; count >= least_sweeps && sweeps < count; ++sweeps)
      if (!sweeps_.of(first + sweeps))
        count = sweeps;
    while (count >= least_sweeps) {
      Shortfall shortfall;
      if (auto span = proof_.attempt([&] { return tile(first, count, shortfall); })) {
        tried = count;
        return span;
      }
      // Where no sweep in particular is to blame, half of them are left alone.
      tried = shortfall.sweeps == 0 ? count / 2 : shortfall.sweeps;
      count = shortfall.sweeps;
    }
    return std::nullopt;
  }

  std::optional<Span> tile(std::size_t first, std::size_t count, Shortfall &shortfall) {
    std::vector<const Sweep *> sweeps;
    for (std::size_t part = first; part < first + count; ++part)
      sweeps.push_back(&proof_.use(*sweeps_.of(part)));
    const Grid grid = lay_over_grid(sweeps, context_, proof_);
    const auto method = context_.profile.runs_items_in_turn ? tile_in_bands : tile_in_local_memory;
    auto tiling = grid.sweeps.size() < count ? tl::unexpected(Shortfall{grid.sweeps.size()})
                                             : method(grid, graph_, context_, proof_);
    if (!tiling) {
      shortfall = tiling.error();
      return std::nullopt;
    }
    FusedKernel &gains = tiling->phases.front().scheduled.kernel;
    Uniform saved = 0;
    for (const Sweep *sweep : sweeps) {
      llvm::append_range(gains.internalized, sweep->internalized);
      saved = saved + sweep->bytes_saved;
    }
    gains.bytes_saved = context_.table.formula_of(saved);
    return compile(first, count, tiling->residence, tiling->pays, tiling->description);
  }

  void add_resident_spans(std::size_t first, std::size_t end) {
    while (end - first >= least_phases) {
      std::optional<Span> span;
      for (std::size_t count = count_phases(first, end); !span && count >= least_phases; count /= 2)
        span = proof_.attempt([&] { return make_resident(first, count); });
      first += span ? span->parts : 1;
      if (span)
        spans_.push_back(std::move(*span));
    }
  }

  std::size_t count_phases(std::size_t first, std::size_t end) {
    const std::size_t most = count_from(first, end, [](const Node &) { return true; });
    std::vector<const Phase *> phases;
    double femtoseconds = 0;
    while (most >= least_phases && phases.size() < most && phases_.of(first + phases.size())) {
      const Phase &phase = Sample::likely(*phases_.of(first + phases.size()));
      const Condition pays = residence_pays(phase, context_);
      proof_.watch(pays);
      femtoseconds += Sample::estimate(phase.femtoseconds);
      if (!Sample::likely(pays) || !phase.femtoseconds.is_defined() ||
          femtoseconds > max_resident_femtoseconds || !llvm::all_of(phases, [&](auto *other) {
            return have_compatible_groups(*other, phase, context_.profile);
          }))
        break;
      phases.push_back(&phase);
    }
    return phases.size();
  }

  std::optional<Span> make_resident(std::size_t first, std::size_t count) {
    std::vector<const Phase *> phases;
    Condition pays(1);
    for (std::size_t part = first; part < first + count; ++part) {
      phases.push_back(&proof_.use(*phases_.of(part)));
      pays = pays && residence_pays(*phases.back(), context_);
    }
    const Residence residence = plan_residence(phases, context_, pays);
    return compile(first, count, residence, pays, describe(residence));
  }

  std::optional<Span> compile(std::size_t first, std::size_t count, const Residence &residence,
                              const Condition &pays, std::string structure) {
    const Launches launches = launches_in(first, count);
    if (!Sample::likely(pays) || llvm::none_of(launches, [&](std::uint32_t launch) {
          return context_.request.launches[launch].operation == Operation::kernel;
        }))
      return std::nullopt;
    std::optional<ScheduledKernel> scheduled =
        assemble(residence, launches, graph_, context_, proof_);
    if (!scheduled)
      return std::nullopt;
    std::string clusters;
    std::string stages;
    std::vector<Refusal> notes;
    for (std::size_t part = first; part < first + count; ++part) {
      const Cluster &cluster = proof_.use(*cluster_of(part));
      llvm::append_range(notes, notes_on_properties(cluster, graph_));
      clusters += context_.keep_ir ? to_text(cluster) : "";
      stages += context_.keep_ir ? stages_as_text(cluster, context_.request) : "";
    }
    if (context_.keep_ir)
      scheduled->kernel.dumps = {
          {"cluster.txt", clusters}, {"before.ll", stages}, {"after.ll", to_text(*scheduled)}};
    auto kernel = emit(std::move(*scheduled), launches, graph_, context_, plan_);
    if (!kernel) {
      plan_.refusals.push_back(kernel.error().refusal);
      return std::nullopt;
    }
    llvm::append_range(plan_.refusals, notes);
    kernel->structure = std::move(structure);
    if (!pays.as_number().is_constant())
      kernel->worthwhile = context_.table.formula_of(pays.as_number());
    proof_.watch(pays);
    return Span{first, count, {launches, std::move(*kernel)}};
  }

  llvm::ArrayRef<Launches> parts_;
  const Graph &graph_;
  ClusterFormer &former_;
  Context &context_;
  Proof &proof_;
  Plan &plan_;
  std::map<std::size_t, tl::expected<Guarded<Cluster>, Cut>> clusters_;
  Forms<Sweep> sweeps_;
  Forms<Phase> phases_;
  std::vector<Span> spans_;
};

} // namespace

std::vector<Span> compile_spans(const Partition &partition, const Graph &graph,
                                ClusterFormer &former, Context &context, Proof &proof, Plan &plan) {
  if (!allows_resident_kernels(context))
    return {};
  return SpanCompiler(partition, graph, former, context, proof, plan).run();
}

} // namespace kweld::jit
