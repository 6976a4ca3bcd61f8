#include "passes/builtins.h"
#include "passes/images/calls.h"
#include "passes/scalarize_indices.h"
#include "passes/vocabulary.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace kweld::passes {

using namespace llvm;

namespace {

/// The texel that a floating-point coordinate names, if it is an integer or that and a half.
Value *whole_coordinate(IRBuilderBase &builder, Value *coordinate) {
  using namespace PatternMatch;
  Value *number = nullptr;
  if (match(coordinate, m_c_FAdd(m_Value(number), m_SpecificFP(0.5))))
    coordinate = number;
  if (const auto *constant = dyn_cast<ConstantFP>(coordinate);
      constant && (constant->isZero() || constant->isExactlyValue(0.5)))
    return builder.getInt32(0);
  if (match(coordinate, m_SIToFP(m_Value(number))) && number->getType()->isIntegerTy(32))
    return number;
  if (!match(coordinate, m_UIToFP(m_Value(number))) || number->getType()->getIntegerBitWidth() < 32)
    return nullptr;
  // So far out, every coordinate gives the same.
  Value *far = ConstantInt::get(number->getType(), 1 << 30);
  return builder.CreateTrunc(builder.CreateBinaryIntrinsic(Intrinsic::umin, number, far),
                             builder.getInt32Ty());
}

Value *place_by_lanes(IRBuilderBase &builder, Value *place, ImageType type, std::uint32_t sampler) {
  SmallVector<Value *, 3> coordinates;
  for (unsigned dimension = 0; dimension < dimensions_of(type); ++dimension) {
    Value *coordinate = scalar_lane(builder, place, dimension);
    if (!coordinate->getType()->isIntegerTy())
      coordinate = picks_texels(sampler) && !is_layer(type, dimension)
                       ? whole_coordinate(builder, coordinate)
                       : nullptr;
    if (!coordinate)
      return place;
    coordinates.push_back(coordinate);
  }
  return pack_lanes(builder, coordinates);
}

/// Null unless the function asks for a size or a format.
Value *answer_query(IRBuilderBase &builder, const CallInst &call, const ImageShape &image) {
  StringRef asked = builtin_name(call);
  const ImageType type = image.format.type;
  if (!asked.consume_front("get_image_"))
    return nullptr;
  if (asked == "channel_order")
    return builder.getInt32(static_cast<int>(image.format.order));
  if (asked == "channel_data_type")
    return builder.getInt32(static_cast<int>(image.format.channel));
  SmallVector<Value *, 3> sizes;
  for (unsigned dimension = 0; dimension < dimensions_of(type); ++dimension) {
    Value *size = emit_extent(builder, image, dimension);
    const bool is_array_size = is_layer(type, dimension);
    if (asked == (is_array_size ? "array_size" : std::array{"width", "height", "depth"}[dimension]))
      return builder.CreateZExt(size, call.getType());
    if (!is_array_size)
      sizes.push_back(size);
  }
  return asked == "dim" ? pack_lanes(builder, sizes) : nullptr;
}

/// Absent if the function is for another type of image.
std::optional<ImageAccess> access_in(const CallInst &call, ImageType type) {
  StringRef parameters = builtin_of(call).parameters.drop_while(isDigit);
  if (builtin_kind(call) == BuiltinKind::unmodelled && parameters.consume_front("ocl_") &&
      parameters.consume_front(name_of(type)))
    for (const auto &[access, suffix] : enumerate(std::array{"_ro", "_wo", "_rw"}))
      if (parameters.starts_with(suffix))
        return static_cast<ImageAccess>(access);
  return std::nullopt;
}

class ImageBinder {
public:
  ImageBinder(const LaunchShape &launch, FormulaTable &table) : launch_(launch), table_(table) {}

  /// Null if the call is none that kweld knows.
  Value *replacement_for(CallInst &call, const ImageShape &image) {
    IRBuilder<> builder(&call);
    const ImageType type = image.format.type;
    const auto access = access_in(call, type);
    const StringRef name = builtin_name(call);
    if (!access || name.starts_with("get_"))
      return access ? answer_query(builder, call, image) : nullptr;

    // Those with more operands are for mipmaps.
    const bool writes = name.starts_with("write_");
    const auto sampler = writes || call.arg_size() == 2 ? no_sampler : state_of(call.getOperand(1));
    if (call.arg_size() > 3 || !sampler)
      return nullptr;
    Value *place = call.getArgOperand(writes ? 1 : call.arg_size() - 1);
    return ImageCall{writes ? ImageCall::Kind::write : ImageCall::Kind::read,
                     {image.memory, *access},
                     *sampler,
                     place_by_lanes(builder, place, type, *sampler),
                     writes ? call.getArgOperand(2) : nullptr}
        .emit(builder, call.getType());
  }

private:
  std::optional<std::uint32_t> state_of(const Value *sampler) {
    std::optional<std::uint32_t> state;
    if (const auto *parameter = dyn_cast<llvm::Argument>(sampler)) {
      if (const ArgumentShape &given = launch_.arguments[parameter->getArgNo()];
          given.kind == ArgumentKind::sampler)
        state = table_.load(given.value.position, 4).as_constant();
    } else if (makes_sampler(*sampler)) {
      if (const auto *literal = dyn_cast<ConstantInt>(cast<CallInst>(sampler)->getArgOperand(0)))
        state = literal->getZExtValue();
    }
    return state == no_sampler ? std::nullopt : state;
  }

  const LaunchShape &launch_;
  FormulaTable &table_;
};

/// A test of a coordinate then speaks of the same scalar as the access does.
void split_integer_lanes(Function &kernel) {
  for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
    const auto *lane = isa<ExtractElementInst>(instruction)
                           ? dyn_cast<ConstantInt>(instruction.getOperand(1))
                           : nullptr;
    if (!lane || !instruction.getType()->isIntegerTy(32) ||
        lane->uge(lanes_of(instruction.getOperand(0)->getType())))
      continue;
    IRBuilder<> builder(&instruction);
    replace_and_erase(&instruction,
                      scalar_lane(builder, instruction.getOperand(0), lane->getZExtValue()));
  }
}

} // namespace

const llvm::Argument *bind_images(Function &kernel, const LaunchShape &launch,
                                  const Request &request, FormulaTable &table) {
  ImageBinder binder(launch, table);
  SmallVector<const llvm::Argument *> bound;
  for (const auto &[parameter, given] : zip(kernel.args(), launch.arguments)) {
    const ImageShape *image =
        given.kind == ArgumentKind::pointer ? request.image(given.pointer.memory) : nullptr;
    if (image || given.kind == ArgumentKind::sampler)
      bound.push_back(&parameter);
    for (Use &use : make_early_inc_range(parameter.uses()))
      if (auto *call = dyn_cast<CallInst>(use.getUser()); image && call && use.getOperandNo() == 0)
        if (Value *replacement = binder.replacement_for(*call, *image))
          replace_and_erase(call, replacement);
  }
  if (bound.empty())
    return nullptr;
  split_integer_lanes(kernel);
  for (Instruction &instruction : make_early_inc_range(instructions(kernel)))
    if (makes_sampler(instruction) && instruction.use_empty())
      instruction.eraseFromParent();
  const auto *left = find_if(bound, [](const llvm::Argument *each) { return !each->use_empty(); });
  return left == bound.end() ? nullptr : *left;
}

} // namespace kweld::passes
