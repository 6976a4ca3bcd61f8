#include "jit/tiles/pass.h"

#include <llvm/Transforms/Utils/Cloning.h>

namespace kweld::jit {

using namespace llvm;

namespace {

std::int64_t distance_of(const CellPiece &piece, const Field &field, const TileShape &shape) {
  const auto &[x, y, z] = piece.steps;
  return (x + shape.cells[0] * (y + shape.cells[1] * z)) * field.cell_bytes + piece.byte;
}

/// From the item's own cell to the one that it reaches.
Value *emit_distance(IRBuilderBase &builder, ArrayRef<CellPiece> pieces, const Field &field,
                     unsigned dimensions, const TileShape &shape, Context &context) {
  const std::int64_t usual = distance_of(pieces[0], field, shape);
  Value *distance = builder.getInt64(usual);
  for (const CellPiece &piece : pieces) {
    const std::int64_t own = distance_of(piece, field, shape);
    if (own == usual)
      continue;
    Value *applies = builder.getTrue();
    const auto narrow = [&](Value *value) {
      return builder.CreateTrunc(value, builder.getInt32Ty());
    };
    const auto bound = [&](const Uniform &value) {
      return narrow(passes::emit_uniform(builder, value, context.table));
    };
    for (const auto &[item, range] :
         zip(passes::emit_item(builder), ArrayRef(piece.items).take_front(dimensions)))
      applies =
          builder.CreateAnd({builder.CreateICmpSGE(narrow(item), bound(range.low)),
                             builder.CreateICmpSLE(narrow(item), bound(range.high)), applies});
    distance = builder.CreateSelect(applies, builder.getInt64(own), distance);
  }
  return distance;
}

} // namespace

Tiles make_tiles(const Cells &cells, const TileShape &shape) {
  Module &module = *cells.sweeps[0].sweep->stage.function->getParent();
  IRBuilder<> builder(module.getContext());
  Tiles tiles;
  for (const auto &[memory, field] : cells.fields) {
    const std::int64_t margin = alignTo(margin_of(cells, shape) * field.cell_bytes, 16);
    Type *type =
        ArrayType::get(builder.getInt8Ty(), shape.volume() * field.cell_bytes + 2 * margin);
    auto *tile =
        new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                           "tile", nullptr, GlobalValue::NotThreadLocal, passes::local_space);
    tile->setAlignment(Align(16));
    tiles[memory] = builder.CreatePtrAdd(tile, builder.getInt64(margin));
  }
  return tiles;
}

std::int64_t margin_of(const Cells &cells, const TileShape &shape) {
  std::int64_t margin = 0;
  for (const PlacedSweep &placed : cells.sweeps)
    for (const CellAccess &access : placed.accesses)
      margin = std::max(margin, std::abs(distance_of({.steps = access.pieces[0].steps},
                                                     {.cell_bytes = 1}, shape)));
  return margin;
}

Stage body_on_tiles(const PlacedSweep &placed, const Cells &cells, const TileShape &shape,
                    const Tiles &tiles, Context &context) {
  ValueToValueMapTy copies;
  Function *copy = CloneFunction(placed.sweep->stage.function, copies);
  for (const auto &[access, pieces] : placed.accesses) {
    auto *instruction = cast<Instruction>(copies[&access->touch.instruction()]);
    const Field &field = cells.fields.at(access->memory);
    IRBuilder<> builder(instruction);
    Value *own = builder.CreateMul(passes::emit(builder, passes::Symbol::local_id, 0),
                                   builder.getInt64(field.cell_bytes));
    instruction->setOperand(
        access->touch.pointer->getOperandNo(),
        builder.CreatePtrAdd(
            builder.CreatePtrAdd(tiles.at(access->memory), own),
            emit_distance(builder, pieces, field, cells.dimensions, shape, context)));
    const Align known = std::min(getLoadStoreAlignment(instruction), Align(field.word_bytes));
    if (auto *store = dyn_cast<StoreInst>(instruction))
      store->setAlignment(known);
    else
      cast<LoadInst>(instruction)->setAlignment(known);
  }
  context.runner.run(pipeline::tidy, *copy);
  return {copy, placed.sweep->stage.geometry};
}

} // namespace kweld::jit
