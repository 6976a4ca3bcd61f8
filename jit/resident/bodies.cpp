#include "jit/resident/bodies.h"

#include "jit/ir/modules.h"
#include "support/assert.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/ScopedPrinter.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::jit {

using namespace llvm;

namespace {

/// Equal for phases that differ only in their arguments and their number of groups.
std::string identity_of(const Phase &phase) {
  const std::unique_ptr<Module> copy = CloneModule(*phase.scheduled.module);
  for (GlobalVariable &variable : copy->globals())
    variable.setName("");
  for (Function &function : *copy)
    for (BasicBlock &block : function) {
      block.setName("");
      for (Instruction &instruction : block)
        instruction.setName("");
    }
  return to_string(*copy) +
         std::string(reinterpret_cast<const char *>(&phase.local), sizeof(GroupShape));
}

std::uint64_t move_into_arena(Module &module) {
  GlobalVariable *arena = local_arena(module);
  const DataLayout &layout = module.getDataLayout();
  IRBuilder<> builder(module.getContext());
  std::uint64_t end = 0;
  for (GlobalVariable &variable : make_early_inc_range(module.globals())) {
    if (variable.getAddressSpace() != passes::local_space || &variable == arena)
      continue;
    end = alignTo(end, layout.getPreferredAlign(&variable));
    variable.replaceAllUsesWith(builder.CreatePtrAdd(arena, builder.getInt64(end)));
    end += layout.getTypeAllocSize(variable.getValueType());
    variable.eraseFromParent();
  }
  return end;
}

} // namespace

GlobalVariable *local_arena(Module &module) {
  constexpr const char *name = "kweld.arena";
  if (GlobalVariable *existing = module.getNamedGlobal(name))
    return existing;
  return new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(module.getContext()), 0), false,
                            GlobalValue::ExternalLinkage, nullptr, name, nullptr,
                            GlobalValue::NotThreadLocal, passes::local_space);
}

std::vector<Body> link_bodies(ArrayRef<const Phase *> phases, Module &module) {
  std::vector<Body> bodies;
  StringMap<std::size_t> known;
  for (const auto &[place, phase] : enumerate(phases)) {
    const auto [entry, is_new] = known.try_emplace(identity_of(*phase), bodies.size());
    if (is_new) {
      std::unique_ptr<Module> copy = CloneModule(*phase->scheduled.module);
      const std::string name = "kweld.body." + std::to_string(bodies.size());
      Function &function = *copy->getFunction(phase->scheduled.kernel.entry);
      function.setName(name);
      function.setCallingConv(CallingConv::SPIR_FUNC);
      const std::uint64_t local_bytes = move_into_arena(*copy);
      keep_only(*copy, [&](const Function &each) { return &each == &function; });
      ensure(link_into(module, std::move(copy), false).has_value(), "phases of one module link");
      bodies.push_back({module.getFunction(name), {}, phase, local_bytes});
    }
    bodies[entry->second].places.push_back(place);
  }
  return bodies;
}

} // namespace kweld::jit
