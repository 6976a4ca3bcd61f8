#include "jit/resident/assemble.h"

#include "jit/cost/work.h"
#include "jit/ir/modules.h"
#include "jit/resident/bodies.h"

#include <llvm/Bitcode/BitcodeReader.h>

namespace kweld::jit {

using namespace llvm;

namespace {

constexpr std::size_t max_resident_instructions = 40'000;
/// Tickets, groups and slices are counted in 32 bits.
constexpr std::int64_t max_count = 1 << 23;
constexpr std::uint64_t job_bytes = 16;

std::unique_ptr<Module> load_skeleton(const Module &like) {
  auto module = cantFail(parseBitcodeFile({resident_skeleton(), "skeleton.cl"}, like.getContext()));
  module->setTargetTriple(like.getTargetTriple());
  module->setDataLayout(like.getDataLayout());
  while (!module->named_metadata_empty())
    module->eraseNamedMetadata(&*module->named_metadata_begin());
  return module;
}

void define_variable(GlobalVariable &declared, Constant *content) {
  auto *defined =
      new GlobalVariable(*declared.getParent(), content->getType(), declared.isConstant(),
                         GlobalValue::InternalLinkage, content, "", nullptr,
                         GlobalValue::NotThreadLocal, declared.getAddressSpace());
  defined->setAlignment(Align(declared.isConstant() ? 4 : arena_alignment));
  defined->takeName(&declared);
  declared.replaceAllUsesWith(defined);
  declared.eraseFromParent();
}

/// A CPU's thread spins for about as long as a whole stretch takes, and for 0.1 ms at least.
Uniform patience_for(const Residence &residence) {
  constexpr std::int64_t spin_femtoseconds = 1'000'000;
  Uniform total = 0;
  for (const Phase *phase : residence.phases)
    total = total + phase->femtoseconds / spin_femtoseconds;
  return least(greatest(total / std::ssize(residence.stretches), 100'000), 1 << 26);
}

void define_tables(const Residence &residence, Module &module, Context &context) {
  std::vector<Uniform> units;
  std::vector<std::uint32_t> rows;
  for (const Stretch &stretch : residence.stretches) {
    auto known = find_if(units, [&](const Uniform &each) { return each.same_as(stretch.units); });
    if (known == units.end())
      known = units.insert(known, stretch.units);
    append_values(rows, stretch.first, stretch.tail, stretch.end, known - units.begin());
  }
  define_variable(*module.getNamedGlobal("kweld_stretches"),
                  ConstantDataArray::get(context.llvm, rows));
  define_table(*module.getFunction("kweld_units"), units, context);
  const Bands bands = residence.bands.value_or(Bands());
  define_table(*module.getFunction("kweld_number"),
               {std::ssize(residence.stretches), static_cast<int>(context.target->ordering),
                patience_for(residence), bands.ring, bands.slope, bands.wave},
               context);
}

Function *call_skeleton(const Residence &residence, Module &module, std::uint64_t arena_bytes,
                        Context &context) {
  Function *stage = passes::create_stage(module);
  IRBuilder<> builder(stage->getEntryBlock().getTerminator());
  std::vector<Value *> arguments{
      passes::memory_variable(module, workspace_memory(context.request))};
  const char *name = residence.bands ? "kweld_in_bands" : "kweld_serially";
  if (!context.profile.runs_items_in_turn &&
      residence.stretches.front().tail == residence.phases.size()) {
    name = "kweld_side_by_side";
    arguments.clear();
  } else if (!context.profile.runs_items_in_turn) {
    name = "kweld_in_groups";
    arguments.push_back(builder.CreatePtrAdd(local_arena(module), builder.getInt64(arena_bytes)));
  }
  builder.CreateCall(module.getFunction(name), arguments)->setCallingConv(CallingConv::SPIR_FUNC);
  define_variable(*local_arena(module),
                  UndefValue::get(ArrayType::get(builder.getInt8Ty(), arena_bytes + job_bytes)));
  keep_only(module, [&](const Function &function) { return &function == stage; });
  for (Function &function : module)
    if (!function.isDeclaration() && &function != stage) {
      function.removeFnAttr(Attribute::NoInline);
      function.addFnAttr(Attribute::AlwaysInline);
    }
  context.runner.run(pipeline::inline_skeleton, module);
  return stage;
}

void describe_kernel(const Residence &residence, ScheduledKernel &scheduled, Context &context) {
  FusedKernel &kernel = scheduled.kernel;
  passes::FormulaTable &table = context.table;
  const std::uint32_t workspace = workspace_memory(context.request);
  for (ArgumentSource &source : kernel.arguments)
    if (source.kind == SourceKind::memory && source.index == workspace)
      source = {SourceKind::workspace, table.formula_of(residence.workspace_bytes + counter_bytes),
                source.size};
  erase(kernel.written, workspace);
  const Formula one = table.formula_of(1);
  kernel.global = {table.formula_of(residence.groups * residence.group_items), one, one};
  require_group(scheduled, {residence.group_items, 1, 1}, context);

  Uniform saved = 0;
  for (const Phase *phase : residence.phases) {
    const FusedKernel &own = phase->scheduled.kernel;
    saved = saved + table.at(own.bytes_saved);
    copy_if(own.internalized, std::back_inserter(kernel.internalized),
            [&](std::uint32_t memory) { return !is_contained(kernel.internalized, memory); });
    append_range(scheduled.worth_specializing, phase->scheduled.worth_specializing);
  }
  kernel.bytes_saved = table.formula_of(saved);
}

bool counts_fit(const Residence &residence, Proof &proof) {
  return all_of(residence.phases,
                [&](auto *phase) {
                  return proof.assume(passes::volume(phase->groups) <= max_count);
                }) &&
         all_of(residence.stretches, [&](const Stretch &stretch) {
           return proof.assume(1 <= stretch.units && stretch.units <= max_count);
         });
}

} // namespace

std::optional<ScheduledKernel> assemble(const Residence &residence, const Launches &launches,
                                        const Graph &graph, Context &context, Proof &proof) {
  const std::unique_ptr<Module> module = load_skeleton(*graph.module);
  const std::vector<Body> bodies = link_bodies(residence.phases, *module);
  std::size_t instructions = 0;
  std::int64_t private_bytes = 0;
  for (const Body &body : bodies) {
    instructions += body.function->getInstructionCount();
    private_bytes += private_array_bytes(*body.function);
  }
  if (instructions > max_resident_instructions ||
      private_bytes > context.profile.max_private_bytes || !counts_fit(residence, proof))
    return std::nullopt;
  const auto used =
      define_dispatch(residence.phases, bodies, residence.group_items, context, proof);
  if (!used || *used + 2 * arena_alignment > context.device.local_memory_bytes)
    return std::nullopt;
  define_tables(residence, *module, context);

  Function *stage = call_skeleton(residence, *module, alignTo(*used, job_bytes), context);
  ScheduledKernel scheduled = extract_kernel(*stage, launches, graph, context);
  // The module is about to go, and its functions' addresses may be used again.
  context.runner.analyses().clear();
  describe_kernel(residence, scheduled, context);
  if (!arguments_fit(scheduled.kernel, context.device))
    return std::nullopt;
  return scheduled;
}

} // namespace kweld::jit
