#include "passes/builtins.h"

#include <llvm/IR/Module.h>

namespace kweld::passes {

using namespace llvm;

namespace {

bool mentions_any(StringRef name, std::initializer_list<StringRef> words) {
  return any_of(words, [&](StringRef word) { return name.contains(word); });
}

} // namespace

BuiltinName builtin_of(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  const StringRef whole = callee ? callee->getName() : "";
  return demangle_builtin(whole).value_or(BuiltinName{whole});
}

BuiltinKind builtin_kind(const CallBase &call) {
  const StringRef name = builtin_name(call);
  if (name.starts_with("llvm.") || name.starts_with("kweld."))
    return BuiltinKind::pure;
  if (name.contains("printf"))
    return BuiltinKind::printing;
  if (name.empty() || mentions_any(name, {"image", "sampler", "pipe", "enqueue_", "get_kernel_",
                                          "_queue", "clock", "__spirv", "ndrange"}))
    return BuiltinKind::unmodelled;
  if (mentions_any(name, {"barrier", "work_group", "sub_group", "wait_group"}))
    return BuiltinKind::collective;
  if (mentions_any(name, {"mem_fence", "work_item_fence"}))
    return BuiltinKind::fence;
  return name.starts_with("atom") ? BuiltinKind::atomic : BuiltinKind::pure;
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

unsigned lanes_of(const Type *type) {
  const auto *vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

bool synchronizes(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return instruction.isAtomic() || (call && builtin_kind(*call) != BuiltinKind::pure);
}

} // namespace kweld::passes
