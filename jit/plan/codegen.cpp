#include "jit/plan/codegen.h"

#include "jit/drivers.h"
#include "jit/modules.h"
#include "jit/plan/bind.h"
#include "jit/plan/cost.h"
#include "jit/plan/gains.h"
#include "jit/plan/private_memory.h"
#include "jit/plan/streams.h"
#include "jit/plan/threads.h"
#include "jit/plan/windows.h"
#include "jit/target.h"
#include "passes/collect_parameters.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::jit {

using namespace llvm;
using passes::Directive;
using passes::Obstacle;

namespace {

/// Gives a function its directives, and the values of the constant formulas among their numbers.
void direct(Function &function, StringRef kind, ArrayRef<Directive> directives,
            Workspace &workspace) {
  std::vector<Formula> numbers;
  for (const Directive &directive : directives)
    for (const std::int64_t number : directive.numbers)
      if (number >= 0 && number < std::ssize(workspace.table.nodes()))
        numbers.push_back(number);
  passes::attach(function, kind, directives);
  attach_constants(function, workspace, numbers);
}

template <class Printable> std::string text_of(const Printable &code) {
  std::string text;
  raw_string_ostream(text) << code;
  return text;
}

Function *fuse_lane(const Lane &lane, Group &group, ArrayRef<std::uint32_t> dead,
                    Workspace &workspace) {
  Function *body = passes::create_stage(*workspace.module);
  direct(*body, "kweld.body", body_of(lane, group, workspace), workspace);
  workspace.runner.run(pipeline::fuse, *body);
  direct(*body, "kweld.internalize", choose_windows(group, lane.members, dead, workspace),
         workspace);
  passes::attach(*body, "kweld.dead", Directive{"dead", {dead.begin(), dead.end()}});
  workspace.runner.run(pipeline::optimize, *body);
  return body;
}

/// A module with the scheduled stage as its only kernel.
std::unique_ptr<Module> extract_kernel(Function &stage, bool in_groups, Workspace &workspace) {
  ValueToValueMapTy copies;
  auto module = CloneModule(*workspace.module, copies, [&](const GlobalValue *value) {
    return value == &stage || isa<GlobalVariable>(value);
  });
  cast<Function>(copies[&stage])->setMetadata("kweld.kernel", MDNode::get(workspace.llvm, {}));
  module->setModuleIdentifier(passes::fused_kernel_name);
  module->setSourceFileName(passes::fused_kernel_name);
  StripDebugInfo(*module);
  workspace.runner.run(pipeline::finish, *module);
  if (in_groups && is_pocl(workspace.job.device))
    workspace.runner.run(pipeline::finish_for_pocl, *module);
  return module;
}

void require_sub_group_size(Function &function, const Group &group) {
  for (const Member *member : group.members)
    if (member->needs_groups && member->sub_group_size != 0) {
      Constant *size =
          ConstantInt::get(Type::getInt32Ty(function.getContext()), member->sub_group_size);
      function.setMetadata("intel_reqd_sub_group_size",
                           MDNode::get(function.getContext(), ConstantAsMetadata::get(size)));
    }
}

/// A GPU's allocations are aligned to far more than this, which lets neighbouring accesses merge.
void align_memories(Function &function) {
  for (llvm::Argument &parameter : function.args())
    if (parameter.getType() == PointerType::get(function.getContext(), passes::global_space))
      parameter.addAttr(Attribute::getWithAlignment(function.getContext(), Align(16)));
}

void list_arguments(Function &function, FusedKernel &kernel) {
  for (const auto &[name, numbers] : passes::take(function, "kweld.parameters")) {
    const auto index = static_cast<std::uint32_t>(numbers[0]);
    if (name == "value")
      kernel.arguments.push_back(
          {SourceKind::bytes, index, static_cast<std::uint32_t>(numbers[1])});
    else if (name == "memory")
      kernel.arguments.push_back({SourceKind::memory, index, sizeof(void *)});
    else
      kernel.arguments.push_back(
          {name == "formula" ? SourceKind::formula : SourceKind::local, index, 8});
    if (name == "memory" && numbers[1] != 0)
      kernel.written.push_back(index);
  }
}

void mark_streams(Function &function, const FusedKernel &kernel, ArrayRef<std::uint32_t> streamed) {
  for (const auto &[parameter, source] : zip(function.args(), kernel.arguments))
    if (source.kind == SourceKind::memory && is_contained(streamed, source.index))
      parameter.addAttr(Attribute::get(function.getContext(), streamed_attribute));
}

bool arguments_fit(const FusedKernel &kernel, const Device &device) {
  std::uint64_t bytes = 0;
  for (const ArgumentSource &argument : kernel.arguments)
    bytes += argument.size;
  return kernel.arguments.size() <= max_kernel_parameters && bytes <= device.max_parameter_bytes;
}

void set_range(FusedKernel &kernel, const Threads &threads, const Layout &layout,
               passes::FormulaTable &table) {
  const auto formulas = [&](const Box &box) {
    return std::array{table.formula_of(box[0]), table.formula_of(box[1]), table.formula_of(box[2])};
  };
  kernel.dimensions = layout.dimensions;
  kernel.global = formulas(threads.global);
  if (threads.local)
    kernel.local = formulas(*threads.local);
}

tl::expected<DeviceCode, Obstacle> verify_and_emit(Module &module, const Device &device) {
  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyModule(module, &stream))
    return tl::unexpected(Obstacle{Reason::compiler_failure, "", problems});
  return emit(module, device).map_error([](const kweld::Error &error) {
    const bool unresolved = error.kind == ErrorKind::unsupported;
    return Obstacle{unresolved ? Reason::unresolved_call : Reason::compiler_failure, "",
                    error.message};
  });
}

} // namespace

tl::expected<GeneratedKernel, Obstacle> generate_kernel(Group &group, ArrayRef<std::uint32_t> dead,
                                                        Workspace &workspace) {
  const std::vector<Lane> lanes = split_into_lanes(group, workspace);
  std::vector<Function *> bodies;
  bodies.reserve(lanes.size());
  for (const Lane &lane : lanes)
    bodies.push_back(fuse_lane(lane, group, dead, workspace));
  GeneratedKernel generated{{}, values_worth_specializing(group, bodies, workspace)};

  Threads threads = assign_threads(group.layout, lanes, bodies, workspace);
  Function *scheduled = passes::create_stage(*workspace.module);
  direct(*scheduled, "kweld.schedule", threads.schedule, workspace);
  workspace.runner.run(pipeline::schedule, *scheduled);
  if (threads.has_copies)
    workspace.runner.run(pipeline::interleave, *scheduled);
  const std::unique_ptr<Module> module =
      extract_kernel(*scheduled, group.layout.needs_groups, workspace);

  set_exact_division(*module, any_of(group.launches, [&](std::uint32_t launch) {
    return workspace.members[launch].exact_division;
  }));

  FusedKernel &kernel = generated.kernel;
  Function &function = *module->getFunction(passes::fused_kernel_name);
  kernel.entry = passes::fused_kernel_name;
  require_sub_group_size(function, group);
  if (workspace.job.device.kind == DeviceKind::gpu)
    align_memories(function);
  list_arguments(function, kernel);
  if (!arguments_fit(kernel, workspace.job.device))
    return tl::unexpected(Obstacle{Reason::resource_limit, "", "arguments"});
  if (!fit_private_memory(function, threads, group, workspace))
    return tl::unexpected(Obstacle{Reason::resource_limit, "", "private memory"});
  mark_streams(function, kernel, streamed_memories(group, workspace));
  set_range(kernel, threads, group.layout, workspace.table);
  copy_if(dead, std::back_inserter(kernel.internalized),
          [&](std::uint32_t memory) { return !is_contained(kernel.written, memory); });
  append_range(kernel.internalized, reused_temporaries(group, bodies));
  kernel.bytes_saved = workspace.table.formula_of(bytes_saved(group, bodies, workspace));

  if (workspace.job.keep_ir) {
    for (const std::uint32_t launch : group.launches)
      kernel.ir_before += "; " + workspace.request.launches[launch].kernel + "\n" +
                          text_of(*workspace.members[launch].stage.function);
    kernel.ir_after = text_of(*module);
  }
  return verify_and_emit(*module, workspace.job.device).map([&](DeviceCode code) {
    kernel.code = std::move(code);
    return std::move(generated);
  });
}

} // namespace kweld::jit
