#include "jit/tiles/sweep.h"

#include "jit/analyse/node_builder.h"
#include "jit/cost/estimate.h"
#include "jit/cost/work.h"
#include "passes/analysis/index_analysis.h"
#include "passes/stage_passes.h"

#include <llvm/IR/InstIterator.h>

namespace kweld::jit {

using namespace llvm;
using passes::Access;
using passes::Affine;

namespace {

/// Beyond this distance, a neighbour in a flat array is taken to lie in another row.
constexpr std::int64_t shortest_row = 2 * passes::widest_edge;

/// On average, where odd and even items differ.
Uniform stride_in(const Affine &offset, unsigned dimension) {
  for (const passes::Term &term : offset.terms)
    if (term.atom.is_digit_of(dimension) && term.atom.limit.is(0))
      return term.scale / term.atom.unit;
  return 0;
}

const Access *first_store(const Stage &stage) {
  const auto store = find_if(stage.accesses, [](const Access &each) { return each.touch.writes; });
  return store == stage.accesses.end() ? nullptr : &*store;
}

/// The dimensions in which the stage has several items, by the stride of its first store.
SmallVector<unsigned, 3> long_dimensions(const Stage &stage) {
  SmallVector<unsigned, 3> dimensions;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (Sample::likely(2 <= stage.geometry.extent[dimension]))
      dimensions.push_back(dimension);
  if (const Access *store = first_store(stage))
    std::ranges::stable_sort(dimensions, {}, [&](unsigned dimension) {
      return Sample::estimate(stride_in(store->offset, dimension));
    });
  return dimensions;
}

class GridBuilder {
public:
  GridBuilder(ArrayRef<const Sweep *> sweeps, Context &context, Proof &proof)
      : sweeps_(sweeps), context_(context), proof_(proof) {
    for (const Sweep *sweep : sweeps) {
      fields_ |= sweep->writes;
      most_items_ = std::max(most_items_, items_of(sweep->stage));
    }
  }

  Grid build() {
    find_shape();
    // The small sweeps, such as those over edges, take their bearings from the large ones.
    std::vector<std::vector<GridSweep>> laid(sweeps_.size());
    for (const bool large : {true, false})
      for (const auto &[source, sweep] : enumerate(sweeps_))
        if (is_large(*sweep) == large)
          laid[source] = lay_in_pieces(source);
    for (std::size_t next = 0; next < laid.size() && !laid[next].empty(); ++next)
      std::ranges::move(laid[next], std::back_inserter(grid_.sweeps));
    for (const unsigned memory : fields_.set_bits())
      grid_.strides.try_emplace(memory, Box{0, 0, 0});
    return std::move(grid_);
  }

private:
  [[nodiscard]] bool is_large(const Sweep &sweep) const {
    return is_whole_sweep(items_of(sweep.stage), most_items_);
  }

  /// Flat sweeps take their rows from a sweep that has some, or from their own index arithmetic.
  void find_shape() {
    for (const Sweep *sweep : sweeps_)
      if (const auto own = long_dimensions(sweep->stage);
          is_large(*sweep) && own.size() > grid_.dimensions && first_store(sweep->stage)) {
        grid_.dimensions = own.size();
        const Affine &offset = first_store(sweep->stage)->offset;
        places_.clear();
        for (const unsigned dimension : drop_begin(own))
          places_.push_back(stride_in(offset, dimension) / stride_in(offset, own[0]));
      }
    for (const Sweep *sweep : sweeps_)
      if (places_.empty() && is_large(*sweep) && first_store(sweep->stage))
        places_ = rows_of(sweep->stage);
    grid_.dimensions = places_.size() + 1;
  }

  std::vector<Uniform> rows_of(const Stage &stage) {
    const Uniform count = passes::volume(stage.geometry.extent);
    std::vector<Uniform> places;
    const auto consider = [&](const Uniform &place) {
      if (Sample::likely(shortest_row <= place && 2 * place <= count))
        places.push_back(place);
    };
    passes::IndexAnalysis indices(*stage.function, context_.runner.analyses(), context_.table,
                                  stage.geometry, proof_);
    for (Instruction &instruction : instructions(*stage.function))
      if (instruction.isIntDivRem() && instruction.getType()->isIntegerTy())
        if (const Affine divisor =
                indices.reader_in(indices.scope_of(*instruction.getParent()))
                    .exact(indices.evolution.getSCEV(instruction.getOperand(1)), true);
            divisor.is_uniform())
          consider(divisor.constant());
    const Uniform element = stride_in(first_store(stage)->offset, 0);
    for (const Access &first : stage.accesses)
      for (const Access &second : stage.accesses)
        if (!context_.profile.runs_items_in_turn && first.memory == second.memory &&
            first.offset.only_items() && second.offset.only_items() && fields_[first.memory]) {
          // Of a stencil's opposite neighbours, the centre lies half way.
          const Uniform distance = (first.offset.constant() - second.offset.constant()) / element;
          if (any_of(stage.accesses, [&](const Access &third) {
                return third.memory == first.memory &&
                       Sample::likely(second.offset.constant() - third.offset.constant() ==
                                      distance * element);
              }))
            consider(distance);
        }
    if (places.empty()) {
      // A CPU runs an array without rows in blocks, of which a tile holds some hundreds.
      const Uniform block = context_.profile.tile_bytes / 256 / greatest(element, 1);
      if (context_.profile.runs_items_in_turn && Sample::likely(2 <= block))
        return {block};
      return {};
    }
    std::ranges::stable_sort(places, {}, Sample::estimate);
    if (Sample::likely(places.back() % places.front() == 0 &&
                       shortest_row * places.front() <= places.back()))
      return {places.front(), places.back()};
    return {places.front()};
  }

  /// The dimension of the grid in which the stage's own one runs, as its fields tell.
  std::optional<unsigned> direction_of(const Stage &stage, unsigned own) {
    for (const Access &access : stage.accesses)
      if (const auto known = grid_.strides.find(access.memory); known != grid_.strides.end())
        for (unsigned dimension = 0; dimension < grid_.dimensions; ++dimension)
          if (const Uniform stride = stride_in(access.offset, own);
              Sample::likely(1 <= stride && stride == known->second[dimension]))
            return dimension;
    return std::nullopt;
  }

  /// The same items, numbered in the grid's dimensions.
  std::optional<Stage> reshaped(const Sweep &sweep) {
    const Stage &old = sweep.stage;
    const auto own = long_dimensions(old);
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      if (!is_contained(own, dimension) && !proof_.assume(old.geometry.extent[dimension] == 1))
        return std::nullopt;
    Stage stage{passes::create_stage(*old.function->getParent())};
    Box &extent = stage.geometry.extent;
    IRBuilder<> builder(stage.function->getEntryBlock().getTerminator());
    const std::vector<Value *> item = passes::emit_item(builder);
    std::vector<Value *> old_item(3, builder.getInt64(0));
    const auto number = [&](const Uniform &value) {
      return passes::emit_uniform(builder, value, context_.table);
    };
    if (own.size() == 1 && grid_.dimensions > 1 && is_large(sweep)) {
      const Uniform &count = old.geometry.extent[own[0]];
      const Uniform &last = places_.back();
      if (!proof_.assume(1 <= places_[0] && 1 <= last && last % places_[0] == 0))
        return std::nullopt;
      extent = {places_[0], last / places_[0], 1};
      extent[places_.size()] = divide_up(count, last);
      Value *&linear = old_item[own[0]] = item[0];
      for (const auto &[index, place] : zip(drop_begin(item), places_))
        linear = builder.CreateAdd(linear, builder.CreateMul(index, number(place)));
      if (!proof_.assume_case(count % last == 0))
        passes::enter_if(builder, builder.CreateICmpULT(linear, number(count)));
    } else {
      for (const auto &[rank, dimension] : enumerate(own)) {
        const unsigned direction =
            own.size() == grid_.dimensions ? rank : direction_of(old, dimension).value_or(rank);
        if (direction >= grid_.dimensions || !extent[direction].is(1))
          return std::nullopt;
        extent[direction] = old.geometry.extent[dimension];
        old_item[dimension] = item[direction];
      }
    }
    passes::inline_stage_at(builder, *old.function, old_item);
    context_.runner.run(pipeline::tidy, *stage.function);
    passes::summarize(stage, context_.stages, proof_);
    return stage;
  }

  /// A band needs a sweep to run in one direction, and a tile needs it to write one cell.
  std::vector<Stage> edges_of(const Sweep &sweep) {
    if (is_large(sweep))
      return {};
    const auto together = [&](const Access &first, const Access &second) {
      const Affine apart = first.offset - second.offset;
      return Sample::likely(stride_in(apart, 0) == 0 && stride_in(apart, 1) == 0) &&
             ((context_.profile.runs_items_in_turn && items_of(sweep.stage) > 1) ||
              Sample::likely(apart.constant() == 0));
    };
    return passes::distribute_stores(sweep.stage, together, context_.stages);
  }

  /// Empty unless all of them fit.
  std::vector<GridSweep> lay_in_pieces(std::size_t source) {
    const Sweep &whole = *sweeps_[source];
    std::vector<Sweep> pieces;
    for (Stage &edge : edges_of(whole)) {
      context_.runner.run(pipeline::tidy, *edge.function);
      passes::summarize(edge, context_.stages, proof_);
      pieces.push_back({footprint_of(*edge.function, context_.request), whole.launches, edge});
    }
    std::vector<GridSweep> laid;
    for (const Sweep &piece : pieces.empty() ? ArrayRef(whole) : ArrayRef(pieces)) {
      std::optional<GridSweep> sweep = lay(piece);
      if (!sweep)
        return {};
      laid.emplace_back(std::move(*sweep)).source = source;
    }
    return laid;
  }

  std::optional<GridSweep> lay(const Sweep &sweep) {
    std::optional<Stage> stage = reshaped(sweep);
    if (!stage)
      return std::nullopt;
    GridSweep laid{sweep};
    laid.stage = std::move(*stage);
    for (const Access &access : laid.stage.accesses) {
      std::vector<passes::Piece> &pieces = laid.pieces.emplace_back();
      if (!fields_[access.memory])
        continue;
      pieces = passes::pieces_of(laid.stage, access, context_.stages, proof_);
      Box &strides = grid_.strides.try_emplace(access.memory, Box{0, 0, 0}).first->second;
      for (unsigned dimension = 0; dimension < grid_.dimensions; ++dimension)
        if (strides[dimension].is(0) && !laid.stage.geometry.extent[dimension].is(1))
          strides[dimension] = stride_in(pieces[0].offset, dimension);
    }
    return laid;
  }

  ArrayRef<const Sweep *> sweeps_;
  Context &context_;
  Proof &proof_;
  BitVector fields_;
  double most_items_ = 0;
  /// The items of a flat sweep that make a row, and a plane.
  std::vector<Uniform> places_;
  Grid grid_;
};

} // namespace

Grid lay_over_grid(ArrayRef<const Sweep *> sweeps, Context &context, Proof &proof) {
  return GridBuilder(sweeps, context, proof).build();
}

} // namespace kweld::jit
