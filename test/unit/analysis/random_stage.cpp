#include "test/unit/analysis/random_stage.h"

#include "passes/builtins.h"
#include "passes/vocabulary.h"

#include <cmath>

namespace kweld::test {
namespace {

using Op = Expression::Op;
using llvm::Value;

constexpr std::uint32_t scalars_at = 16;

std::int32_t between(std::int32_t low, std::int32_t high, Random &random) {
  return low + static_cast<std::int32_t>(random() % (high - low + 1));
}

Expression apply(Op op, Expression left, Expression right = {}) {
  return {op, 0, {std::move(left), std::move(right)}};
}

/// It is at least 1.
Expression uniform(Random &random) {
  const Op op = std::array{Op::constant, Op::constant, Op::scalar, Op::width}.at(random() % 4);
  return {op, op == Op::scalar ? between(0, 1, random) : between(1, 4, random)};
}

Expression variable(Random &random) {
  return {
      std::array{Op::x, Op::x, Op::y, Op::iteration, Op::group_id, Op::local_id}.at(random() % 6)};
}

/// Splits the value, and gives its parts other weights or their own. Some splits are nested.
Expression recombined(const Expression &value, Random &random) {
  const Expression width = uniform(random);
  const bool is_signed = random() % 2 == 0;
  Expression row = apply(is_signed ? Op::divide : Op::unsigned_divide, value, width);
  Expression column = apply(is_signed ? Op::remainder : Op::unsigned_remainder, value, width);
  if (random() % 4 == 0)
    column = apply(Op::mask, value, apply(Op::subtract, width, {.number = 1}));
  if (random() % 3 == 0)
    row = recombined(row, random);
  if (random() % 3 == 0)
    return apply(Op::add, apply(Op::multiply, column, uniform(random)), row);
  return apply(random() % 4 == 0 ? Op::bit_or : Op::add,
               apply(Op::multiply, row, random() % 4 == 0 ? uniform(random) : width), column);
}

Expression disturbed(const Expression &value, Random &random) {
  switch (random() % 24) {
  case 5:
  case 6:
  case 7:
  case 8:
  case 9:
    return recombined(value, random);
  case 10:
  case 11:
    return apply(random() % 2 == 0 ? Op::clamp : Op::minimum,
                 apply(Op::maximum, value, {.number = between(-1, 1, random)}),
                 apply(Op::multiply, uniform(random), uniform(random)));
  case 0:
    return apply(Op::add, value, apply(Op::multiply, variable(random), uniform(random)));
  case 1:
    return apply(Op::subtract, uniform(random), value);
  case 2:
    return apply(Op::to_byte, apply(Op::multiply, value, {.number = between(1, 40, random)}));
  case 3:
    return apply(Op::add, value, apply(Op::round_up, uniform(random), uniform(random)));
  case 4:
    return apply(Op::multiply, value, {.number = 1 << between(27, 30, random)});
  default:
    return apply(
        static_cast<Op>(between(static_cast<int>(Op::add), static_cast<int>(Op::mask), random)),
        value, uniform(random));
  }
}

class Emitter {
public:
  explicit Emitter(llvm::IRBuilder<> &builder) : builder_(builder) {}

  Value *iteration = nullptr;

  Value *emit(const Expression &expression) {
    using passes::Symbol;
    switch (expression.op) {
    case Op::constant:
      return builder_.getInt32(expression.number);
    case Op::scalar:
      return passes::emit_value(builder_, scalars_at + 4 * expression.number, 4);
    case Op::width:
      return narrow(passes::emit_value(builder_, 0, 8));
    case Op::x:
    case Op::y:
      return narrow(passes::emit(builder_, Symbol::item, expression.op == Op::x ? 0 : 1));
    case Op::iteration:
      return iteration;
    case Op::group_id:
      return narrow(passes::emit(builder_, Symbol::group_id, 0));
    case Op::local_id:
      return narrow(passes::emit(builder_, Symbol::local_id, 0));
    default:
      Value *left = emit(expression.operands[0]);
      return combine(expression.op, left, emit(expression.operands[1]));
    }
  }

private:
  Value *narrow(Value *value) { return builder_.CreateTrunc(value, builder_.getInt32Ty()); }

  Value *combine(Op op, Value *left, Value *right) {
    llvm::Type *real = builder_.getFloatTy();
    switch (op) {
    case Op::add:
      return builder_.CreateAdd(left, right);
    case Op::subtract:
      return builder_.CreateSub(left, right);
    case Op::multiply:
      return builder_.CreateMul(left, right);
    case Op::divide:
      return builder_.CreateSDiv(left, right);
    case Op::remainder:
      return builder_.CreateSRem(left, right);
    case Op::shift:
      return builder_.CreateAShr(left, right);
    case Op::minimum:
      return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, left, right);
    case Op::maximum:
      return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, left, right);
    case Op::unsigned_divide:
      return builder_.CreateUDiv(left, right);
    case Op::unsigned_remainder:
      return builder_.CreateURem(left, right);
    case Op::clamp:
      return builder_.CreateSelect(builder_.CreateICmpSGE(left, right),
                                   builder_.CreateSub(right, builder_.getInt32(1)), left);
    case Op::bit_or:
      return builder_.CreateOr(left, right);
    case Op::mask:
      return builder_.CreateAnd(left, right);
    case Op::to_byte:
      return builder_.CreateZExt(builder_.CreateTrunc(left, builder_.getInt8Ty()), left->getType());
    default:
      Value *quotient = builder_.CreateFDiv(builder_.CreateSIToFP(left, real),
                                            builder_.CreateSIToFP(right, real));
      return builder_.CreateFPToSI(passes::call_pure_builtin(builder_, "_Z4ceilf", real, quotient),
                                   left->getType());
    }
  }

  llvm::IRBuilder<> &builder_;
};

} // namespace

Sizes Sizes::random(Random &random) {
  return {group_width * between(1, 6, random),
          between(1, 2, random),
          {between(1, 8, random), between(1, 8, random)}};
}

Values Sizes::values() const { return {reinterpret_cast<const char *>(this), sizeof(*this)}; }

std::int32_t Expression::at(const Point &point, const Sizes &sizes) const {
  const std::int64_t left = operands.empty() ? 0 : operands[0].at(point, sizes);
  const std::int64_t right = operands.empty() ? 1 : operands[1].at(point, sizes);
  const std::int64_t divisor = right == 0 ? 1 : right;
  // In the order of `Op`.
  const std::array<std::int64_t, 23> results{
      number,
      sizes.scalars.at(number & 1),
      sizes.width,
      point.x,
      point.y,
      point.iteration,
      point.x / group_width,
      point.x % group_width,
      left + right,
      left - right,
      left * right,
      left / divisor,
      left % divisor,
      left >> (right & 31),
      std::min(left, right),
      std::max(left, right),
      (left & UINT32_MAX) / (divisor & UINT32_MAX),
      (left & UINT32_MAX) % (divisor & UINT32_MAX),
      left >= right ? right - 1 : left,
      left | right,
      left & right,
      left & 255,
      std::llround(std::ceil(static_cast<float>(left) / static_cast<float>(divisor)))};
  return static_cast<std::int32_t>(results.at(static_cast<std::size_t>(op)));
}

RandomStore RandomStore::random(Random &random) {
  RandomStore store{apply(Op::add, {Op::x},
                          apply(Op::multiply, {Op::y},
                                random() % 3 == 0 ? uniform(random) : Expression{Op::width})),
                    std::int64_t{1} << between(0, 3, random)};
  if (random() % 3 == 0) {
    store.trips = uniform(random);
    store.index =
        apply(Op::add,
              apply(Op::multiply, store.index, random() % 3 == 0 ? uniform(random) : store.trips),
              {Op::iteration});
  }
  if (random() % 3 == 0) {
    store.tested = random() % 2 == 0 ? variable(random) : store.index;
    store.limit = uniform(random);
    if (random() % 4 == 0)
      std::swap(store.tested, store.limit);
    store.failure = static_cast<Failure>(random() % 4 % 3);
  }
  while (random() % 2 == 0)
    store.index = disturbed(store.index, random);
  return store;
}

passes::Stage RandomStore::to_stage(llvm::Module &module, passes::FormulaTable &table) const {
  llvm::Function *function = passes::create_stage(module);
  llvm::BasicBlock *entry = &function->getEntryBlock();
  llvm::BasicBlock *loop = entry->splitBasicBlock(entry->getTerminator());
  llvm::BasicBlock *end = loop->splitBasicBlock(loop->getTerminator());
  llvm::IRBuilder<> builder(loop->getTerminator());
  Emitter emitter(builder);
  llvm::PHINode *iteration = builder.CreatePHI(builder.getInt32Ty(), 2);
  emitter.iteration = iteration;

  Value *left = emitter.emit(tested);
  Value *passed = builder.CreateICmpSLT(left, emitter.emit(limit));
  const bool tests_after = failure == Failure::breaks_after;
  llvm::Instruction *after = passes::enter_if(builder, tests_after ? builder.getTrue() : passed);
  llvm::Type *element = builder.getIntNTy(8 * bytes);
  Value *place = builder.CreateSExt(emitter.emit(index), builder.getInt64Ty());
  builder.CreateStore(llvm::Constant::getNullValue(element),
                      builder.CreateGEP(element, passes::memory_variable(module, 0), place));

  builder.SetInsertPoint(after);
  Value *next = builder.CreateAdd(iteration, builder.getInt32(1));
  Value *goes_on = builder.CreateICmpSLT(next, emitter.emit(trips));
  builder.CreateCondBr(tests_after ? builder.CreateLogicalAnd(goes_on, passed) : goes_on, loop,
                       end);
  iteration->addIncoming(builder.getInt32(0), entry);
  iteration->addIncoming(next, after->getParent());
  after->eraseFromParent();
  if (failure == Failure::breaks_before)
    loop->getTerminator()->setSuccessor(1, end);
  return {function, {{table.load(0, 8), table.load(8, 8), 1}, passes::Box{group_width, 1, 1}}};
}

std::vector<std::pair<Point, std::int64_t>> RandomStore::run(const Sizes &sizes) const {
  std::vector<std::pair<Point, std::int64_t>> stores;
  for (Point point; point.y < sizes.height; ++point.y)
    for (point.x = 0; point.x < sizes.width; ++point.x)
      for (point.iteration = 0; point.iteration < trips.at(point, sizes); ++point.iteration) {
        const bool passes = tested.at(point, sizes) < limit.at(point, sizes);
        if (passes || failure == Failure::breaks_after)
          stores.emplace_back(point, bytes * index.at(point, sizes));
        if (!passes && failure != Failure::skips)
          break;
      }
  return stores;
}

} // namespace kweld::test
