#include "jit/targets/nvidia/builtins.h"

#include "passes/passes.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

namespace kweld::jit {
namespace {

/// The number of parameters of each function of the library.
const llvm::StringMap<unsigned> &library_functions() {
  static const llvm::StringMap<unsigned> functions = [] {
    llvm::LLVMContext context;
    const auto library =
        llvm::cantFail(llvm::getLazyBitcodeModule({ptx_builtins(), "ptx.cl"}, context));
    llvm::StringMap<unsigned> found;
    for (const llvm::Function &function : *library)
      found[function.getName()] = function.arg_size();
    return found;
  }();
  return functions;
}

std::string library_name(const BuiltinName &builtin, bool whole_vector) {
  return ("ocl." + builtin.name + "." + llvm::Twine(builtin.type)).str() +
         (whole_vector ? std::to_string(builtin.lanes) : "");
}

llvm::Value *call_library(llvm::IRBuilder<> &builder, const std::string &name, llvm::Type *result,
                          llvm::SmallVector<llvm::Value *> arguments) {
  llvm::SmallVector<llvm::Type *> types;
  arguments.truncate(library_functions().at(name));
  for (llvm::Value *&argument : arguments) {
    if (argument->getType()->isPointerTy())
      argument = builder.CreatePointerCast(argument, builder.getPtrTy());
    types.push_back(argument->getType());
  }
  return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                                name, llvm::FunctionType::get(result, types, false)),
                            arguments);
}

llvm::Value *call_on_whole_vectors(const BuiltinCall &site) {
  return call_library(site.builder, library_name(site.builtin, true), site.result_type(),
                      llvm::to_vector_of<llvm::Value *>(site.call.args()));
}

llvm::Value *call_on_each_lane(const BuiltinCall &site) {
  llvm::IRBuilder<> &builder = site.builder;
  const llvm::StringRef name = site.builtin.name;
  llvm::Type *element = site.result_type()->getScalarType();
  const bool is_test = name.starts_with("is") || name == "signbit";
  const bool writes_ints = name == "frexp" || name == "remquo" || name == "lgamma_r";
  return from_lanes(builder, site.result_type(), [&](unsigned lane) {
    llvm::SmallVector<llvm::Value *> arguments;
    for (llvm::Value *argument : site.call.args())
      arguments.push_back(argument->getType()->isPointerTy()
                              ? builder.CreateConstGEP1_32(
                                    writes_ints ? builder.getInt32Ty() : element, argument, lane)
                              : lane_of(builder, argument, lane));
    llvm::Value *result = call_library(builder, library_name(site.builtin, false),
                                       is_test ? builder.getInt32Ty() : element, arguments);
    // True is 1 in a scalar, and -1 in a vector.
    return is_test && site.result_type()->isVectorTy()
               ? builder.CreateSExt(builder.CreateIsNotNull(result), element)
               : result;
  });
}

llvm::Value *lower_global_offset(const BuiltinCall &site) {
  if (site.call.getFunction()->hasFnAttribute(passes::no_offset_attribute))
    return llvm::Constant::getNullValue(site.result_type());
  return call_on_each_lane(site);
}

llvm::Value *lower_select(const BuiltinCall &site) {
  llvm::Value *mask = site.argument(2);
  return site.builder.CreateSelect(mask->getType()->isVectorTy()
                                       ? site.builder.CreateIsNeg(mask)
                                       : site.builder.CreateIsNotNull(mask),
                                   site.argument(1), site.argument(0));
}

llvm::Value *lower_bitselect(const BuiltinCall &site) {
  llvm::IRBuilder<> &builder = site.builder;
  llvm::Type *type = site.result_type();
  llvm::Type *bits = type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits()));
  llvm::Value *a = builder.CreateBitCast(site.argument(0), bits);
  llvm::Value *changes = builder.CreateXor(a, builder.CreateBitCast(site.argument(1), bits));
  llvm::Value *chosen = builder.CreateAnd(changes, builder.CreateBitCast(site.argument(2), bits));
  return builder.CreateBitCast(builder.CreateXor(a, chosen), type);
}

llvm::Value *lower_any_or_all(const BuiltinCall &site) {
  llvm::IRBuilder<> &builder = site.builder;
  const auto combine = site.builtin.name == "any" ? llvm::Instruction::Or : llvm::Instruction::And;
  llvm::Value *result = lane_of(builder, site.argument(0), 0);
  for (unsigned lane = 1; lane < lanes_of(site.argument(0)->getType()); ++lane)
    result = builder.CreateBinOp(combine, result, lane_of(builder, site.argument(0), lane));
  return builder.CreateZExt(builder.CreateIsNeg(result), site.result_type());
}

llvm::Value *lower_shuffle(const BuiltinCall &site) {
  llvm::IRBuilder<> &builder = site.builder;
  const unsigned sources = site.call.arg_size() - 1;
  const unsigned lanes = lanes_of(site.argument(0)->getType());
  return from_lanes(builder, site.result_type(), [&](unsigned lane) {
    llvm::Value *index = lane_of(builder, site.argument(sources), lane);
    llvm::Value *within = builder.CreateAnd(index, lanes - 1);
    llvm::Value *first = builder.CreateExtractElement(site.argument(0), within);
    llvm::Value *last = builder.CreateExtractElement(site.argument(sources - 1), within);
    return builder.CreateSelect(builder.CreateIsNull(builder.CreateAnd(index, lanes)), first, last);
  });
}

llvm::Value *lower_group_copy(const BuiltinCall &site) {
  llvm::IRBuilder<> &builder = site.builder;
  const llvm::StringRef types_by_size = "chchstHHijfflmdd";
  const std::uint64_t size = llvm::bit_ceil(site.builtin.lanes)
                             << types_by_size.find(site.builtin.type) / 4;
  llvm::Value *one = builder.getInt64(1);
  llvm::Value *stride = site.builtin.name.contains("strided") ? site.argument(3) : one;
  const bool gathers = site.argument(0)->getType()->getPointerAddressSpace() == passes::local_space;
  call_library(builder, "ocl.copy_in_group.v", builder.getVoidTy(),
               {site.argument(0), site.argument(1), site.argument(2), gathers ? one : stride,
                gathers ? stride : one, builder.getInt64(size)});
  // The events stand for nothing, and PTX has no type for them.
  return llvm::PoisonValue::get(site.result_type());
}

llvm::Value *lower_group_wait(const BuiltinCall &site) {
  return site.builder.CreateIntrinsic(llvm::Intrinsic::nvvm_barrier0, {}, {});
}

llvm::Value *lower_to_address_space(const BuiltinCall &site) {
  const auto test = llvm::StringSwitch<llvm::Intrinsic::ID>(site.builtin.name)
                        .Case("__to_global", llvm::Intrinsic::nvvm_isspacep_global)
                        .Case("__to_local", llvm::Intrinsic::nvvm_isspacep_shared)
                        .Default(llvm::Intrinsic::nvvm_isspacep_local);
  llvm::Value *is_there = site.builder.CreateIntrinsic(test, {}, site.argument(0));
  return site.builder.CreateSelect(
      is_there, site.builder.CreatePointerCast(site.argument(0), site.result_type()),
      llvm::Constant::getNullValue(site.result_type()));
}

llvm::Value *lower_to_nothing(const BuiltinCall &) { return nullptr; }

BuiltinName builtin_called(const llvm::Function &declaration) {
  const llvm::StringRef name = declaration.getName();
  return passes::demangle_builtin(name).value_or(
      BuiltinName{name.starts_with("__to_") ? name : ""});
}

Lowering lowering_of(const BuiltinName &builtin) {
  const Lowering special =
      llvm::StringSwitch<Lowering>(builtin.name)
          .Cases("__to_global", "__to_local", "__to_private", lower_to_address_space)
          .Cases("all", "any", lower_any_or_all)
          .Cases("async_work_group_copy", "async_work_group_strided_copy", lower_group_copy)
          .Case("bitselect", lower_bitselect)
          .Case("get_global_offset", lower_global_offset)
          .Case("prefetch", lower_to_nothing)
          .Case("select", lower_select)
          .Cases("shuffle", "shuffle2", lower_shuffle)
          .Case("wait_group_events", lower_group_wait)
          .Default(nullptr);
  for (const Lowering lowering : {special, atomic_lowering(builtin), conversion_lowering(builtin)})
    if (lowering)
      return lowering;
  if (library_functions().contains(library_name(builtin, true)))
    return call_on_whole_vectors;
  return library_functions().contains(library_name(builtin, false)) ? call_on_each_lane : nullptr;
}

} // namespace

bool can_lower_for_ptx(const llvm::Function &declaration) {
  return lowering_of(builtin_called(declaration)) != nullptr;
}

void lower_builtins_for_ptx(llvm::Module &module) {
  for (llvm::Function &function : llvm::make_early_inc_range(module)) {
    const BuiltinName builtin = builtin_called(function);
    const Lowering lowering = function.isDeclaration() ? lowering_of(builtin) : nullptr;
    if (!lowering)
      continue;
    while (!function.use_empty()) {
      auto &call = llvm::cast<llvm::CallInst>(*function.user_back());
      llvm::IRBuilder<> builder(&call);
      llvm::Value *result = lowering({builtin, call, builder});
      if (!call.use_empty())
        call.replaceAllUsesWith(result);
      call.eraseFromParent();
    }
    function.eraseFromParent();
  }
}

} // namespace kweld::jit
