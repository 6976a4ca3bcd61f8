#include "passes/passes.h"

#include "passes/analysis/effects.h"
#include "passes/builtins.h"
#include "passes/images/images.h"
#include "passes/vocabulary.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include <map>
#include <set>

namespace kweld::passes {

using namespace llvm;

namespace {

struct Parameter {
  Directive source;
  Type *type = nullptr;
  std::vector<Use *> uses;
};

/// Wide parameters come first, which leaves no padding between them.
using ParameterKey = std::tuple<int, std::string, std::int64_t, std::int64_t>;

std::set<std::uint32_t> written_memories(Function &stage) {
  std::set<std::uint32_t> written;
  for (Instruction &instruction : instructions(stage))
    for (const Touch &touch : touches_of(instruction))
      if (touch.writes)
        written.insert(touch.memories.begin(), touch.memories.end());
  return written;
}

std::optional<std::pair<ParameterKey, Directive>>
source_of(Value *value, const std::set<std::uint32_t> &written) {
  if (const auto memory = memory_of(value))
    return {{{-9, "memory", *memory, 0}, {"memory", {*memory, written.contains(*memory)}}}};
  if (const auto image = image_use_of(value))
    return {{{-9, "image", image->memory, static_cast<int>(image->access)},
             {"memory", {image->memory, image->access != ImageAccess::read_only}}}};
  const auto use = symbol_of(value);
  if (!use)
    return std::nullopt;
  if (use->symbol == Symbol::scratch) {
    const auto tag = cast<ConstantInt>(cast<CallInst>(value)->getArgOperand(1))->getSExtValue();
    return {{{-8, "scratch", use->index, tag}, {"scratch", {use->index}}}};
  }
  if (use->symbol == Symbol::formula)
    return {{{-8, "formula", use->index, 0}, {"formula", {use->index}}}};
  const int bytes = static_cast<int>(value->getType()->getIntegerBitWidth() / 8);
  return {{{-bytes, "value", use->index, 0}, {"value", {use->index, bytes}}}};
}

/// In order of first use within each width, so that like sequences give the very same code.
std::vector<Parameter> find_parameters(Function &stage) {
  const std::set<std::uint32_t> written = written_memories(stage);
  std::map<ParameterKey, std::pair<std::size_t, Parameter>> found;
  for (Instruction &instruction : instructions(stage))
    for (Use &operand : instruction.operands())
      if (const auto source = source_of(operand, written)) {
        const std::pair first{found.size(), Parameter{source->second, operand->getType(), {}}};
        found.try_emplace(source->first, first).first->second.second.uses.push_back(&operand);
      }
  std::map<std::pair<int, std::size_t>, Parameter> ordered;
  for (auto &[key, entry] : found)
    ordered[{std::get<0>(key), entry.first}] = std::move(entry.second);
  std::vector<Parameter> parameters;
  parameters.reserve(ordered.size());
  for (auto &[order, parameter] : ordered)
    parameters.push_back(std::move(parameter));
  return parameters;
}

void describe_memory(llvm::Argument &argument, bool written, bool items_synchronize) {
  if (!written)
    argument.addAttr(Attribute::ReadOnly);
  // LLVM moves accesses through a noalias pointer across barriers.
  if (!written || !items_synchronize)
    argument.addAttr(Attribute::NoAlias);
}

void make_kernel(Function &stage) {
  Module &module = *stage.getParent();
  SmallVector<Constant *> memories;
  for (GlobalVariable &variable : module.globals())
    if (memory_of(&variable))
      memories.push_back(&variable);
  convertUsersOfConstantsToInstructions(memories, &stage);

  const std::vector<Parameter> parameters = find_parameters(stage);
  SmallVector<Type *> types;
  std::vector<Directive> sources;
  for (const Parameter &parameter : parameters) {
    types.push_back(parameter.type);
    sources.push_back(parameter.source);
  }
  Function *kernel = Function::Create(FunctionType::get(stage.getReturnType(), types, false),
                                      Function::ExternalLinkage, fused_kernel_name, module);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  kernel->setDoesNotThrow();
  kernel->setConvergent();
  kernel->addFnAttr(no_offset_attribute);
  kernel->splice(kernel->begin(), &stage);
  attach(*kernel, "kweld.parameters", sources);

  const bool items_synchronize = any_of(instructions(*kernel), synchronizes);
  for (const auto &[argument, parameter] : zip(kernel->args(), parameters)) {
    for (Use *use : parameter.uses)
      use->set(&argument);
    if (parameter.source.name == "memory" && parameter.type->isPointerTy())
      describe_memory(argument, parameter.source.numbers[1] != 0, items_synchronize);
  }
  for (Instruction &instruction : make_early_inc_range(instructions(*kernel)))
    if (symbol_of(&instruction) || image_use_of(&instruction))
      instruction.eraseFromParent();
}

} // namespace

void collect_parameters(Module &module) {
  const auto stage =
      find_if(module, [](Function &each) { return each.hasMetadata("kweld.kernel"); });
  if (stage == module.end())
    return;
  make_kernel(*stage);
  stage->eraseFromParent();
}

} // namespace kweld::passes
