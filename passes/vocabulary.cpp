#include "passes/vocabulary.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr StringLiteral symbol_names[] = {"value",    "formula",  "scratch", "item",
                                          "local_id", "group_id", "element"};
constexpr StringLiteral memory_prefix = "kweld.memory.";
constexpr StringLiteral stage_prefix = "stage.";

CallInst *call_symbol(IRBuilderBase &builder, Symbol symbol, const Twine &suffix, Type *type,
                      ArrayRef<std::uint32_t> numbers) {
  SmallVector<Value *, 2> operands;
  for (const std::uint32_t number : numbers)
    operands.push_back(builder.getInt32(number));
  const SmallVector<Type *, 2> types(numbers.size(), builder.getInt32Ty());
  const std::string name = ("kweld." + symbol_names[static_cast<int>(symbol)] + suffix).str();
  Module &module = *builder.GetInsertBlock()->getModule();
  Function *callee = module.getFunction(name);
  if (!callee) {
    callee = Function::Create(FunctionType::get(type, types, false), Function::ExternalLinkage,
                              name, module);
    callee->setDoesNotAccessMemory();
    callee->setDoesNotThrow();
    callee->setWillReturn();
    callee->setSpeculatable();
  }
  return builder.CreateCall(callee, operands);
}

std::string unused_stage_name(const Module &module) {
  std::size_t number = module.size();
  while (module.getFunction((stage_prefix + Twine(number)).str()))
    ++number;
  return (stage_prefix + Twine(number)).str();
}

} // namespace

CallInst *emit(IRBuilderBase &builder, Symbol symbol, std::uint32_t index) {
  return call_symbol(builder, symbol, "", builder.getInt64Ty(), index);
}

std::vector<Value *> emit_item(IRBuilderBase &builder) {
  return {emit(builder, Symbol::item, 0), emit(builder, Symbol::item, 1),
          emit(builder, Symbol::item, 2)};
}

CallInst *emit_element(IRBuilderBase &builder, unsigned space) {
  return call_symbol(builder, Symbol::element, ".p" + Twine(space), builder.getPtrTy(space), 0);
}

CallInst *emit_value(IRBuilderBase &builder, std::uint32_t position, unsigned bytes) {
  const unsigned bits = 8 * bytes;
  return call_symbol(builder, Symbol::value, ".i" + Twine(bits), builder.getIntNTy(bits), position);
}

CallInst *emit_scratch(IRBuilderBase &builder, std::uint32_t size, std::uint32_t tag) {
  return call_symbol(builder, Symbol::scratch, "", builder.getPtrTy(local_space), {size, tag});
}

std::optional<SymbolUse> symbol_of(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  StringRef name = call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
  if (!name.consume_front("kweld."))
    return std::nullopt;
  const auto *found = find(symbol_names, name.split('.').first);
  if (found == std::end(symbol_names))
    return std::nullopt;
  const auto index = cast<ConstantInt>(call->getArgOperand(0))->getZExtValue();
  return SymbolUse{static_cast<Symbol>(found - symbol_names), static_cast<std::uint32_t>(index)};
}

std::vector<CallInst *> uses_of(Function &function, Symbol symbol) {
  std::vector<CallInst *> calls;
  for (Instruction &instruction : instructions(function))
    if (const auto use = symbol_of(&instruction); use && use->symbol == symbol)
      calls.push_back(cast<CallInst>(&instruction));
  return calls;
}

GlobalVariable *memory_variable(Module &module, std::uint32_t memory) {
  const std::string name = (memory_prefix + Twine(memory)).str();
  if (GlobalVariable *existing = module.getNamedGlobal(name))
    return existing;
  // Distinct variables tell LLVM's alias analysis that allocations do not overlap.
  return new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(module.getContext()), 0), false,
                            GlobalValue::ExternalLinkage, nullptr, name, nullptr,
                            GlobalValue::NotThreadLocal, global_space);
}

std::optional<std::uint32_t> memory_of(const Value *value) {
  StringRef name = isa<GlobalVariable>(value) ? value->getName() : "";
  std::uint32_t memory = 0;
  if (!name.consume_front(memory_prefix) || name.getAsInteger(10, memory))
    return std::nullopt;
  return memory;
}

Value *emit_offset(IRBuilderBase &builder, Value *pointer, std::uint32_t memory) {
  const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
  Value *sum = builder.getInt64(0);
  while (!memory_of(pointer)) {
    auto *step = dyn_cast<GEPOperator>(pointer);
    if (!step) {
      Value *start = memory_variable(*builder.GetInsertBlock()->getModule(), memory);
      pointer = builder.CreateAddrSpaceCast(pointer, start->getType());
      return builder.CreateAdd(sum, builder.CreatePtrDiff(builder.getInt8Ty(), pointer, start));
    }
    sum = builder.CreateAdd(emitGEPOffset(&builder, layout, step, true), sum);
    pointer = step->getPointerOperand();
  }
  return sum;
}

void attach(Function &function, StringRef kind, ArrayRef<Directive> directives) {
  LLVMContext &context = function.getContext();
  SmallVector<Metadata *> rows;
  for (const Directive &directive : directives) {
    SmallVector<Metadata *> row{MDString::get(context, directive.name)};
    for (const std::int64_t number : directive.numbers)
      row.push_back(
          ConstantAsMetadata::get(ConstantInt::getSigned(Type::getInt64Ty(context), number)));
    rows.push_back(MDNode::get(context, row));
  }
  function.setMetadata(kind, MDNode::get(context, rows));
}

std::vector<Directive> take(Function &function, StringRef kind) {
  std::vector<Directive> directives;
  const MDNode *rows = function.getMetadata(kind);
  if (!rows)
    return directives;
  for (const MDOperand &operand : rows->operands()) {
    const auto *row = cast<MDNode>(operand);
    Directive &directive = directives.emplace_back();
    directive.name = cast<MDString>(row->getOperand(0))->getString();
    for (const MDOperand &number : drop_begin(row->operands()))
      directive.numbers.push_back(mdconst::extract<ConstantInt>(number)->getSExtValue());
  }
  function.setMetadata(kind, nullptr);
  return directives;
}

Function *create_stage(Module &module) {
  LLVMContext &context = module.getContext();
  Function *stage = Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                     Function::ExternalLinkage, unused_stage_name(module), module);
  ReturnInst::Create(context, BasicBlock::Create(context, "entry", stage));
  return stage;
}

std::int64_t stage_number(const Function &stage) {
  return std::stoll(stage.getName().drop_front(stage_prefix.size()).str());
}

Function *stage_numbered(Module &module, std::int64_t number) {
  return module.getFunction((stage_prefix + Twine(number)).str());
}

Function *clone_stage(Function &stage) {
  const std::string name = unused_stage_name(*stage.getParent());
  ValueToValueMapTy copies;
  Function *clone = CloneFunction(&stage, copies);
  clone->setName(name);
  return clone;
}

void inline_stage(IRBuilderBase &builder, Function &stage,
                  function_ref<Value *(SymbolUse)> substitute) {
  SmallVector<Value *> unused;
  for (const llvm::Argument &parameter : stage.args())
    unused.push_back(PoisonValue::get(parameter.getType()));
  Instruction *next = &*builder.GetInsertPoint();
  CallInst *call = builder.CreateCall(&stage, unused);
  call->setCallingConv(stage.getCallingConv());
  call->setDebugLoc({});

  InlineFunctionInfo inlined;
  InlineFunction(*call, inlined, false, nullptr, false);
  for (CallBase *copy : inlined.InlinedCallSites)
    if (const auto use = symbol_of(copy))
      if (Value *replacement = substitute(*use))
        replace_and_erase(copy, replacement);
  builder.SetInsertPoint(next);
}

void inline_stage_at(IRBuilderBase &builder, Function &stage, ArrayRef<Value *> item,
                     Value *element) {
  inline_stage(builder, stage, [&](SymbolUse use) -> Value * {
    if (use.symbol != Symbol::item)
      return use.symbol == Symbol::element ? element : nullptr;
    return use.index < item.size() ? item[use.index] : builder.getInt64(0);
  });
}

std::vector<Value *> split_index(IRBuilderBase &builder, Value *linear, Value *width,
                                 Value *height) {
  Value *row = builder.CreateUDiv(linear, width);
  return {builder.CreateURem(linear, width), builder.CreateURem(row, height),
          builder.CreateUDiv(row, height)};
}

Value *emit_inside(IRBuilderBase &builder, ArrayRef<Value *> item, ArrayRef<std::int64_t> extents) {
  Value *inside = builder.getTrue();
  for (const auto &[index, extent] : zip(item, extents))
    if (extent != absent)
      inside = builder.CreateAnd(
          builder.CreateICmpULT(index, emit(builder, Symbol::formula, extent)), inside);
  return inside;
}

Instruction *enter_if(IRBuilderBase &builder, Value *condition) {
  Instruction *after = &*builder.GetInsertPoint();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, after, false));
  return after;
}

CountedLoop enter_loop(IRBuilderBase &builder, Value *first, Value *end, Value *step) {
  Instruction *after = enter_if(builder, builder.CreateICmpSLT(first, end));
  BasicBlock *before = builder.GetInsertBlock();
  BasicBlock *body = before->splitBasicBlock(builder.GetInsertPoint());
  Instruction *exit = body->getTerminator();
  builder.SetInsertPoint(exit);
  PHINode *counter = builder.CreatePHI(first->getType(), 2);
  auto *next = cast<Instruction>(
      builder.CreateNSWAdd(counter, step ? step : ConstantInt::get(first->getType(), 1)));
  builder.CreateCondBr(builder.CreateICmpSLT(next, end), body, after->getParent());
  exit->eraseFromParent();
  counter->addIncoming(first, before);
  counter->addIncoming(next, body);
  builder.SetInsertPoint(next);
  return {counter, after};
}

Value *redirect_to_private_copy(Instruction &access) {
  AllocaInst *copy = IRBuilder<>(&*access.getFunction()->getEntryBlock().begin())
                         .CreateAlloca(getLoadStoreType(&access));
  copy->setAlignment(std::max(copy->getAlign(), getLoadStoreAlignment(&access)));
  access.setOperand(isa<StoreInst>(access) ? 1 : 0, copy);
  return copy;
}

void replace_and_erase(Instruction *instruction, Value *replacement) {
  instruction->replaceAllUsesWith(replacement);
  instruction->eraseFromParent();
}

} // namespace kweld::passes
