#include "passes/builtins.h"
#include "passes/images/calls.h"
#include "passes/images/texels.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kweld::passes {

using namespace llvm;

namespace {

constexpr StringLiteral image_prefix = "kweld.image.";

/// A program that was SPIR-V declares the same functions, with pointers for images and samplers.
CallInst *call_with_own_types(IRBuilderBase &builder, const std::string &name, Type *result,
                              ArrayRef<Value *> arguments, MemoryEffects effects) {
  Function *earlier = builder.GetInsertBlock()->getModule()->getFunction(name);
  const auto types = map_range(arguments, std::mem_fn(&Value::getType));
  if (earlier && earlier->getFunctionType() != FunctionType::get(result, to_vector(types), false))
    earlier->setName(name + ".given");
  CallInst *call = call_builtin(builder, name, result, arguments);
  call->getCalledFunction()->setMemoryEffects(effects);
  call->getCalledFunction()->setWillReturn();
  return call;
}

/// Takes one image through the steps of restoring, each of which says whether it could.
class ImageRestorer {
public:
  ImageRestorer(Function &stage, const ImageShape &image, const ImageRules &rules)
      : stage_(stage), image_(image), format_(image.format, rules),
        colour_(format_.colour_type(stage.getContext())),
        texel_(format_.texel_type(stage.getContext())) {}

  bool restore() {
    read_directly();
    if (!all_of(touches_of(stage_, image_.memory), [&](auto &touch) { return restore(touch); }))
      return false;
    // The addresses go, and the conversions that only a load or a store had use for.
    for (BasicBlock *block : post_order(&stage_))
      for (Instruction &instruction : make_early_inc_range(reverse(*block)))
        if (isInstructionTriviallyDead(&instruction))
          instruction.eraseFromParent();
    return all_of(own_calls(), [&](CallInst *call) { return spell_out(*call); });
  }

private:
  using Kind = ImageCall::Kind;
  /// The colour and the place of a write.
  using Written = std::array<Value *, 2>;

  std::vector<CallInst *> own_calls() {
    std::vector<CallInst *> calls;
    for (Instruction &instruction : instructions(stage_))
      if (const auto call = ImageCall::of(&instruction);
          call && call->image.memory == image_.memory)
        calls.push_back(cast<CallInst>(&instruction));
    return calls;
  }

  /// Gives back the program's own read to each conversion of a texel that is still in the image.
  void read_directly() {
    const bool is_written = any_of(touches_of(stage_, image_.memory), std::mem_fn(&Touch::writes));
    for (CallInst *call : own_calls()) {
      ImageCall read = *ImageCall::of(call);
      auto *load = read.kind == Kind::decode ? dyn_cast<LoadInst>(read.data) : nullptr;
      if (!load || !touches_of(*load)[0].is_plain() ||
          touches_of(*load)[0].memories[0] != image_.memory ||
          (is_written && (load->getParent() != call->getParent() ||
                          any_of(make_range(load->getIterator(), call->getIterator()),
                                 std::mem_fn(&Instruction::mayWriteToMemory)))))
        continue;
      IRBuilder<> builder(call);
      read.kind = Kind::read;
      read.data = nullptr;
      replace_and_erase(call, read.emit(builder, colour_));
      if (load->use_empty())
        load->eraseFromParent();
    }
  }

  bool restore(const Touch &touch) {
    Instruction &access = touch.instruction();
    if (ImageCall::of(&access))
      return true;
    if (!touch.is_plain() || isa<CallBase>(access) || getLoadStoreType(&access) != texel_)
      return false;
    IRBuilder<> builder(&access);
    if (touch.reads) {
      ImageCall read{Kind::read, {image_.memory, ImageAccess::read_only}};
      read.sampler = sampling::nearest;
      read.place = place_at(builder, *touch.pointer);
      read.data = read.emit(builder, colour_);
      read.kind = Kind::encode;
      replace_and_erase(&access, read.emit(builder, texel_));
      return true;
    }
    const auto written = origin_of(access.getOperand(0));
    if (!written)
      return false;
    ImageCall{Kind::write,
              {image_.memory, ImageAccess::write_only},
              no_sampler,
              (*written)[1],
              (*written)[0]}
        .emit(builder, builder.getVoidTy());
    access.eraseFromParent();
    return true;
  }

  Value *place_at(IRBuilderBase &builder, Value *pointer) {
    const auto size = [&](unsigned dimension) {
      return builder.CreateZExt(emit_extent(builder, image_, dimension), builder.getInt64Ty());
    };
    Value *number = builder.CreateUDiv(emit_offset(builder, pointer, image_.memory),
                                       builder.getInt64(image_.format.texel_bytes));
    Value *width = size(0);
    std::vector<Value *> coordinates = split_index(builder, number, width, size(1));
    coordinates.resize(dimensions_of(image_.format.type));
    for (Value *&coordinate : coordinates)
      coordinate = builder.CreateTrunc(coordinate, builder.getInt32Ty());
    return pack_lanes(builder, coordinates);
  }

  /// LLVM merges the stores of two paths into one store of a choice between their texels.
  std::optional<Written> origin_of(Value *texel) {
    if (const auto call = ImageCall::of(texel); call && call->kind == Kind::encode)
      return call->image.memory == image_.memory ? std::optional(Written{call->data, call->place})
                                                 : std::nullopt;
    if (!isa<PHINode, SelectInst>(texel) || !visiting_.insert(texel).second)
      return std::nullopt;
    auto *choice = cast<Instruction>(texel);
    std::optional<Written> merged;
    for (Use &alternative : drop_begin(choice->operands(), isa<SelectInst>(choice) ? 1 : 0)) {
      const auto written = origin_of(alternative);
      if (!written)
        return std::nullopt;
      if (!merged)
        merged = {choice_like(*choice, (*written)[0]), choice_like(*choice, (*written)[1])};
      for (const auto &[both, own] : zip(*merged, *written))
        cast<Instruction>(both)->setOperand(alternative.getOperandNo(), own);
    }
    visiting_.erase(texel);
    return merged;
  }

  /// The same choice among values of another type, all of which are poison as yet.
  static Value *choice_like(Instruction &choice, const Value *model) {
    Value *open = PoisonValue::get(model->getType());
    if (isa<SelectInst>(choice))
      return SelectInst::Create(choice.getOperand(0), open, open, "", choice.getIterator());
    PHINode *phi = PHINode::Create(model->getType(), 0, "", choice.getIterator());
    for (BasicBlock *block : cast<PHINode>(choice).blocks())
      phi->addIncoming(open, block);
    return phi;
  }

  bool spell_out(CallInst &call) {
    const ImageCall access = *ImageCall::of(&call);
    if (access.kind >= Kind::decode && !format_.is_known())
      return false;
    IRBuilder<> builder(&call);
    replace_and_erase(&call, access.kind == Kind::encode   ? format_.encode(builder, access.data)
                             : access.kind == Kind::decode ? decode(builder, access)
                                                           : call_function(builder, access, call));
    return true;
  }

  Value *decode(IRBuilderBase &builder, const ImageCall &read) {
    Value *colour = format_.decode(builder, read.data);
    const ImageType type = image_.format.type;
    if ((read.sampler & sampling::addressing) == sampling::clamp_to_edge)
      return colour;
    Value *inside = builder.getTrue();
    for (unsigned dimension = 0; dimension < dimensions_of(type); ++dimension)
      if (!is_layer(type, dimension)) {
        Value *size = emit_extent(builder, image_, dimension);
        inside = builder.CreateAnd(
            builder.CreateICmpULT(lane_of(builder, read.place, dimension), size), inside);
      }
    return builder.CreateSelect(inside, colour, format_.border(builder.getContext()));
  }

  Value *call_function(IRBuilderBase &builder, const ImageCall &access, const CallInst &call) {
    const bool writes = access.kind == Kind::write;
    const auto qualifier = static_cast<unsigned>(access.image.access);
    const std::string type =
        ("ocl_" + name_of(image_.format.type) + std::array{"_ro", "_wo", "_rw"}[qualifier]).str();
    std::string parameters = std::to_string(type.size()) + type;
    SmallVector<Value *, 3> arguments{call_with_own_types(
        builder, (image_prefix + type).str(), image_type(qualifier),
        {builder.getInt32(image_.memory), builder.getInt32(qualifier)}, MemoryEffects::none())};
    if (access.sampler != no_sampler) {
      parameters += "11ocl_sampler";
      arguments.push_back(
          call_with_own_types(builder, sampler_initializer.str(),
                              TargetExtType::get(call.getContext(), "spirv.Sampler"),
                              builder.getInt32(access.sampler), MemoryEffects::none()));
    }
    parameters += mangled(access.place->getType());
    arguments.push_back(access.place);

    Type *colour = writes ? access.data->getType() : call.getType();
    const bool is_unsigned = colour->isIntOrIntVectorTy() && format_.is_unsigned();
    if (writes) {
      parameters += mangled(colour, is_unsigned);
      arguments.push_back(access.data);
    }
    const char *suffix = colour->isIntOrIntVectorTy()          ? is_unsigned ? "ui" : "i"
                         : colour->getScalarType()->isHalfTy() ? "h"
                                                               : "f";
    return call_with_own_types(
        builder,
        mangle_builtin(std::string(writes ? "write_image" : "read_image") + suffix, parameters),
        call.getType(), arguments, writes ? MemoryEffects::unknown() : MemoryEffects::readOnly());
  }

  /// SPIR-V's fields are: dimensions less one, depth, arrayed, samples, sampled, format, access.
  [[nodiscard]] Type *image_type(unsigned qualifier) const {
    const unsigned last = dimensions_of(image_.format.type) - 1;
    const unsigned arrayed = is_layer(image_.format.type, last) ? 1 : 0;
    return TargetExtType::get(stage_.getContext(), "spirv.Image",
                              Type::getVoidTy(stage_.getContext()),
                              {last - arrayed, 0, arrayed, 0, 0, 0, qualifier});
  }

  Function &stage_;
  const ImageShape &image_;
  TexelFormat format_;
  Type *colour_;
  Type *texel_;
  SmallPtrSet<const Value *, 4> visiting_;
};

} // namespace

std::optional<std::uint32_t> restore_images(Function &stage, const Request &request,
                                            const ImageRules &rules) {
  for (const ImageShape &image : request.images)
    if (!ImageRestorer(stage, image, rules).restore())
      return image.memory;
  return std::nullopt;
}

std::optional<ImageUse> image_use_of(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  if (!call || !builtin_name(*call).starts_with(image_prefix))
    return std::nullopt;
  const auto operand = [&](unsigned index) {
    return static_cast<std::uint32_t>(cast<ConstantInt>(call->getOperand(index))->getZExtValue());
  };
  return ImageUse{operand(0), static_cast<ImageAccess>(operand(1))};
}

} // namespace kweld::passes
