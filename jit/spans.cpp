#include "jit/spans.h"

#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "jit/emit/emit.h"
#include "jit/legality/internalization.h"
#include "jit/printers.h"
#include "jit/resident/resident.h"
#include "jit/span_notes.h"
#include "jit/tiles/tiling.h"

namespace kweld::jit {
namespace {

/// What is made of each part, once and only when asked for.
template <class Made> class Forms {
public:
  using Make = OrWhyNot<Made> (*)(const Cluster &, const Graph &, Context &, Proof &);

  Forms(std::function<const Guarded<Cluster> *(std::size_t)> cluster_of, Make make,
        const Graph &graph, Context &context)
      : cluster_of_(std::move(cluster_of)), make_(make), graph_(graph), context_(context) {}

  const OrWhyNot<Guarded<Made>> &of(std::size_t part) {
    const auto make = [&](Proof &proof) -> OrWhyNot<Made> {
      if (const Guarded<Cluster> *cluster = cluster_of_(part))
        return make_(proof.use(*cluster), graph_, context_, proof);
      return tl::unexpected("cannot be compiled with its neighbours");
    };
    const auto known = made_.find(part);
    return known != made_.end() ? known->second
                                : made_.emplace(part, Proof::run(make)).first->second;
  }

private:
  std::function<const Guarded<Cluster> *(std::size_t)> cluster_of_;
  Make make_;
  const Graph &graph_;
  Context &context_;
  std::map<std::size_t, OrWhyNot<Guarded<Made>>> made_;
};

/// As a stencil does, and a reduction does not.
bool stores_for_each_item(const Node &node) {
  return llvm::all_of(node.stage.accesses, [](const passes::Access &access) {
    const passes::Interval bytes = access.bytes();
    const passes::Term *item = access.offset.find(passes::item_atom(0));
    return !access.touch.writes || (item && Sample::likely(bytes.low + access.size <= bytes.high));
  });
}

/// Counts each memory once for reading, and once for writing.
Uniform bytes_moved(const Stage &stage) {
  std::map<std::pair<std::uint32_t, bool>, Uniform> spans;
  for (const passes::Access &access : stage.accesses)
    if (const passes::Interval bytes = access.bytes(); (bytes.high - bytes.low).is_defined())
      spans.try_emplace({access.memory, access.touch.writes}, bytes.high - bytes.low + 1);
  Uniform total = 0;
  for (const auto &[memory, bytes] : spans)
    total = total + bytes;
  return total;
}

class SpanCompiler {
public:
  SpanCompiler(const Partition &partition, const Graph &graph, ClusterFormer &former,
               Context &context, Proof &proof, Plan &plan)
      : parts_(partition.parts), graph_(graph), former_(former), context_(context), proof_(proof),
        plan_(plan), notes_(parts_, context.request),
        sweeps_([this](std::size_t part) { return cluster_of(part); }, sweeps_of, graph, context),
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
    notes_.add_to(plan_.refusals);
    return std::move(spans_);
  }

private:
  [[nodiscard]] Launches launches_in(std::size_t first, std::size_t count) const {
    Launches launches;
    for (const Launches &part : parts_.slice(first, count))
      llvm::append_range(launches, part);
    return launches;
  }

  /// What keeps the part out of any span, if that shows before it is compiled.
  [[nodiscard]] const char *obstacle_in(std::size_t part, SpanKind kind) const {
    for (const std::uint32_t number : parts_[part]) {
      const AnalysedLaunch &launch = graph_.launches[number];
      if (!launch.node)
        return "is refused itself";
      // Nothing orders the accesses of different groups to an image.
      for (const ImageShape &image : context_.request.images)
        if (launch.reads[image.memory] || launch.writes[image.memory])
          return "has images";
      if (const Node &node = Sample::likely(*launch.node);
          kind == SpanKind::tiled && node.has_barrier &&
          !(context_.profile.runs_items_in_turn && stores_for_each_item(node)))
        return "has barriers";
    }
    return nullptr;
  }

  /// How many parts from `first` on have no obstacle.
  std::size_t count_from(std::size_t first, std::size_t end, SpanKind kind) {
    for (std::size_t part = first; part < end; ++part)
      if (const char *why = obstacle_in(part, kind)) {
        notes_.blame(kind, part, why);
        return part - first;
      }
    return end - first;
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
    std::size_t count = count_from(first, parts_.size(), SpanKind::tiled);
    for (std::size_t sweeps = 0; count >= least_sweeps && sweeps < count; ++sweeps)
      if (const auto &sweep = sweeps_.of(first + sweeps); !sweep) {
        notes_.blame(SpanKind::tiled, first + sweeps, sweep.error());
        count = sweeps;
      }
    while (count >= least_sweeps) {
      Shortfall shortfall;
      if (auto span = proof_.attempt([&] { return tile(first, count, shortfall); })) {
        tried = count;
        return span;
      }
      notes_.blame(SpanKind::tiled, first + shortfall.sweeps, shortfall.why);
      // Where no sweep in particular is to blame, half of them are left alone.
      tried = shortfall.sweeps == 0 ? count / 2 : shortfall.sweeps;
      count = shortfall.sweeps;
    }
    return std::nullopt;
  }

  std::optional<Span> tile(std::size_t first, std::size_t count, Shortfall &shortfall) {
    std::vector<const Sweep *> sweeps;
    // Of each sweep, counted from the first.
    std::vector<std::size_t> parts;
    for (std::size_t part = 0; part < count; ++part)
      for (const Sweep &sweep : proof_.use(*sweeps_.of(first + part))) {
        sweeps.push_back(&sweep);
        parts.push_back(part);
      }
    const Grid grid = lay_over_grid(sweeps, context_, proof_);
    const auto method = context_.profile.runs_items_in_turn ? tile_in_bands : tile_in_local_memory;
    if (const std::size_t laid = grid.sweeps.empty() ? 0 : grid.sweeps.back().source + 1;
        laid < sweeps.size()) {
      shortfall = {parts[laid], "runs over another grid"};
      return std::nullopt;
    }
    auto tiling = method(grid, graph_, context_, proof_);
    if (!tiling) {
      shortfall = {parts[grid.sweeps[tiling.error().sweeps].source], tiling.error().why};
      return std::nullopt;
    }
    FusedKernel &gains = tiling->phases.front().scheduled.kernel;
    Uniform saved = 0;
    Uniform moved = 0;
    for (const Sweep *sweep : sweeps) {
      llvm::append_range(gains.internalized, sweep->internalized);
      saved = saved + sweep->bytes_saved;
      moved = moved + bytes_moved(sweep->stage);
    }
    saved = saved +
            moved / std::ssize(sweeps) * std::max<std::int64_t>(sweeps.size() - tiling->passes, 0);
    gains.bytes_saved = context_.table.formula_of(saved);
    return compile(first, count, tiling->residence, tiling->pays, tiling->description);
  }

  void add_resident_spans(std::size_t first, std::size_t end) {
    while (end - first >= 2) {
      std::optional<Span> span;
      for (std::size_t count = count_phases(first, end); !span && count >= least_phases; count /= 2)
        span = proof_.attempt([&] { return make_resident(first, count); });
      if (!span)
        span = proof_.attempt([&] { return overlap(first, end); });
      first += span ? span->parts : 1;
      if (span)
        spans_.push_back(std::move(*span));
    }
  }

  std::size_t count_phases(std::size_t first, std::size_t end) {
    const std::size_t most =
        end - first < least_phases ? 0 : count_from(first, end, SpanKind::resident);
    std::vector<const Phase *> phases;
    while (most >= least_phases && phases.size() < most) {
      const std::size_t part = first + phases.size();
      const auto &made = phases_.of(part);
      if (const char *why = made ? objection_to(Sample::likely(*made), phases) : made.error()) {
        notes_.blame(SpanKind::resident, part, why);
        break;
      }
      phases.push_back(&Sample::likely(*made));
    }
    return phases.size();
  }

  const char *objection_to(const Phase &phase, llvm::ArrayRef<const Phase *> before) {
    const std::int64_t group_items = std::max(largest_group(before), phase.items());
    const auto pays = [&](const Phase *each, std::int64_t items) {
      const Condition condition = residence_pays(*each, items, context_);
      proof_.watch(condition);
      return Sample::likely(condition);
    };
    double femtoseconds = Sample::estimate(phase.femtoseconds);
    for (const Phase *other : before) {
      if (!have_compatible_groups(*other, phase, context_.profile))
        return "has work-groups of another size, with barriers";
      femtoseconds += Sample::estimate(other->femtoseconds);
    }
    if (!pays(&phase, phase.items()) || !phase.femtoseconds.is_defined())
      return "is so long that its own launch is as fast";
    if (!pays(&phase, group_items) ||
        (group_items > largest_group(before) &&
         !llvm::all_of(before, [&](const Phase *other) { return pays(other, group_items); })))
      return "has work-groups of another size, which would leave too many items idle";
    return femtoseconds > max_resident_femtoseconds ? "would make one launch too long" : nullptr;
  }

  std::vector<const Phase *> use_phases(std::size_t first, std::size_t count) {
    std::vector<const Phase *> phases;
    for (std::size_t part = first; part < first + count; ++part)
      phases.push_back(&proof_.use(*phases_.of(part)));
    return phases;
  }

  std::optional<Span> make_resident(std::size_t first, std::size_t count) {
    const std::vector<const Phase *> phases = use_phases(first, count);
    Condition pays(1);
    for (const Phase *phase : phases)
      pays = pays && residence_pays(*phase, largest_group(phases), context_);
    const Residence residence = plan_residence(phases, context_, pays);
    return compile(first, count, residence, pays, describe(residence));
  }

  /// Runs as many parts side by side as gain by that.
  std::optional<Span> overlap(std::size_t first, std::size_t end) {
    std::size_t stop = first;
    while (!context_.profile.runs_items_in_turn && stop < end &&
           !obstacle_in(stop, SpanKind::resident) && !follows_any(stop, first))
      ++stop;
    std::vector<const Phase *> phases;
    for (std::size_t part = first; stop - first >= 2 && part < stop && phases_.of(part); ++part)
      phases.push_back(&Sample::likely(*phases_.of(part)));
    while (phases.size() >= 2 && !Sample::likely(overlap_pays(phases, context_)))
      phases.pop_back();
    if (phases.size() < 2)
      return std::nullopt;
    Condition pays = overlap_pays(use_phases(first, phases.size()), context_);
    const Residence residence = plan_residence(phases, context_, pays);
    return compile(first, phases.size(), residence, pays, describe(residence));
  }

  [[nodiscard]] bool follows_any(std::size_t part, std::size_t first) const {
    return llvm::any_of(launches_in(first, part - first), [&](std::uint32_t earlier) {
      return llvm::any_of(parts_[part], [&](std::uint32_t own) {
        return graph_.launches[earlier].conflicts_with(graph_.launches[own]);
      });
    });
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
    if (!scheduled) {
      notes_.blame(SpanKind::resident, first,
                   "and the rest exceed a limit on arguments, memory or code");
      return std::nullopt;
    }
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
  SpanNotes notes_;
  std::map<std::size_t, tl::expected<Guarded<Cluster>, Cut>> clusters_;
  Forms<std::vector<Sweep>> sweeps_;
  Forms<Phase> phases_;
  std::vector<Span> spans_;
};

} // namespace

std::vector<Span> compile_spans(const Partition &partition, const Graph &graph,
                                ClusterFormer &former, Context &context, Proof &proof, Plan &plan) {
  if (!context.allows_resident_kernels())
    return {};
  return SpanCompiler(partition, graph, former, context, proof, plan).run();
}

} // namespace kweld::jit
