#include "passes/analysis/coverage.h"

#include "passes/analysis/digits.h"
#include "passes/analysis/remainders.h"
#include "passes/analysis/tiling.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instruction.h>

namespace kweld::passes {
namespace {

using Accesses = std::vector<const Access *>;

/// The size of a block operation with a varying length is only a bound.
bool is_certain(const Access &access) {
  return access.touch.is_plain() && llvm::isa<llvm::ConstantInt>(access.touch.size) &&
         access.fixed_size() > 0 && access.scope->is_exact() && !access.offset.has_opaque_term();
}

bool is_single_value(const Interval &range, Proof &proof) {
  return proof.assume(range.low == range.high);
}

/// Whether the access's terms name each of its executions in one dimension exactly once.
bool enumerates(const Access &access, const Geometry &geometry, unsigned dimension, Proof &proof) {
  const Scope &scope = *access.scope;
  std::vector<Atom> atoms;
  for (const Term &term : access.offset.terms)
    atoms.push_back(term.atom);
  for (const auto &[atom, range] : scope.narrowed())
    atoms.push_back(atom);
  llvm::erase_if(atoms, [&](const Atom &atom) { return !atom.is_digit_of(dimension); });
  const auto is_named = [&](const Atom &atom) {
    return access.offset.find(atom) || is_single_value(scope.range_of(atom), proof);
  };
  const auto is_item = [](const Atom &atom) { return atom.kind == Atom::Kind::item; };
  if (llvm::all_of(atoms, is_item))
    return is_named(item_atom(dimension));

  Radix radix(dimension);
  for (const Atom &atom : atoms)
    radix.cut_for(Affine::of(atom, {}), proof);
  const std::vector<Atom> digits = radix.digits();
  return llvm::all_of(atoms, [&](const Atom &atom) { return llvm::is_contained(digits, atom); }) &&
         proof.assume(radix.fills(geometry.extent[dimension])) && llvm::all_of(digits, is_named);
}

bool runs_once_for_each_value(const Access &access, const Geometry &geometry, Proof &proof) {
  const auto is_named_counter = [&](const std::pair<Atom, Interval> &entry) {
    return entry.first.names_item() || access.offset.find(entry.first);
  };
  return llvm::all_of(access.scope->exact_if,
                      [&](const Condition &condition) { return proof.assume(condition); }) &&
         llvm::all_of(access.scope->narrowed(), is_named_counter) &&
         enumerates(access, geometry, 0, proof) && enumerates(access, geometry, 1, proof) &&
         enumerates(access, geometry, 2, proof);
}

Uniform distance(const Access *from, const Access *to) {
  return (to->offset - from->offset).constant();
}

bool has_same_ranges(const Affine &left, const Affine &right, Proof &proof) {
  return llvm::all_of(left.terms, [&](const Term &term) {
    const Interval &other = right.find(term.atom)->range;
    return proof.assume(term.range.low == other.low && term.range.high == other.high);
  });
}

/// The accesses that run once for the same values as `first`, at a fixed distance from it, nearest
/// first. Empty unless `first` is one of them.
Accesses siblings_of(const Access &first, const Accesses &candidates, const Geometry &geometry,
                     Proof &proof) {
  Accesses siblings;
  for (const Access *each : candidates)
    if ((each->offset - first.offset).is_uniform() && proof.attempt([&] {
          return proof.assume_case(0 <= distance(&first, each)) &&
                 has_same_ranges(first.offset, each->offset, proof) &&
                 runs_once_for_each_value(*each, geometry, proof);
        }))
      siblings.push_back(each);
  if (!llvm::is_contained(siblings, &first))
    return {};
  Proof::sort(siblings, [&](const Access *each) { return std::pair(distance(&first, each), 0); });
  return siblings;
}

std::optional<Cover> cover_by(Accesses accesses, const Affine &offset, std::int64_t width,
                              Proof &proof) {
  const Interval bytes = offset.interval() + Interval{0, width - 1};
  if (!bytes.high.is_defined() || !tiles(offset, width, proof))
    return std::nullopt;
  return Cover{bytes, std::move(accesses)};
}

/// The fields of one struct: they touch, but their sizes may differ.
std::optional<Cover> cover_by_fields(const Accesses &siblings, Proof &proof) {
  Accesses fields;
  std::int64_t width = 0;
  for (const Access *each : siblings)
    if (distance(siblings[0], each).is(width)) {
      fields.push_back(each);
      width += each->fixed_size();
    }
  return cover_by(std::move(fields), siblings[0]->offset, width, proof);
}

std::optional<Cover> cover_by_loops(const Accesses &siblings, Proof &proof) {
  const Access &first = *siblings[0];
  Affine offset = first.offset;
  std::vector<Uniform> starts;
  for (const Access *each : siblings)
    starts.push_back(distance(&first, each));
  if (!llvm::all_of(siblings, [&](const Access *each) { return each->size.same_as(first.size); }) ||
      !add_unrolled_loops(offset, std::move(starts), proof))
    return std::nullopt;
  return cover_by(siblings, offset, first.fixed_size(), proof);
}

std::optional<Cover> cover_by_clipped_tiles(const Access &first, const Accesses &candidates,
                                            const Geometry &geometry, Proof &proof) {
  Accesses tiles;
  llvm::copy_if(candidates, std::back_inserter(tiles),
                [&](const Access *each) { return each->scope->has_same_loops(*first.scope); });
  const auto bytes =
      tiles[0] == &first ? bytes_of_clipped_tiles(tiles, geometry, proof) : std::nullopt;
  return bytes ? std::optional(Cover{*bytes, std::move(tiles)}) : std::nullopt;
}

void add_remainders(Cover &cover, const Accesses &remainders, Proof &proof) {
  if (const auto end = proof.attempt(
          [&] { return end_of_remainders(remainders, cover.bytes.high + 1, proof); })) {
    cover.bytes.high = *end - 1;
    llvm::append_range(cover.accesses, remainders);
  }
}

} // namespace

bool loads_again(const Access &later, const Access &first) {
  const Affine distance = later.offset - first.offset;
  return !later.touch.writes && !first.touch.writes && later.memory == first.memory &&
         later.scope == first.scope && later.size.same_as(first.size) && distance.is_uniform() &&
         distance.constant().is(0) &&
         first.touch.instruction().comesBefore(&later.touch.instruction());
}

std::optional<Cover> find_cover(const Stage &stage, std::uint32_t memory, Proof &proof,
                                Direction direction,
                                llvm::function_ref<bool(const Cover &)> suits) {
  Accesses candidates;
  Accesses remainders;
  for (const Access &access : stage.accesses)
    if (access.memory == memory && goes(access.touch, direction) && is_certain(access) &&
        llvm::none_of(candidates, [&](const Access *each) { return loads_again(access, *each); }))
      (is_remainder(access) ? remainders : candidates).push_back(&access);
  const auto attempt = [&](auto find) {
    return proof.attempt([&] {
      std::optional<Cover> cover = find();
      if (cover && !remainders.empty())
        add_remainders(*cover, remainders, proof);
      return cover && (!suits || suits(*cover)) ? cover : std::nullopt;
    });
  };
  for (const Access *first : candidates) {
    // It goes first because one plan then serves the sizes that tiles divide, and the others.
    if (candidates.size() > 1 || !first->scope->exact_if.empty())
      if (auto cover = attempt(
              [&] { return cover_by_clipped_tiles(*first, candidates, stage.geometry, proof); }))
        return cover;
    for (const auto method : {cover_by_loops, cover_by_fields})
      if (auto cover = attempt([&] {
            const Accesses siblings = siblings_of(*first, candidates, stage.geometry, proof);
            return siblings.empty() ? std::nullopt : method(siblings, proof);
          }))
        return cover;
  }
  return std::nullopt;
}

bool covers(const Cover &cover, const Interval &bytes, const Uniform &memory_size, Proof &proof) {
  const Interval inside = intersect(bytes, {0, memory_size - 1});
  return proof.assume(cover.bytes.low <= inside.low && inside.high <= cover.bytes.high);
}

} // namespace kweld::passes
