#include "passes/builtins.h"

#include "passes/vocabulary.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace kweld::passes {

using namespace llvm;

BuiltinName builtin_of(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  const StringRef whole = callee ? callee->getName() : "";
  return demangle_builtin(whole).value_or(BuiltinName{whole});
}

BuiltinEffects effects_of(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclaration())
    return {};
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call)) {
    const bool is_tame = intrinsic->isAssumeLikeIntrinsic() ||
                         (callee->onlyAccessesArgMemory() && callee->willReturn());
    return {is_tame ? BuiltinKind::pure : BuiltinKind::unknown};
  }
  if (symbol_of(&call))
    return {BuiltinKind::pure};
  // All that a proof may rely on are overloaded, so a plain name is the program's own.
  const BuiltinName builtin = builtin_of(call);
  const BuiltinEffects effects = effects_of(builtin.name);
  return builtin.parameters.empty() && effects.kind < BuiltinKind::printing ? BuiltinEffects()
                                                                            : effects;
}

CallInst *call_builtin(IRBuilderBase &builder, StringRef mangled_name, Type *result,
                       ArrayRef<Value *> arguments) {
  SmallVector<Type *> types;
  for (const Value *argument : arguments)
    types.push_back(argument->getType());
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      mangled_name, FunctionType::get(result, types, false));
  auto *function = cast<Function>(callee.getCallee());
  function->setCallingConv(CallingConv::SPIR_FUNC);
  function->setDoesNotThrow();
  CallInst *call = builder.CreateCall(callee, arguments);
  call->setCallingConv(CallingConv::SPIR_FUNC);
  if (builtin_kind(*call) == BuiltinKind::collective)
    function->setConvergent();
  return call;
}

CallInst *call_pure_builtin(IRBuilderBase &builder, StringRef mangled_name, Type *result,
                            ArrayRef<Value *> arguments) {
  CallInst *call = call_builtin(builder, mangled_name, result, arguments);
  call->getCalledFunction()->setDoesNotAccessMemory();
  call->getCalledFunction()->setWillReturn();
  return call;
}

CallInst *call_id_query(IRBuilderBase &builder, StringRef name, unsigned dimension) {
  return call_pure_builtin(builder, mangle_builtin(name, "j"), builder.getInt64Ty(),
                           builder.getInt32(dimension));
}

void emit_barrier(IRBuilderBase &builder) {
  constexpr unsigned local_and_global_fence = 3;
  call_builtin(builder, "_Z7barrierj", builder.getVoidTy(),
               builder.getInt32(local_and_global_fence));
}

unsigned lanes_of(const Type *type) {
  const auto *vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

Value *lane_of(IRBuilderBase &builder, Value *packed, unsigned lane) {
  if (!packed->getType()->isVectorTy())
    return packed;
  Value *known = findScalarElement(packed, lane);
  return known ? known : builder.CreateExtractElement(packed, lane);
}

Value *from_lanes(IRBuilderBase &builder, Type *type, function_ref<Value *(unsigned)> make_lane) {
  if (!type->isVectorTy())
    return make_lane(0);
  Value *vector = PoisonValue::get(type);
  for (unsigned lane = 0; lane < lanes_of(type); ++lane)
    vector = builder.CreateInsertElement(vector, make_lane(lane), lane);
  return vector;
}

bool synchronizes(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return instruction.isAtomic() || (call && builtin_kind(*call) != BuiltinKind::pure);
}

} // namespace kweld::passes
