#include "jit/targets/opencl_c/calls.h"

#include "passes/builtins.h"
#include "passes/delegated_sums.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kweld::jit::opencl_c {

using namespace llvm;

namespace {

bool is_named(StringRef name, StringRef prefixes) {
  bool found = false;
  passes::for_each_name(prefixes,
                        [&](const std::string &each) { found |= name.starts_with(each); });
  return found;
}

void note_requirements(StringRef name, Spelling &spelling) {
  spelling.needs_version_2 |= is_named(
      name, "{work,sub}_group_ get_{,max_,num_}sub_group get_enqueued_ get_{global,local}_linear "
            "atomic_{fetch,load,store,exchange,compare,flag,init,work_item} get_fence ctz");
  if (name.contains("sub_group"))
    spelling.extensions.insert("cl_khr_subgroups");
  if (name.starts_with("atom_"))
    passes::for_each_name("cl_khr_{global_int32,local_int32,int64}_{base,extended}_atomics",
                          [&](const std::string &each) { spelling.extensions.insert(each); });
}

/// Of a demangled pointer, such as "unsigned int vector[4] volatile AS1*".
std::string pointee_in(StringRef parameter, Spelling &spelling) {
  if (parameter.starts_with("ocl_event"))
    return "event_t";
  const std::string sign = parameter.consume_front("unsigned ") ? "u" : "";
  parameter.consume_front("signed ");
  const StringRef scalar = parameter.take_while(isAlpha);
  if (scalar == "double")
    spelling.extensions.insert("cl_khr_fp64");
  return (parameter.contains("_Atomic") ? "atomic_" : "") + sign + scalar.str() +
         parameter.split("vector[").second.take_while(isDigit).str();
}

/// The numbers behind these names are each driver's own.
std::string enumerator(const Value *argument, StringRef type, Spelling &spelling) {
  constexpr std::array orders{"relaxed", "acquire", "acquire", "release", "acq_rel", "seq_cst"};
  constexpr std::array scopes{"work_item", "work_group", "device", "all_svm_devices", "sub_group"};
  const ArrayRef<const char *> names = type == "memory_order" ? ArrayRef(orders) : ArrayRef(scopes);
  const auto *number = dyn_cast<ConstantInt>(argument);
  if (!number || number->getZExtValue() >= names.size())
    return spelling.refuse("a " + type + " that varies");
  return (type + "_" + names[number->getZExtValue()]).str();
}

std::string fence_flags(const Value *argument, Spelling &spelling) {
  const auto *flags = dyn_cast<ConstantInt>(argument);
  if (!flags || flags->isZero())
    return spelling.value(argument);
  std::vector<std::string> names;
  for (const auto [bit, name] : enumerate(std::array{"LOCAL", "GLOBAL", "IMAGE"}))
    if (flags->getValue()[bit])
      names.push_back("CLK_" + std::string(name) + "_MEM_FENCE");
  return join(names, " | ");
}

std::string argument_for(const Value *argument, StringRef parameter, Spelling &spelling) {
  // A module that was SPIR-V has them as pointers.
  if (argument->getType()->isPointerTy() && parameter.starts_with("ocl_image"))
    return spelling.refuse("an image that is a pointer");
  if (argument->getType()->isPointerTy())
    return spelling.pointer_to(argument, pointee_in(parameter, spelling));
  if (parameter.starts_with("memory_"))
    return enumerator(argument, parameter, spelling);
  const bool is_signed = argument->getType()->isIntOrIntVectorTy() &&
                         !argument->getType()->isIntegerTy(1) && !parameter.starts_with("unsigned");
  return is_signed ? spelling.signed_value(argument) : spelling.value(argument);
}

/// In a function of its own, where the driver may contract as in the program's source.
std::string define_sum(const CallInst &call, passes::SumShape shape, Spelling &spelling) {
  const std::string type = spelling.type(call.getType());
  std::vector<std::string> parameters;
  const auto next = [&] {
    const std::string name(1, static_cast<char>('a' + parameters.size()));
    parameters.push_back(type + " " + name);
    return name;
  };
  const auto side = [&](passes::SumSide kind) {
    std::string text = next();
    if (kind != passes::SumSide::value)
      text += " * " + next();
    return kind == passes::SumSide::negated ? "-(" + text + ")" : text;
  };
  std::string sum = side(shape.left);
  sum += (shape.subtracts ? " - " : " + ") + side(shape.right);
  std::string name = as_identifier(passes::builtin_name(call)) + "_" + type;
  spelling.definitions.insert({name, type + " " + name + "(" + join(parameters, ", ") +
                                         ") {\n#pragma OPENCL FP_CONTRACT ON\n  return " + sum +
                                         ";\n}"});
  return name;
}

std::string expression_for_intrinsic(const IntrinsicInst &call, Spelling &spelling) {
  const StringRef own =
      Intrinsic::getBaseName(call.getIntrinsicID()).drop_front(std::strlen("llvm."));
  const std::string first = spelling.value(call.getArgOperand(0));
  if (own == "cttz") {
    const std::string type = spelling.type(call.getType());
    return "popcount((" + type + ")(~" + first + " & (" + first + " - (" + type + ")1)))";
  }
  const StringRef name =
      StringSwitch<StringRef>(own)
          .Cases("fma", "fabs", "sqrt", "copysign", "floor", "ceil", "trunc", "rint", "round", own)
          .Cases("nearbyint", "roundeven", "rint")
          .Case("minnum", "fmin")
          .Case("maxnum", "fmax")
          .Case("ctpop", "popcount")
          .Case("ctlz", "clz")
          .Cases("sadd.sat", "uadd.sat", "add_sat")
          .Cases("ssub.sat", "usub.sat", "sub_sat")
          .Default("");
  if (name.empty())
    return spelling.refuse("LLVM's " + own);
  const auto *saturating = dyn_cast<SaturatingInst>(&call);
  std::vector<std::string> arguments;
  for (const Value *argument : call.args())
    if (argument->getType() == call.getType())
      arguments.push_back(saturating && saturating->isSigned() ? spelling.signed_value(argument)
                                                               : spelling.value(argument));
  return name.str() + "(" + join(arguments, ", ") + ")";
}

} // namespace

std::string expression_for(const CallInst &call, Spelling &spelling) {
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
    return expression_for_intrinsic(*intrinsic, spelling);
  if (!call.getCalledFunction()->isDeclaration())
    return spelling.refuse("a recursive call");
  std::string name = passes::builtin_name(call).str();
  // LLVM numbers a second declaration of one name, as in "name.1".
  const std::string signature = demangle(call.getCalledFunction()->getName().split('.').first);
  SmallVector<StringRef> parameters;
  StringRef(signature).split('(').second.drop_back().split(parameters, ", ", -1, false);
  if (parameters.size() != call.arg_size())
    return spelling.refuse("a call of " + signature);

  std::vector<std::string> arguments;
  for (const auto &[argument, parameter] : zip(call.args(), parameters))
    arguments.push_back(argument_for(argument, parameter, spelling));
  if (StringRef(name).ends_with("barrier") ||
      passes::builtin_kind(call) == passes::BuiltinKind::fence)
    arguments[0] = fence_flags(call.getArgOperand(0), spelling);
  if (name == "work_group_barrier" &&
      (arguments.size() == 1 || arguments[1] == "memory_scope_work_group"))
    return "barrier(" + arguments[0] + ")";
  if (const auto shape = passes::shape_of_sum(call))
    name = define_sum(call, *shape, spelling);
  note_requirements(name, spelling);
  return name + "(" + join(arguments, ", ") + ")";
}

} // namespace kweld::jit::opencl_c
