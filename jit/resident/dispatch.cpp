#include "jit/resident/bodies.h"

#include "passes/analysis/divergence.h"
#include "passes/builtins.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::jit {

using namespace llvm;

namespace {

Value *emit_narrow(IRBuilderBase &builder, const Uniform &number, Context &context) {
  return builder.CreateTrunc(passes::emit_uniform(builder, number, context.table),
                             builder.getInt32Ty());
}

/// Writes the part of `kweld_run` for the phases of one body. Their arguments form a table, which
/// has one row for each.
class BodyRunner {
public:
  BodyRunner(const Body &body, ArrayRef<const Phase *> phases, SwitchInst &choice,
             std::int64_t group_items, Context &context, Proof &proof)
      : body_(body), phases_(phases), choice_(choice), run_(*choice.getFunction()),
        group_items_(group_items), context_(context), proof_(proof), top_(&choice),
        builder_(BasicBlock::Create(context.llvm, "", &run_)),
        local_ends_(body.places.size(), body.local_bytes) {}

  std::optional<std::uint64_t> write() {
    for (const std::uint32_t place : body_.places) {
      rows_.push_back(BasicBlock::Create(context_.llvm, "", &run_));
      BranchInst::Create(builder_.GetInsertBlock(), rows_.back());
      choice_.addCase(top_.getInt32(place), rows_.back());
    }
    std::vector<Value *> arguments;
    for (const llvm::Argument &parameter : body_.function->args())
      if (!arguments.emplace_back(argument_for(parameter)))
        return std::nullopt;
    const auto groups = [&](auto choose) {
      return builder_.CreateTrunc(
          numbers(transformed([&](const Phase &phase) { return choose(phase.groups); })),
          builder_.getInt32Ty());
    };
    const std::array shape{groups([](const Box &box) { return box[0]; }),
                           groups([](const Box &box) { return box[1]; }), groups(passes::volume)};
    run_groups(arguments, shape[0], shape[1], shape[2]);
    return std::ranges::max(local_ends_);
  }

private:
  template <class Get, class Each = std::invoke_result_t<Get, const Phase &>>
  std::vector<Each> transformed(Get get) {
    std::vector<Each> all;
    all.reserve(body_.places.size());
    for (const std::uint32_t place : body_.places)
      all.push_back(get(*phases_[place]));
    return all;
  }

  Value *column(ArrayRef<Value *> values) {
    IRBuilder<> head(builder_.GetInsertBlock(), builder_.GetInsertBlock()->begin());
    PHINode *chosen = head.CreatePHI(values[0]->getType(), values.size());
    for (const auto &[value, row] : zip(values, rows_))
      chosen->addIncoming(value, row);
    return chosen;
  }

  bool are_equal(ArrayRef<Uniform> values) {
    Condition equal(1);
    for (const Uniform &value : values)
      equal = equal && value == values[0];
    return (values.size() >= least_repeats || equal.as_number().is(1)) && proof_.assume_case(equal);
  }

  Value *numbers(const std::vector<Uniform> &values) {
    const auto emit = [&](const Uniform &value) {
      return passes::emit_uniform(top_, value, context_.table);
    };
    return are_equal(values) ? emit(values[0]) : column(map_to_vector(values, emit));
  }

  Value *argument_for(const llvm::Argument &parameter) {
    const std::vector<ArgumentSource> sources = transformed(
        [&](const Phase &phase) { return phase.scheduled.kernel.arguments[parameter.getArgNo()]; });
    Module &module = *run_.getParent();
    std::vector<Uniform> scalars;
    std::vector<Value *> values;
    for (const auto &[source, end] : zip(sources, local_ends_)) {
      if (source.kind == SourceKind::memory) {
        values.push_back(passes::memory_variable(module, source.index));
      } else if (source.kind == SourceKind::formula) {
        scalars.push_back(context_.table.at(source.index));
      } else if (source.kind == SourceKind::bytes) {
        scalars.push_back(context_.table.load(source.index, source.size));
        values.push_back(passes::emit_value(top_, source.index, source.size));
      } else {
        const auto size = proof_.fix(context_.table.at(source.index));
        if (size < 0)
          return nullptr;
        end = alignTo(end, arena_alignment);
        values.push_back(top_.CreatePtrAdd(local_arena(module), top_.getInt64(end)));
        end += *size;
      }
    }
    if (values.empty())
      return numbers(scalars);
    return !scalars.empty() && are_equal(scalars) ? values[0] : column(values);
  }

  /// Groups that need nothing of their own run several at a time.
  void run_groups(ArrayRef<Value *> arguments, Value *width, Value *height, Value *count) {
    const Phase &phase = *body_.phase;
    const std::int64_t packed = phase.packed_in(group_items_);
    builder_.SetInsertPoint(builder_.CreateRetVoid());
    Value *thread = group_items_ == 1
                        ? builder_.getInt32(0)
                        : builder_.CreateTrunc(passes::call_id_query(builder_, "get_local_id", 0),
                                               builder_.getInt32Ty());
    Value *packs =
        builder_.CreateUDiv(builder_.CreateAdd(count, number(packed - 1)), number(packed));
    Value *end = builder_.CreateBinaryIntrinsic(Intrinsic::umin, run_.getArg(2), packs);
    Value *pack = passes::enter_loop(builder_, run_.getArg(1), end, run_.getArg(3)).counter;

    Value *group = builder_.CreateMul(pack, number(packed));
    Value *is_active = builder_.getTrue();
    if (packed * phase.items() < group_items_)
      is_active = builder_.CreateICmpULT(thread, number(packed * phase.items()));
    if (packed > 1) {
      group = builder_.CreateAdd(group, builder_.CreateUDiv(thread, number(phase.items())));
      thread = builder_.CreateURem(thread, number(phase.items()));
      is_active = builder_.CreateAnd(builder_.CreateICmpULT(group, count), is_active);
    }
    Instruction *after = passes::enter_if(builder_, is_active);
    inline_body(arguments, indices_of(group, width, height),
                indices_of(thread, number(phase.local[0]), number(phase.local[1]), phase.local));
    builder_.SetInsertPoint(after);
    if (phase.cooperates() && group_items_ > 1)
      passes::emit_barrier(builder_);
  }

  Value *number(std::int64_t value) { return builder_.getInt32(value); }

  /// Divides no further than the last dimension in which some phase has several.
  std::vector<Value *> indices_of(Value *linear, Value *width, Value *height,
                                  std::optional<GroupShape> shape = std::nullopt) {
    const auto is_flat = [&](unsigned dimension) {
      return shape ? (*shape)[dimension] == 1 : all_of(body_.places, [&](std::uint32_t place) {
        return phases_[place]->groups[dimension].is(1);
      });
    };
    std::vector<Value *> indices{linear, number(0), number(0)};
    if (!is_flat(2))
      indices = passes::split_index(builder_, linear, width, height);
    else if (!is_flat(1))
      indices = {builder_.CreateURem(linear, width), builder_.CreateUDiv(linear, width), number(0)};
    for (Value *&index : indices)
      index = builder_.CreateZExt(index, builder_.getInt64Ty());
    return indices;
  }

  void inline_body(ArrayRef<Value *> arguments, ArrayRef<Value *> group, ArrayRef<Value *> local) {
    const Phase &phase = *body_.phase;
    CallInst *call = builder_.CreateCall(body_.function, arguments);
    call->setCallingConv(CallingConv::SPIR_FUNC);
    InlineFunctionInfo inlined;
    InlineFunction(*call, inlined, false, nullptr, false);
    for (CallBase *copy : inlined.InlinedCallSites) {
      IRBuilder<> here(copy);
      const StringRef name = passes::builtin_name(*copy);
      if (passes::is_barrier(*copy) && phase.items() < group_items_) {
        passes::call_builtin(here, passes::mangle_builtin("__kweld_barrier_of", "j"),
                             here.getVoidTy(), number(phase.items()));
        copy->eraseFromParent();
      } else if (passes::effects_of(*copy).asks_range) {
        const auto dimension = cast<ConstantInt>(copy->getArgOperand(0))->getZExtValue();
        Value *id = name == "get_local_id" ? local[dimension] : group[dimension];
        if (name == "get_global_id")
          id = here.CreateNUWAdd(here.CreateNUWMul(id, here.getInt64(phase.local[dimension])),
                                 local[dimension]);
        passes::replace_and_erase(copy, id);
      }
    }
  }

  const Body &body_;
  ArrayRef<const Phase *> phases_;
  SwitchInst &choice_;
  Function &run_;
  std::int64_t group_items_;
  Context &context_;
  Proof &proof_;
  IRBuilder<> top_;
  IRBuilder<> builder_;
  std::vector<BasicBlock *> rows_;
  std::vector<std::uint64_t> local_ends_;
};

} // namespace

void define_table(Function &function, ArrayRef<Uniform> numbers, Context &context) {
  IRBuilder<> builder(BasicBlock::Create(context.llvm, "", &function));
  Value *chosen = emit_narrow(builder, numbers[0], context);
  for (const auto &[index, number] : enumerate(numbers))
    if (!number.same_as(numbers[0]))
      chosen =
          builder.CreateSelect(builder.CreateICmpEQ(function.getArg(0), builder.getInt32(index)),
                               emit_narrow(builder, number, context), chosen);
  builder.CreateRet(chosen);
}

std::optional<std::uint64_t> define_dispatch(ArrayRef<const Phase *> phases, ArrayRef<Body> bodies,
                                             std::int64_t group_items, Context &context,
                                             Proof &proof) {
  Module &module = *bodies[0].function->getParent();
  define_table(*module.getFunction("kweld_groups"),
               map_to_vector(phases, [&](auto *phase) { return phase->packs_of(group_items); }),
               context);
  Function &run = *module.getFunction("kweld_run");
  IRBuilder<> builder(BasicBlock::Create(context.llvm, "", &run));
  BasicBlock *never = BasicBlock::Create(context.llvm, "", &run);
  ReturnInst::Create(context.llvm, never);
  SwitchInst *choice = builder.CreateSwitch(run.getArg(0), never);
  std::uint64_t arena_bytes = 0;
  for (const Body &body : bodies) {
    const auto bytes = BodyRunner(body, phases, *choice, group_items, context, proof).write();
    if (!bytes)
      return std::nullopt;
    arena_bytes = std::max(arena_bytes, *bytes);
  }
  return arena_bytes;
}

} // namespace kweld::jit
