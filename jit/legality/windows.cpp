#include "jit/legality/internalization.h"

#include "passes/analysis/coverage.h"
#include "passes/analysis/digits.h"

#include <llvm/IR/IntrinsicInst.h>

namespace kweld::jit {
namespace {

using passes::Access;
using passes::Atom;

/// Room for the driver's own padding and bookkeeping.
constexpr std::int64_t local_slack_bytes = 256;

/// The bytes of a memory that one work-item or group uses.
struct Window {
  Uniform size;
  /// The constant and the three scales of its first byte. Empty where a property is trusted.
  std::vector<Uniform> origin;
};

std::int64_t alignment_of(const Access &access) {
  llvm::Instruction &instruction = access.touch.instruction();
  const auto *block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
  const llvm::MaybeAlign alignment =
      block ? block->getParamAlign(access.touch.pointer->getOperandNo())
            : llvm::getLoadStoreAlignment(&instruction);
  return static_cast<std::int64_t>(alignment.valueOrOne().value());
}

class WindowFinder {
public:
  WindowFinder(const Cluster &cluster, const Nodes &nodes, std::uint32_t memory, Context &context,
               Proof &proof)
      : cluster_(cluster), proof_(proof), memory_(memory),
        memory_size_(context.memory_size(memory)), dependence_(cluster.dependence_on(memory)) {
    for (const Node *node : nodes)
      for (const Access &access : node->stage.accesses)
        if (access.memory == memory) {
          first_ = first_ ? first_ : node;
          accesses_.push_back(&access);
          alignment_ = std::max(alignment_, access.touch.is_plain() ? alignment_of(access) : 1);
        }
  }

  [[nodiscard]] bool is_private() const { return dependence_.overlap <= Overlap::same_item; }

  std::optional<Window> find(Promotion promotion, std::int64_t register_bytes) {
    if (!is_needed())
      return std::nullopt;
    const bool as_promoted =
        promotion == (is_private() ? Promotion::to_private : Promotion::to_local);
    auto window = dependence_.trusted && as_promoted ? equal_share() : proven_window();
    if (window && is_private()) {
      const auto size = proof_.fix(window->size);
      if (size < 1 || size > register_bytes)
        return std::nullopt;
      window->size = *size;
    }
    return window;
  }

private:
  [[nodiscard]] bool is_needed() const {
    const auto is_plain = [](const Access *access) { return access->touch.is_plain(); };
    const auto reads = [](const Access *access) { return access->touch.reads; };
    const auto resists_forwarding = [&](const Access *access) {
      return !access->offset.only_items() || !access->size.same_as(accesses_[0]->size) ||
             llvm::isa<llvm::MemIntrinsic>(access->touch.instruction());
    };
    return cluster_.layout.reshaped.empty() && cluster_.layout.repeated.empty() &&
           llvm::all_of(accesses_, is_plain) && llvm::any_of(accesses_, reads) &&
           (is_private() || cluster_.layout.needs_groups) &&
           (cluster_.layout.needs_groups || llvm::any_of(accesses_, resists_forwarding));
  }

  /// The extension's rule: the buffer is divided evenly between the work-items or the groups.
  std::optional<Window> equal_share() {
    // The window starts out empty, and the first node may read what was there before.
    if (first_->reads[memory_])
      return std::nullopt;
    Uniform owners = passes::volume(first_->stage.geometry.extent);
    if (!is_private())
      owners = divide_up(owners, passes::volume(*cluster_.layout.local));
    const Uniform size = divide_up(divide_up(memory_size_, owners), alignment_) * alignment_;
    // An access that is aligned to its size cannot straddle the end of the window.
    const auto fits = [&](const Access *access) { return access->size.is(alignment_of(*access)); };
    if (!llvm::all_of(accesses_, fits) || !known_accesses_stay_within(size))
      return std::nullopt;
    return Window{size, {}};
  }

  /// Offsets are taken modulo the share, so one owner's bytes collide if they lie further apart.
  bool known_accesses_stay_within(const Uniform &share) {
    std::vector<const Access *> known;
    llvm::copy_if(accesses_, std::back_inserter(known), [](const Access *access) {
      return !access->offset.has_opaque_term() && access->bytes().high.is_defined();
    });
    if (known.empty())
      return true;
    const auto window = window_around(known);
    return window && proof_.assume(window->size <= share);
  }

  /// No byte that was there before may be read, since the window starts out empty.
  bool is_written_first() {
    const auto cover = passes::find_cover(first_->stage, memory_, proof_);
    return cover && llvm::all_of(accesses_, [&](const Access *access) {
             const auto &own = first_->stage.accesses;
             if (access >= own.data() && access < own.data() + own.size())
               return llvm::is_contained(cover->accesses, access);
             return passes::covers(*cover, access->bytes(), memory_size_, proof_);
           });
  }

  /// Takes the owner's terms out of an offset, and returns their scales.
  Box take_owner(passes::Affine &offset) {
    Box scales{0, 0, 0};
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
      passes::Radix radix(dimension);
      radix.cut_at(is_private() ? 1 : (*cluster_.layout.local)[dimension], proof_);
      offset = radix.split(offset);
      const Atom owner = radix.digits().back();
      if (const passes::Term *term = offset.find(owner))
        scales[dimension] = term->scale;
      offset = offset.without(owner);
    }
    return scales;
  }

  std::optional<Window> window_around(llvm::ArrayRef<const Access *> accesses) {
    std::optional<Box> scales;
    std::optional<passes::Interval> hull;
    for (const Access *access : accesses) {
      passes::Affine rest = access->offset;
      const Box own = take_owner(rest);
      const passes::Interval bytes = rest.interval() + passes::Interval{0, access->size - 1};
      scales = scales.value_or(own);
      hull = hull ? passes::Interval{least(hull->low, bytes.low), greatest(hull->high, bytes.high)}
                  : bytes;
      for (unsigned dimension = 0; dimension < 3; ++dimension)
        if (!proof_.assume(own[dimension] == (*scales)[dimension]))
          return std::nullopt;
    }
    return Window{hull->high - hull->low + 1,
                  {hull->low, (*scales)[0], (*scales)[1], (*scales)[2]}};
  }

  std::optional<Window> proven_window() {
    if (dependence_.trusted || !is_written_first())
      return std::nullopt;
    const auto window = window_around(accesses_);
    const auto is_aligned = [&](const Uniform &part) {
      return proof_.assume(part % alignment_ == 0);
    };
    return window && llvm::all_of(window->origin, is_aligned) ? window : std::nullopt;
  }

  const Cluster &cluster_;
  Proof &proof_;
  std::uint32_t memory_;
  Uniform memory_size_;
  Dependence dependence_;
  const Node *first_ = nullptr;
  std::vector<const Access *> accesses_;
  std::int64_t alignment_ = 1;
};

} // namespace

std::vector<passes::Directive> choose_windows(const Cluster &cluster, const Nodes &nodes,
                                              const Graph &graph, Context &context, Proof &proof) {
  Uniform local_left = static_cast<std::int64_t>(context.device.local_memory_bytes);
  for (const Node *node : nodes)
    local_left = local_left - node->local_bytes;

  std::vector<passes::Directive> directives;
  for (const std::uint32_t memory : cluster.dead)
    proof.attempt([&] {
      WindowFinder finder(cluster, nodes, memory, context, proof);
      const auto window = finder.find(graph.promotions[memory], context.profile.register_bytes);
      if (!window)
        return false;
      passes::Directive directive{"private", {memory, window->size.as_constant().value_or(0)}};
      if (!finder.is_private()) {
        const Uniform rest = local_left - window->size - local_slack_bytes;
        if (!proof.assume(0 <= rest))
          return false;
        local_left = rest;
        directive = {"local", {memory, context.table.formula_of(window->size)}};
      }
      for (const Uniform &part : window->origin)
        directive.numbers.push_back(context.table.formula_of(part));
      directives.push_back(std::move(directive));
      return true;
    });
  return directives;
}

} // namespace kweld::jit
