#include "jit/analyse/launch.h"

#include "jit/cost/estimate.h"
#include "passes/vocabulary.h"

namespace kweld::jit {

using namespace llvm;

namespace {

constexpr std::int64_t default_element_bytes = 4;
constexpr std::int64_t max_element_bytes = 128;

/// The bytes for each work-item in the nearest kernel that shares a memory with the transfer.
std::int64_t neighbours_element_bytes(std::uint32_t launch, const Graph &graph) {
  const auto &arguments = graph.request.launches[launch].arguments;
  const std::size_t count = graph.request.launches.size();
  for (std::size_t distance = 1; distance < count; ++distance)
    for (const std::size_t other : {launch + distance, launch - distance}) {
      if (other >= count || graph.request.launches[other].operation != Operation::kernel ||
          !graph.launches[other].node)
        continue;
      for (const passes::Access &access :
           Sample::likely(*graph.launches[other].node).stage.accesses) {
        const passes::Term *item = access.offset.find(passes::item_atom(0));
        const auto shares = [&](const ArgumentShape &each) { return reaches(each, access.memory); };
        if (item && Sample::likely(1 <= item->scale && item->scale <= max_element_bytes) &&
            any_of(arguments, shares))
          return static_cast<std::int64_t>(Sample::estimate(item->scale));
      }
    }
  return default_element_bytes;
}

/// Emits the pieces of one work-item's element.
class TransferBuilder {
public:
  TransferBuilder(const LaunchShape &shape, Function &function, std::int64_t element,
                  std::int64_t piece)
      : shape_(shape), builder_(function.getEntryBlock().getTerminator()), element_(element),
        piece_(piece) {}

  void emit() {
    for (std::int64_t at = 0; at < element_; at += piece_)
      builder_.CreateAlignedStore(shape_.operation == Operation::fill ? pattern(at) : load(at),
                                  address(shape_.arguments[0].pointer, at), Align(piece_));
  }

private:
  Value *load(std::int64_t at) {
    return builder_.CreateAlignedLoad(builder_.getIntNTy(8 * piece_),
                                      address(shape_.arguments[1].pointer, at), Align(piece_));
  }

  Value *pattern(std::int64_t at) {
    const ByteRange &bytes = shape_.arguments[1].value;
    if (bytes.size >= piece_)
      return passes::emit_value(builder_, bytes.position + at % bytes.size, piece_);
    Value *once = passes::emit_value(builder_, bytes.position, bytes.size);
    const APInt ones = APInt::getSplat(8 * piece_, APInt(8 * bytes.size, 1));
    return builder_.CreateMul(builder_.CreateZExt(once, builder_.getIntNTy(8 * piece_)),
                              builder_.getInt(ones));
  }

  Value *address(const PointerShape &pointer, std::int64_t at) {
    Value *offset = builder_.CreateMul(passes::emit(builder_, passes::Symbol::item, 0),
                                       builder_.getInt64(element_));
    if (pointer.offset_at)
      offset = builder_.CreateAdd(offset, passes::emit_value(builder_, *pointer.offset_at, 8));
    Module &module = *builder_.GetInsertBlock()->getModule();
    return builder_.CreatePtrAdd(passes::memory_variable(module, pointer.memory),
                                 builder_.CreateAdd(offset, builder_.getInt64(at)));
  }

  const LaunchShape &shape_;
  IRBuilder<> builder_;
  std::int64_t element_;
  std::int64_t piece_;
};

bool is_well_formed(const LaunchShape &shape) {
  if (shape.arguments.size() != 2 || shape.arguments[0].kind != ArgumentKind::pointer)
    return false;
  const ArgumentShape &source = shape.arguments[1];
  if (shape.operation == Operation::copy)
    return source.kind == ArgumentKind::pointer;
  return source.kind == ArgumentKind::value && isPowerOf2_32(source.value.size) &&
         source.value.size <= max_element_bytes;
}

} // namespace

std::optional<Stage> transfer_stage(std::uint32_t launch, const Graph &graph, Context &context,
                                    Proof &proof) {
  const LaunchShape &shape = context.request.launches[launch];
  if (!is_well_formed(shape))
    return std::nullopt;
  const std::int64_t unit = shape.operation == Operation::fill ? shape.arguments[1].value.size : 1;
  const Uniform bytes = context.table.load(shape.global_at, 8) * unit;

  Stage stage;
  std::int64_t element = neighbours_element_bytes(launch, graph);
  if (element % unit != 0 || !proof.assume(bytes % element == 0))
    element = unit;
  std::int64_t piece = std::min<std::int64_t>(element & -element, default_element_bytes);
  for (const ArgumentShape &argument : shape.arguments)
    if (const auto &at = argument.pointer.offset_at;
        at && !proof.assume(context.table.load(*at, 8) % piece == 0))
      piece = 1;

  stage.function = passes::create_stage(*graph.module);
  stage.geometry.extent[0] = bytes / element;
  TransferBuilder(shape, *stage.function, element, piece).emit();
  return stage;
}

} // namespace kweld::jit
