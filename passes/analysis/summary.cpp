#include "passes/analysis/summary.h"

#include "passes/analysis/index_analysis.h"
#include "passes/vocabulary.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>

namespace kweld::passes {

using namespace llvm;

namespace {

Affine unknown_offset(const Touch &touch) {
  return Affine::of({Atom::Kind::opaque, 0, touch.pointer}, {unbounded, unbounded});
}

/// The operand through which a cast or a choice between pointers reaches `memory`, if only one
/// does. At the head of a loop there is none, since the operand's counter is an iteration behind.
Value *source_in(Value *pointer, std::uint32_t memory, const LoopInfo &loops) {
  const auto *phi = dyn_cast<PHINode>(pointer);
  if (phi ? loops.isLoopHeader(phi->getParent()) : !isa<AddrSpaceCastOperator, SelectInst>(pointer))
    return nullptr;
  Value *source = nullptr;
  for (Value *operand : cast<User>(pointer)->operands()) {
    if (!operand->getType()->isPointerTy())
      continue;
    SmallVector<const Value *, 2> objects;
    getUnderlyingObjects(operand, objects, nullptr, 0);
    if (none_of(objects, [&](const Value *object) { return memory_of(object) == memory; }))
      continue;
    if (source)
      return nullptr;
    source = operand;
  }
  return source;
}

/// The pointer's distance from the start of `memory`, where one expression gives it.
const SCEV *distance_from_start(IndexAnalysis &indices, Value *pointer, std::uint32_t memory) {
  ScalarEvolution &evolution = indices.evolution;
  const SCEV *address = evolution.getSCEV(pointer);
  const auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(address));
  if (!base)
    return nullptr;
  const SCEV *distance = evolution.removePointerBase(address);
  if (memory_of(base->getValue()))
    return distance;
  Value *source = source_in(base->getValue(), memory, indices.loops);
  const SCEV *rest = source ? distance_from_start(indices, source, memory) : nullptr;
  return rest ? evolution.getAddExpr(rest, distance) : nullptr;
}

/// Where a fact such as `column + step * k < width` bounds several terms together, makes them one.
Affine merge_bounded_terms(Affine offset, const Scope &scope, Proof &proof) {
  for (const Affine &fact : reverse(scope.facts())) {
    const auto *unit = find_if(fact.terms, [](const Term &term) { return term.scale.is(-1); });
    if (fact.terms.size() < 2 || unit == fact.terms.end() || !offset.find(unit->atom))
      continue;
    const Uniform ratio = offset.find(unit->atom)->scale;
    Affine sum;
    Affine rest = offset;
    const bool proportional = proof.attempt([&] {
      return all_of(fact.terms, [&](const Term &term) {
        const Term *own = offset.find(term.atom);
        if (!own || !proof.assume(own->scale + term.scale * ratio == 0))
          return false;
        sum.terms.push_back({term.atom, 0 - term.scale, own->range});
        rest = rest.without(term.atom);
        return true;
      });
    });
    if (proportional)
      offset = rest + Affine::of({Atom::Kind::counter, 1, &fact},
                                 intersect(sum.interval(), {unbounded, fact.constant()})) *
                          ratio;
  }
  return offset;
}

/// A stride that is an argument but takes neighbouring elements becomes a constant, for vectors.
void unify_offset(Access &access, Representatives &known, Proof &proof) {
  const std::uint64_t role = (std::uint64_t{access.memory} + 1) << 8;
  access.offset.symbolic = proof.unify(known, role, access.offset.symbolic);
  for (Term &term : access.offset.terms)
    if (!term.scale.is_constant())
      term.scale = term.atom.is_digit_of(0) && term.atom.unit.is(1) && access.fixed_size() != 0 &&
                           proof.assume_case(term.scale == access.size)
                       ? access.size
                       : proof.unify(known, role + 1, term.scale);
}

} // namespace

bool Access::has_plain_address() const {
  return touch.is_plain() && (*touch.pointer)->getType()->getPointerAddressSpace() == global_space;
}

bool Access::has_canonical_address() const {
  return has_plain_address() && offset.only_items() && offset.interval().high.is_defined();
}

void summarize(Stage &stage, StageContext &context, Proof &proof) {
  IndexAnalysis indices(*stage.function, context.analyses, context.table, stage.geometry, proof);
  stage.accesses.clear();
  for (BasicBlock &block : *stage.function) {
    std::shared_ptr<const Scope> scope;
    for (Instruction &instruction : block)
      for (const Touch &touch : touches_of(instruction))
        for (const std::uint32_t memory : touch.memories) {
          if (!scope)
            scope = std::make_shared<Scope>(indices.scope_of(block));
          FormReader reader = indices.reader_in(*scope);
          const SCEV *distance =
              touch.size ? distance_from_start(indices, touch.pointer->get(), memory) : nullptr;
          Access access{touch, memory, distance ? reader.modular(distance) : unknown_offset(touch)};
          access.size =
              distance ? reader.exact(indices.evolution.getSCEV(touch.size), false).interval().high
                       : unbounded;
          unify_offset(access, context.representatives, proof);
          access.bounded_offset = merge_bounded_terms(access.offset, *scope, proof);
          access.scope = scope;
          access.location = location_of(instruction);
          stage.accesses.push_back(std::move(access));
        }
  }
}

Affine offset_within(const Scope &scope, const Stage &stage, const Access &access,
                     StageContext &context, Proof &proof) {
  IndexAnalysis indices(*stage.function, context.analyses, context.table, stage.geometry, proof);
  const SCEV *distance = access.touch.size
                             ? distance_from_start(indices, *access.touch.pointer, access.memory)
                             : nullptr;
  return distance ? indices.reader_in(scope).modular(distance) : access.offset;
}

Value *emit_uniform(IRBuilderBase &builder, const Uniform &value, FormulaTable &table) {
  if (const auto constant = value.as_constant())
    return builder.getInt64(*constant);
  return emit(builder, Symbol::formula, table.formula_of(value));
}

Value *emit_form(Instruction &before, const Affine &form, FormulaTable &table,
                 unsigned item_shift) {
  IRBuilder<> builder(&before);
  Value *sum = emit_uniform(builder, form.symbolic, table);
  for (const unsigned dimension : {2, 1, 0})
    if (const Term *term = form.find(item_atom(dimension)))
      sum = builder.CreateAdd(sum,
                              builder.CreateMul(emit(builder, Symbol::item, dimension + item_shift),
                                                emit_uniform(builder, term->scale, table)));
  return form.literal == 0 ? sum : builder.CreateAdd(sum, builder.getInt64(form.literal));
}

} // namespace kweld::passes
