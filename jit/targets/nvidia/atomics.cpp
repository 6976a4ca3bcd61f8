#include "jit/targets/nvidia/builtins.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace kweld::jit {
namespace {

using Update = llvm::AtomicRMWInst;
constexpr auto relaxed_order = llvm::AtomicOrdering::Monotonic;

/// The name without "atomic_", "fetch_" and "_explicit". Empty for other built-ins.
llvm::StringRef atomic_operation(llvm::StringRef name) {
  if (!name.consume_front("atomic_") && !name.consume_front("atom_"))
    return "";
  name.consume_front("fetch_");
  name.consume_back("_explicit");
  return name;
}

Update::BinOp update_of(const BuiltinName &builtin) {
  const bool floating = builtin.type == 'f' || builtin.type == 'd';
  const bool is_signed = builtin.is_signed();
  return llvm::StringSwitch<Update::BinOp>(atomic_operation(builtin.name))
      .Cases("add", "inc", floating ? Update::FAdd : Update::Add)
      .Cases("sub", "dec", floating ? Update::FSub : Update::Sub)
      .Cases("xchg", "exchange", Update::Xchg)
      .Case("min", floating    ? Update::FMin
                   : is_signed ? Update::Min
                               : Update::UMin)
      .Case("max", floating    ? Update::FMax
                   : is_signed ? Update::Max
                               : Update::UMax)
      .Case("and", Update::And)
      .Case("or", Update::Or)
      .Case("xor", Update::Xor)
      .Default(Update::BAD_BINOP);
}

llvm::Value *as_integer(llvm::IRBuilder<> &builder, llvm::Value *value) {
  return builder.CreateBitCast(value, builder.getIntNTy(value->getType()->getScalarSizeInBits()));
}

llvm::Value *atomic_update(const BuiltinCall &site) {
  const Update::BinOp operation = update_of(site.builtin);
  llvm::Value *operand =
      site.call.arg_size() > 1 ? site.argument(1) : llvm::ConstantInt::get(site.result_type(), 1);
  if (operation == Update::Xchg)
    operand = as_integer(site.builder, operand);
  return site.builder.CreateBitCast(
      site.builder.CreateAtomicRMW(operation, site.argument(0), operand, {}, relaxed_order),
      site.result_type());
}

llvm::Value *compare_and_swap(const BuiltinCall &site, llvm::Value *expected) {
  return site.builder.CreateAtomicCmpXchg(site.argument(0), as_integer(site.builder, expected),
                                          as_integer(site.builder, site.argument(2)), {},
                                          relaxed_order, relaxed_order);
}

llvm::Value *atomic_cmpxchg(const BuiltinCall &site) {
  return site.builder.CreateBitCast(
      site.builder.CreateExtractValue(compare_and_swap(site, site.argument(1)), 0),
      site.result_type());
}

llvm::Value *atomic_compare_exchange(const BuiltinCall &site) {
  llvm::IRBuilder<> &builder = site.builder;
  llvm::Value *pair =
      compare_and_swap(site, builder.CreateLoad(site.argument(2)->getType(), site.argument(1)));
  builder.CreateStore(builder.CreateExtractValue(pair, 0), site.argument(1));
  return builder.CreateZExt(builder.CreateExtractValue(pair, 1), site.result_type());
}

llvm::Value *atomic_load(const BuiltinCall &site) {
  return site.builder.CreateLoad(site.result_type(), site.argument(0), true);
}

llvm::Value *atomic_store(const BuiltinCall &site) {
  return site.builder.CreateStore(site.argument(1), site.argument(0), true);
}

llvm::Value *atomic_flag_set(const BuiltinCall &site) {
  llvm::IRBuilder<> &builder = site.builder;
  return builder.CreateIsNotNull(builder.CreateAtomicRMW(Update::Xchg, site.argument(0),
                                                         builder.getInt32(1), {}, relaxed_order));
}

llvm::Value *atomic_flag_clear(const BuiltinCall &site) {
  return site.builder.CreateStore(site.builder.getInt32(0), site.argument(0), true);
}

/// OpenCL 1.2's atomics order nothing. Later ones order everything unless told to be relaxed, which
/// is order 0, given after their `operands`.
template <Lowering access, unsigned operands> llvm::Value *ordered(const BuiltinCall &site) {
  const auto *order = site.call.arg_size() > operands
                          ? llvm::dyn_cast<llvm::Constant>(site.argument(operands))
                          : nullptr;
  if (order && order->isNullValue())
    return access(site);
  site.builder.CreateIntrinsic(llvm::Intrinsic::nvvm_membar_gl, {}, {});
  llvm::Value *result = access(site);
  site.builder.CreateIntrinsic(llvm::Intrinsic::nvvm_membar_gl, {}, {});
  return result;
}

} // namespace

Lowering atomic_lowering(const BuiltinName &builtin) {
  if (!llvm::StringRef("ijlmfd").contains(builtin.type))
    return nullptr;
  if (update_of(builtin) != Update::BAD_BINOP)
    return builtin.name.contains("fetch_") || builtin.name.contains("exchange")
               ? ordered<atomic_update, 2>
               : atomic_update;
  return llvm::StringSwitch<Lowering>(atomic_operation(builtin.name))
      .Case("cmpxchg", atomic_cmpxchg)
      .Cases("compare_exchange_strong", "compare_exchange_weak",
             ordered<atomic_compare_exchange, 3>)
      .Case("load", ordered<atomic_load, 1>)
      .Case("store", ordered<atomic_store, 2>)
      .Case("init", atomic_store)
      .Case("flag_test_and_set", ordered<atomic_flag_set, 1>)
      .Case("flag_clear", ordered<atomic_flag_clear, 1>)
      .Default(nullptr);
}

} // namespace kweld::jit
