#include "passes/analysis/coverage.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kweld::passes {
namespace {

bool is_certain_store(const Access &access, std::uint32_t memory) {
  return access.memory == memory && access.touch.writes && access.touch.is_plain() &&
         llvm::isa<llvm::ConstantInt>(access.touch.size) && access.scope->exact &&
         !access.offset.has_opaque_term();
}

bool is_single_value(const Interval &range, Assumptions &assumptions) {
  return assumptions.require_equal(range.low, range.high);
}

/// Whether the store's terms name each of its executions in one dimension exactly once.
bool enumerates(const Access &store, const Geometry &geometry, unsigned dimension,
                Assumptions &assumptions) {
  const Scope &scope = *store.scope;
  std::vector<Atom> atoms;
  for (const Term &term : store.offset.terms)
    atoms.push_back(term.atom);
  for (const auto &[atom, range] : scope.narrowed())
    atoms.push_back(atom);
  llvm::erase_if(atoms,
                 [&](Atom &atom) { return !atom.names_item() || atom.dimension != dimension; });
  const auto is_named = [&](const Atom &atom) {
    return store.offset.find(atom) || is_single_value(scope.range_of(atom), assumptions);
  };
  const auto is_item = [](const Atom &atom) { return atom.kind == Atom::Kind::item; };
  if (llvm::all_of(atoms, is_item))
    return is_named(item_atom(dimension));

  const Uniform divisor = llvm::find_if_not(atoms, is_item)->divisor;
  return llvm::all_of(atoms, [&](const Atom &atom) { return atom.divisor.same_as(divisor); }) &&
         assumptions.require_equal(geometry.extent[dimension] % divisor, 0) &&
         is_named({Atom::Kind::quotient, dimension, divisor}) &&
         is_named({Atom::Kind::remainder, dimension, divisor});
}

bool runs_once_for_each_value(const Access &store, const Geometry &geometry,
                              Assumptions &assumptions) {
  const auto is_named_counter = [&](const std::pair<Atom, Interval> &entry) {
    return entry.first.names_item() || store.offset.find(entry.first);
  };
  return llvm::all_of(store.scope->exact_if,
                      [&](const Uniform &condition) { return assumptions.require(condition); }) &&
         llvm::all_of(store.scope->narrowed(), is_named_counter) &&
         enumerates(store, geometry, 0, assumptions) &&
         enumerates(store, geometry, 1, assumptions) && enumerates(store, geometry, 2, assumptions);
}

bool continues(const Access &next, const Access &first, std::int64_t width) {
  const Affine gap = next.offset - first.offset;
  return next.scope == first.scope && gap.is_uniform() && gap.constant().is(width);
}

/// Whether runs of `width` bytes at each value of the terms leave no gap and do not overlap.
bool tiles(Affine offset, Uniform width, Assumptions &assumptions) {
  const auto count = [](const Term &term) { return term.range.high - term.range.low + 1; };
  llvm::stable_sort(offset.terms, [&](const Term &left, const Term &right) {
    return std::pair(std::abs(left.scale.sample()), count(left).sample()) <
           std::pair(std::abs(right.scale.sample()), count(right).sample());
  });
  return llvm::all_of(offset.terms, [&](const Term &term) {
    const Uniform stride = term.scale.sample() < 0 ? 0 - term.scale : term.scale;
    const bool adjacent = assumptions.require_equal(stride, width);
    width = width * count(term);
    return adjacent && assumptions.require(at_most(1, count(term)));
  });
}

std::optional<Cover> cover_from(const Access &first, const Stage &stage, Assumptions &assumptions) {
  Cover cover{first.offset.interval(), {&first}};
  std::int64_t width = first.size.sample();
  for (bool grew = width > 0; grew;) {
    const auto next = llvm::find_if(stage.accesses, [&](const Access &each) {
      return is_certain_store(each, first.memory) && each.size.sample() > 0 &&
             continues(each, first, width);
    });
    grew = next != stage.accesses.end();
    if (grew) {
      cover.stores.push_back(&*next);
      width += next->size.sample();
    }
  }
  cover.bytes.high = cover.bytes.high + (width - 1);
  if (!cover.bytes.high.is_defined() ||
      !runs_once_for_each_value(first, stage.geometry, assumptions) ||
      !tiles(first.offset, width, assumptions))
    return std::nullopt;
  return cover;
}

} // namespace

std::optional<Cover> find_cover(const Stage &stage, std::uint32_t memory,
                                Assumptions &assumptions) {
  for (const Access &access : stage.accesses)
    if (is_certain_store(access, memory))
      if (auto cover = assumptions.attempt([&] { return cover_from(access, stage, assumptions); }))
        return cover;
  return std::nullopt;
}

bool covers(const Cover &cover, const Interval &bytes, const Uniform &memory_size,
            Assumptions &assumptions) {
  const Interval inside = intersect(bytes, {0, memory_size - 1});
  return assumptions.attempt([&] {
    return assumptions.require(at_most(cover.bytes.low, inside.low)) &&
           assumptions.require(at_most(inside.high, cover.bytes.high));
  });
}

} // namespace kweld::passes
