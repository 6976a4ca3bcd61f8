#include "passes/passes.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// Answers the work-item functions for one launch. Null stands for "no answer".
class RangeQueries {
public:
  RangeQueries(IRBuilderBase &builder, ArrayRef<std::int64_t> range)
      : builder_(builder), dimensions_(range[0]), global_at_(range[1]), offset_at_(range[2]),
        local_at_(range[3]) {}

  Value *answer(CallInst &call) {
    const StringRef name = builtin_name(call);
    if (name == "get_work_dim")
      return builder_.getInt32(dimensions_);
    if (name == "get_global_linear_id")
      return linear_id(Symbol::item, global_at_);
    if (name == "get_local_linear_id")
      return local_at_ == absent ? nullptr : linear_id(Symbol::local_id, local_at_);
    if (!effects_of(call).asks_range || builtin_of(call).parameters != "j")
      return nullptr;

    Value *asked = call.getArgOperand(0);
    if (const auto *constant = dyn_cast<ConstantInt>(asked))
      return in_dimension(name, constant->getZExtValue());
    Value *result = in_dimension(name, dimensions_);
    for (unsigned dimension = 0; result && dimension < dimensions_; ++dimension) {
      Value *own = in_dimension(name, dimension);
      Value *is_asked = builder_.CreateICmpEQ(asked, builder_.getInt32(dimension));
      result = own ? builder_.CreateSelect(is_asked, own, result) : nullptr;
    }
    return result;
  }

private:
  Value *in_dimension(StringRef name, unsigned dimension) {
    if (dimension >= dimensions_)
      return builder_.getInt64(name.ends_with("_size") || name == "get_num_groups" ? 1 : 0);
    if (name == "get_global_id")
      return builder_.CreateAdd(emit(builder_, Symbol::item, dimension),
                                number(offset_at_, dimension));
    if (name == "get_global_size")
      return number(global_at_, dimension);
    if (name == "get_global_offset")
      return number(offset_at_, dimension);
    if (local_at_ == absent)
      return nullptr;
    if (name == "get_local_size" || name == "get_enqueued_local_size")
      return number(local_at_, dimension);
    if (name == "get_num_groups")
      return builder_.CreateUDiv(number(global_at_, dimension), number(local_at_, dimension));
    if (name == "get_local_id" || name == "get_group_id")
      return emit(builder_, name == "get_local_id" ? Symbol::local_id : Symbol::group_id,
                  dimension);
    return nullptr;
  }

  Value *linear_id(Symbol id, std::int64_t sizes_at) {
    Value *result = emit(builder_, id, dimensions_ - 1);
    for (unsigned dimension = dimensions_ - 1; dimension-- > 0;)
      result = builder_.CreateAdd(builder_.CreateMul(result, number(sizes_at, dimension)),
                                  emit(builder_, id, dimension));
    return result;
  }

  Value *number(std::int64_t at, unsigned dimension) {
    if (at == absent)
      return builder_.getInt64(0);
    return emit_value(builder_, at + 8 * dimension, 8);
  }

  IRBuilderBase &builder_;
  unsigned dimensions_;
  std::int64_t global_at_;
  std::int64_t offset_at_;
  std::int64_t local_at_;
};

/// Looks through the casts that keep so many low bits.
Value *low_bits_of(Value *value, unsigned bits) {
  while (isa<TruncInst, SExtInst, ZExtInst>(value) &&
         value->getType()->getScalarSizeInBits() >= bits)
    value = cast<Instruction>(value)->getOperand(0);
  return value->getType()->getScalarSizeInBits() >= bits ? value : nullptr;
}

/// The dimension that `value` asks `query` about, if it has the answer's low bits.
std::optional<unsigned> dimension_asked(Value *value, StringRef query, unsigned bits) {
  const auto *call = dyn_cast_or_null<CallInst>(low_bits_of(value, bits));
  const auto *asked = call && builtin_name(*call) == query && builtin_of(*call).parameters == "j"
                          ? dyn_cast<ConstantInt>(call->getArgOperand(0))
                          : nullptr;
  return asked ? std::optional<unsigned>(asked->getZExtValue()) : std::nullopt;
}

/// The same, for a product of the query and the group's size.
std::optional<unsigned> dimension_scaled(Value *value, StringRef query, unsigned bits) {
  const auto *product = dyn_cast_or_null<MulOperator>(low_bits_of(value, bits));
  for (unsigned side = 0; product && side < 2; ++side)
    if (const auto dimension = dimension_asked(product->getOperand(side), query, bits);
        dimension &&
        dimension == dimension_asked(product->getOperand(1 - side), "get_local_size", bits))
      return dimension;
  return std::nullopt;
}

/// Whatever size the driver picks, `group * size + local` is the item, and `groups * size` the
/// range.
void answer_for_any_groups(Function &function, ArrayRef<std::int64_t> range) {
  IRBuilder<> top(&*function.getEntryBlock().begin());
  SmallVector<WeakTrackingVH> answered;
  for (Instruction &each : instructions(function)) {
    const unsigned bits = each.getType()->getScalarSizeInBits();
    Value *answer = nullptr;
    if (const auto dimension = dimension_scaled(&each, "get_num_groups", bits);
        dimension && *dimension < range[0])
      answer = emit_value(top, range[1] + 8 * *dimension, 8);
    for (unsigned side = 0; each.getOpcode() == Instruction::Add && side < 2; ++side)
      if (const auto dimension = dimension_scaled(each.getOperand(side), "get_group_id", bits);
          dimension && *dimension < range[0] &&
          dimension == dimension_asked(each.getOperand(1 - side), "get_local_id", bits))
        answer = emit(top, Symbol::item, *dimension);
    if (answer) {
      each.replaceAllUsesWith(top.CreateTrunc(answer, each.getType()));
      answered.emplace_back(&each);
    }
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(answered);
}

} // namespace

void bind_range(Function &function) {
  const std::vector<Directive> range = take(function, "kweld.range");
  if (range.empty())
    return;
  if (range[0].numbers[3] == absent)
    answer_for_any_groups(function, range[0].numbers);
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *call = dyn_cast<CallInst>(&instruction)) {
      // At the top, ScalarEvolution sees that no loop changes the answer.
      const bool is_fixed = all_of(call->args(), [](Use &use) { return isa<Constant>(use); });
      IRBuilder<> builder(is_fixed ? &*function.getEntryBlock().begin() : call);
      if (Value *answer = RangeQueries(builder, range[0].numbers).answer(*call))
        replace_and_erase(call, answer);
    }
}

} // namespace kweld::passes
