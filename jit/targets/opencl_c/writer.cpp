#include "jit/targets/opencl_c/writer.h"

#include "jit/ir/modules.h"
#include "jit/ir/signature.h"
#include "jit/targets/extensions.h"
#include "jit/targets/opencl_c/lowering.h"
#include "jit/targets/opencl_c/statements.h"
#include "passes/builtins.h"
#include "passes/images/images.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>

namespace kweld::jit::opencl_c {

using namespace llvm;

namespace {

std::string aligned_to(Align alignment) {
  return " __attribute__((aligned(" + std::to_string(alignment.value()) + ")))";
}

/// A variable is an array, so that its name is its address.
std::string array_for(const Value &variable, Type *content, Align alignment, Spelling &spelling) {
  Type *element = spelling.pointee_of(&variable);
  const std::uint64_t count =
      std::max<std::uint64_t>(divideCeil(spelling.layout.getTypeAllocSize(content),
                                         spelling.layout.getTypeAllocSize(element)),
                              1);
  std::string text = StringRef(spelling.type_of(&variable)).drop_back().str() +
                     spelling.value(&variable) + "[" + std::to_string(count) + "]";
  if (alignment > spelling.layout.getABITypeAlign(element))
    text += aligned_to(alignment);
  if (const auto *global = dyn_cast<GlobalVariable>(&variable);
      global && global->getAddressSpace() != passes::local_space)
    text += " = " + spelling.initializer(global->getInitializer(), element, count);
  return text + ";";
}

std::string array_for(const GlobalVariable &variable, Spelling &spelling) {
  return array_for(variable, variable.getValueType(), spelling.layout.getPreferredAlign(&variable),
                   spelling);
}

class KernelWriter {
public:
  KernelWriter(Function &kernel, Spelling &spelling) : kernel_(kernel), s_(spelling) {}

  std::string text() {
    std::vector<std::string> parameters;
    for (llvm::Argument &argument : kernel_.args()) {
      if (!argument.hasName())
        argument.setName(argument.getType()->isPointerTy()     ? "memory."
                         : argument.getType()->isTargetExtTy() ? "image."
                                                               : "scalar.");
      parameters.push_back("\n    " + parameter_for(argument));
    }
    declare_variables();
    std::vector<std::string> blocks;
    for (const BasicBlock &block : kernel_)
      blocks.push_back(body_of(block));

    std::string whole = attributes() + "kernel void " + kernel_.getName().str() + "(" +
                        join(parameters, ",") + ") {\n" + variables_;
    for (const auto &[block, body] : zip(kernel_, blocks))
      whole += (labels_.contains(&block) ? labels_[&block] + ":;\n" : "") + body;
    return whole + "}\n";
  }

private:
  static std::string line(const std::string &statement) { return "  " + statement + "\n"; }

  std::string attributes() {
    std::string text;
    if (const auto group = required_group_of(kernel_))
      text += "__attribute__((reqd_work_group_size(" + std::to_string((*group)[0]) + ", " +
              std::to_string((*group)[1]) + ", " + std::to_string((*group)[2]) + ")))\n";
    if (const MDNode *size = kernel_.getMetadata("intel_reqd_sub_group_size"))
      text += "__attribute__((intel_reqd_sub_group_size(" +
              std::to_string(mdconst::extract<ConstantInt>(size->getOperand(0))->getZExtValue()) +
              ")))\n";
    return text;
  }

  /// Drivers align local memory for the type that its parameter points to.
  std::string widest_local_type() {
    Align widest(16);
    for (Instruction &instruction : instructions(kernel_))
      if (isa<LoadInst, StoreInst>(instruction) &&
          getLoadStoreAddressSpace(&instruction) == passes::local_space)
        widest =
            std::max(widest, std::min(getLoadStoreAlignment(&instruction),
                                      s_.layout.getABITypeAlign(getLoadStoreType(&instruction))));
    return "ulong" + std::to_string(std::min<std::uint64_t>(widest.value() / 8, 16));
  }

  std::string parameter_for(const llvm::Argument &argument) {
    const std::string given = s_.value(&argument) + "_given";
    const auto from = [&](const std::string &address) {
      variables_ += line(s_.declaration(&argument) + " = " +
                         parenthesized(s_.type_of(&argument), address) + ";");
    };
    if (argument.hasByValAttr()) {
      from("&" + given);
      return s_.type(argument.getParamByValType()) + " " + given;
    }
    if (!argument.getType()->isPointerTy())
      return s_.declaration(&argument);
    if (argument.getType()->getPointerAddressSpace() == passes::local_space) {
      from(given);
      return "local " + widest_local_type() + " *" + given;
    }
    return s_.type_of(&argument) + (argument.hasNoAliasAttr() ? "restrict " : "") +
           s_.value(&argument);
  }

  void declare_variables() {
    const auto is_here = [&](const User *user) {
      return isa<Instruction>(user) && cast<Instruction>(user)->getFunction() == &kernel_;
    };
    for (const GlobalVariable &variable : kernel_.getParent()->globals())
      if (variable.getAddressSpace() == passes::local_space && any_of(variable.users(), is_here))
        variables_ += line(array_for(variable, s_));
    for (const Instruction &instruction : instructions(kernel_))
      if (const auto *variable = dyn_cast<AllocaInst>(&instruction)) {
        const auto *count = dyn_cast<ConstantInt>(variable->getArraySize());
        variables_ += line(
            count ? array_for(*variable,
                              ArrayType::get(variable->getAllocatedType(), count->getZExtValue()),
                              variable->getAlign(), s_)
                  : s_.refuse("an array of a length that varies"));
      } else if (isa<PHINode>(instruction)) {
        variables_ += line(s_.declaration(&instruction, "_next;"));
      }
  }

  std::string jump_to(const BasicBlock *block) {
    const std::string unused = "block" + std::to_string(labels_.size() + 1);
    return "goto " + labels_.try_emplace(block, unused).first->second + ";";
  }

  std::string ending_of(const BasicBlock &block) {
    const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    if (!branch)
      return line("return;");
    std::string text;
    // Only the successor that is taken reads what is set for it.
    for (const BasicBlock *next : successors(&block))
      for (const PHINode &phi : next->phis())
        text += line(s_.value(&phi) +
                     "_next = " + s_.value_like(phi.getIncomingValueForBlock(&block), &phi) + ";");
    const BasicBlock *otherwise = branch->getSuccessor(0);
    if (branch->isConditional()) {
      const bool is_inverted = otherwise == block.getNextNode();
      otherwise = branch->getSuccessor(is_inverted ? 0 : 1);
      text += line((is_inverted ? "if (!" : "if (") + s_.value(branch->getCondition()) + ") " +
                   jump_to(branch->getSuccessor(is_inverted ? 1 : 0)));
    }
    return text + (otherwise == block.getNextNode() ? "" : line(jump_to(otherwise)));
  }

  std::string body_of(const BasicBlock &block) {
    std::string text;
    for (const Instruction &instruction : block)
      if (isa<PHINode>(instruction))
        text += line(s_.declaration(&instruction) + " = " + s_.value(&instruction) + "_next;");
      else if (!isa<AllocaInst>(instruction) && !instruction.isTerminator() &&
               !passes::makes_sampler(instruction))
        text += line(statement_for(instruction, s_));
    return text + ending_of(block);
  }

  Function &kernel_;
  Spelling &s_;
  std::string variables_;
  DenseMap<const BasicBlock *, std::string> labels_;
};

std::string program_variables(const Module &module, Spelling &spelling) {
  std::string text;
  for (const GlobalVariable &variable : module.globals()) {
    const unsigned space = variable.getAddressSpace();
    if (space == passes::local_space || variable.use_empty())
      continue;
    spelling.needs_version_2 |= space == passes::global_space;
    text += space == passes::private_space ? spelling.refuse("a private variable at program scope")
                                           : array_for(variable, spelling) + "\n";
  }
  return text;
}

std::string header_of(const Module &module, const Device &device, const Spelling &spelling) {
  std::vector<std::string> names;
  for (const StringRef name : split(module.getSourceFileName(), ' '))
    names.push_back(as_identifier(name));
  std::string text = "// " + join(names, ", ") + "\n";
  for (const std::string &extension : spelling.extensions)
    if (has_extension(device, extension))
      text += "#pragma OPENCL EXTENSION " + extension + " : enable\n";
  return text + (module.getModuleFlag(relaxed_math_flag) ? "" : "#pragma OPENCL FP_CONTRACT OFF\n");
}

/// What the device's OpenCL C lacks for this code, if anything.
std::string lack_of(const Device &device, const Spelling &spelling) {
  for (const char *extension : {"cl_khr_fp16", "cl_khr_fp64"})
    if (spelling.extensions.contains(extension) && !has_extension(device, extension))
      return extension;
  return spelling.needs_version_2 && device.opencl_version < 200 ? "OpenCL C 2.0" : "";
}

std::string options_for(const Module &module, const Device &device, const Spelling &spelling) {
  const unsigned version = spelling.needs_version_2 ? device.opencl_version >= 300 ? 300 : 200
                                                    : std::min(device.opencl_version, 120U);
  std::string options = "-w";
  // PoCL declares no image functions if it is asked for 1.2 by name.
  const bool has_images = any_of(module, [](const Function &function) {
    return function.isDeclaration() && function.getName().contains("ocl_image");
  });
  if (version >= (has_images ? 200 : 120))
    options +=
        " -cl-std=CL" + std::to_string(version / 100) + "." + std::to_string(version / 10 % 10);
  return has_exact_division(module) ? options + " " + exact_division_option : options;
}

} // namespace

bool has_function(const Function &declaration) {
  const auto builtin = passes::demangle_builtin(declaration.getName());
  if (!builtin)
    return declaration.getName() == passes::sampler_initializer;
  const passes::BuiltinKind kind = passes::effects_of(builtin->name).kind;
  return kind < passes::BuiltinKind::printing ||
         (kind == passes::BuiltinKind::unmodelled && builtin->name.contains("_image"));
}

Result<DeviceCode> write(Module &module, const Device &device, StringRef prelude) {
  KWELD_TRY(lower(module));
  Spelling spelling(module.getDataLayout());
  std::string body = program_variables(module, spelling);
  for (Function &function : module)
    if (is_kernel(function))
      body += "\n" + KernelWriter(function, spelling).text();
  if (!spelling.refusal.empty())
    return fail(ErrorKind::unsupported, "OpenCL C cannot express " + spelling.refusal);
  if (const std::string lack = lack_of(device, spelling); !lack.empty())
    return fail(ErrorKind::unsupported, "the code needs " + lack + ", which the device lacks");

  std::string text = header_of(module, device, spelling) + prelude.str() + "\n";
  for (const auto &[name, definition] : spelling.definitions)
    text += definition + "\n";
  return DeviceCode{CodeFormat::opencl_c, text + body, options_for(module, device, spelling)};
}

} // namespace kweld::jit::opencl_c
