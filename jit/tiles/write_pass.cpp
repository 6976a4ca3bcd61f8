#include "jit/tiles/pass.h"

#include "jit/cost/estimate.h"
#include "jit/resident/assemble.h"
#include "passes/builtins.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kweld::jit {

using namespace llvm;
using passes::Symbol;

namespace {

using Indices = std::array<Value *, 3>;

/// Each step has a plain form for a tile that lies wholly inside, and one that tests each cell.
class PassWriter {
public:
  PassWriter(const Cells &cells, const Pass &pass, const TileShape &shape,
             const std::map<std::uint32_t, Uniform> &places, InteriorFinder &interiors,
             Context &context)
      : cells_(cells), pass_(pass), shape_(shape), places_(places), interiors_(interiors),
        context_(context), module_(*cells.sweeps[0].sweep->stage.function->getParent()),
        stage_(*passes::create_stage(module_)), b_(stage_.getEntryBlock().getTerminator()),
        tiles_(make_tiles(cells, shape)) {}

  Function *write() {
    find_own_cells();
    for (const auto &[memory, field] : cells_.fields)
      either(lies_in(memory, field), [&](bool is_inside) { load(memory, field, is_inside); });
    for (const auto &[place, run] : enumerate(pass_.runs)) {
      if (!run)
        continue;
      passes::emit_barrier(b_);
      run_sweep(cells_.sweeps[pass_.first + place], *run);
    }
    // No barrier is needed: only a cell's own work-item writes it.
    for (const unsigned memory : pass_.stores.set_bits()) {
      const Field &field = cells_.fields.at(memory);
      either(lies_in(memory, field), [&](bool is_inside) { store(memory, field, is_inside); });
    }
    return &stage_;
  }

private:
  struct Cell {
    Value *number;
    Indices in_tile;
    Indices unwrapped;
    Indices position;
  };

  Value *wide(const Uniform &value) { return passes::emit_uniform(b_, value, context_.table); }
  Value *narrow(const Uniform &value) { return b_.CreateTrunc(wide(value), b_.getInt32Ty()); }
  Value *id(Symbol symbol, unsigned dimension) {
    return b_.CreateTrunc(passes::emit(b_, symbol, dimension), b_.getInt32Ty());
  }

  void either(Value *condition, function_ref<void(bool)> write) {
    Instruction *after = &*b_.GetInsertPoint();
    std::array<Instruction *, 2> ends{};
    SplitBlockAndInsertIfThenElse(condition, after, &ends[1], ends.data());
    for (const bool outcome : {true, false}) {
      b_.SetInsertPoint(ends[outcome ? 1 : 0]);
      write(outcome);
    }
    b_.SetInsertPoint(after);
  }

  /// Neighbouring work-items have neighbouring cells, and each has a column, whose cells share
  /// loads.
  void find_own_cells() {
    for (unsigned dimension = 0; dimension < cells_.dimensions; ++dimension)
      corner_[dimension] = b_.CreateAdd(
          b_.CreateMul(id(Symbol::group_id, dimension),
                       b_.getInt32(shape_.cells[dimension] - pass_.halo.width(dimension))),
          narrow(cells_.space[dimension].low - pass_.halo.below[dimension]));
    const std::int64_t count = shape_.volume() / shape_.threads;
    const std::int64_t row = std::min(shape_.cells[0], shape_.threads);
    Value *thread = b_.CreateAnd(id(Symbol::local_id, 0), shape_.threads - 1);
    Value *first = b_.CreateNUWAdd(
        b_.CreateURem(thread, b_.getInt32(row)),
        b_.CreateNUWMul(b_.CreateUDiv(thread, b_.getInt32(row)), b_.getInt32(row * count)));
    Value *first_number = b_.CreateZExt(first, b_.getInt64Ty());
    for (std::int64_t next = 0; next < count; ++next) {
      Cell &cell = own_.emplace_back(Cell{b_.CreateNUWAdd(first_number, b_.getInt64(next * row))});
      Value *rest = row == shape_.cells[0]
                        ? b_.CreateNUWAdd(b_.CreateNUWMul(b_.CreateUDiv(thread, b_.getInt32(row)),
                                                          b_.getInt32(count)),
                                          b_.getInt32(next))
                        : b_.CreateNUWAdd(first, b_.getInt32(next * row));
      for (unsigned dimension = 0; dimension < cells_.dimensions; ++dimension) {
        Value *size = b_.getInt32(shape_.cells[dimension]);
        if (dimension == 0 && row == shape_.cells[0]) {
          cell.in_tile[0] = b_.CreateURem(thread, size);
        } else {
          cell.in_tile[dimension] =
              dimension + 1 == cells_.dimensions ? rest : b_.CreateURem(rest, size);
          rest = b_.CreateUDiv(rest, size);
        }
        cell.unwrapped[dimension] = b_.CreateNSWAdd(corner_[dimension], cell.in_tile[dimension]);
        cell.position[dimension] = wrapped(cell.unwrapped[dimension], dimension);
      }
    }
  }

  Value *wrapped(Value *position, unsigned dimension) {
    if (!cells_.wraps[dimension])
      return position;
    Value *period = narrow(cells_.space[dimension].high + 1);
    return b_.CreateSelect(b_.CreateIsNeg(position), b_.CreateAdd(position, period),
                           b_.CreateSelect(b_.CreateICmpSLT(position, period), position,
                                           b_.CreateSub(position, period)));
  }

  Value *is_in(const Indices &indices, const Ranges &box) {
    Value *inside = b_.getTrue();
    for (unsigned dimension = 0; dimension < cells_.dimensions; ++dimension) {
      const auto &[low, high] = box[dimension];
      inside = b_.CreateAnd(b_.CreateICmpULT(b_.CreateSub(indices[dimension], narrow(low)),
                                             narrow(greatest(high - low + 1, 0))),
                            inside);
    }
    return inside;
  }

  Value *tile_is_in(Ranges box) {
    for (const auto &[range, size] : zip(box, shape_.cells))
      range.high = range.high - (size - 1);
    return is_in(corner_, box);
  }

  Value *is_within(const Cell &cell, const Halo &halo) {
    Ranges box;
    for (unsigned dimension = 0; dimension < cells_.dimensions; ++dimension)
      box[dimension] = {pass_.halo.below[dimension] - halo.below[dimension],
                        shape_.cells[dimension] - 1 - pass_.halo.above[dimension] +
                            halo.above[dimension]};
    return is_in(cell.in_tile, box);
  }

  Value *offset_of(const Indices &position, const Field &field) {
    Value *offset = wide(field.base);
    for (unsigned dimension = cells_.dimensions; dimension-- > 0;)
      offset =
          b_.CreateAdd(offset, b_.CreateMul(b_.CreateSExt(position[dimension], b_.getInt64Ty()),
                                            wide(field.strides[dimension])));
    return offset;
  }

  /// The corner of a box may lie outside the memory.
  Value *exists(Value *offset, std::uint32_t memory, const Uniform &beyond = 0) {
    return b_.CreateICmpULT(offset, wide(greatest(context_.memory_size(memory) - beyond, 0)));
  }

  /// Whether all the tile's cells are among the written ones.
  Value *lies_in(std::uint32_t memory, const Field &field) {
    Uniform diagonal = 0;
    for (unsigned dimension = 0; dimension < cells_.dimensions; ++dimension)
      diagonal = diagonal + field.strides[dimension] * (shape_.cells[dimension] - 1);
    return b_.CreateAnd(tile_is_in(*field.written),
                        exists(offset_of(corner_, field), memory, diagonal));
  }

  Value *start_of(std::uint32_t memory, bool is_away) {
    if (!is_away)
      return passes::memory_variable(module_, memory);
    return b_.CreatePtrAdd(passes::memory_variable(module_, workspace_memory(context_.request)),
                           wide(places_.at(memory)));
  }

  Value *word_in_tile(const Cell &cell, std::uint32_t memory, std::int64_t byte) {
    Value *offset = b_.CreateMul(cell.number, b_.getInt64(cells_.fields.at(memory).cell_bytes));
    return b_.CreatePtrAdd(b_.CreatePtrAdd(tiles_.at(memory), offset), b_.getInt64(byte));
  }

  Type *word_of(const Field &field) {
    if (field.word_bytes <= 4)
      return b_.getIntNTy(8 * field.word_bytes);
    return FixedVectorType::get(b_.getInt32Ty(), field.word_bytes / 4);
  }

  /// Cells that no sweep writes always come from the program's own memory. All loads are on their
  /// way before the first is stored.
  void load(std::uint32_t memory, const Field &field, bool is_inside) {
    const auto needed = pass_.loads.find(memory);
    if (is_inside && needed == pass_.loads.end())
      return;
    Type *word = word_of(field);
    std::vector<std::pair<Value *, Value *>> words;
    for (const Cell &cell : own_) {
      Value *offset = offset_of(is_inside ? cell.unwrapped : cell.position, field);
      Value *wanted = needed == pass_.loads.end() ? b_.getFalse() : is_within(cell, needed->second);
      Value *start = start_of(memory, pass_.away_before[memory]);
      if (!is_inside) {
        Value *is_written = is_in(cell.position, *field.written);
        wanted =
            b_.CreateAnd(b_.CreateSelect(is_written, wanted, is_in(cell.position, *field.touched)),
                         exists(offset, memory));
        start = b_.CreateSelect(is_written, start, start_of(memory, false));
      }
      for (std::int64_t byte = 0; byte < field.cell_bytes; byte += field.word_bytes) {
        BasicBlock *skipping = b_.GetInsertBlock();
        Instruction *after = passes::enter_if(b_, wanted);
        LoadInst *loaded = b_.CreateAlignedLoad(
            word, b_.CreatePtrAdd(start, b_.CreateAdd(offset, b_.getInt64(byte))),
            Align(field.word_bytes));
        b_.SetInsertPoint(after);
        PHINode *value = b_.CreatePHI(word, 2);
        value->addIncoming(loaded, loaded->getParent());
        value->addIncoming(Constant::getNullValue(word), skipping);
        words.emplace_back(value, word_in_tile(cell, memory, byte));
      }
    }
    for (const auto &[value, place] : words)
      b_.CreateAlignedStore(value, place, Align(field.word_bytes));
  }

  void store(std::uint32_t memory, const Field &field, bool is_inside) {
    for (const Cell &cell : own_) {
      Value *offset = offset_of(cell.unwrapped, field);
      Value *owned = is_within(cell, Halo());
      Instruction *after =
          passes::enter_if(b_, is_inside ? owned
                                         : b_.CreateAnd({owned, exists(offset, memory),
                                                         is_in(cell.unwrapped, *field.written)}));
      Value *start = b_.CreatePtrAdd(start_of(memory, pass_.away_after[memory]), offset);
      const Align alignment(field.word_bytes);
      for (std::int64_t byte = 0; byte < field.cell_bytes; byte += field.word_bytes)
        b_.CreateAlignedStore(
            b_.CreateAlignedLoad(word_of(field), word_in_tile(cell, memory, byte), alignment),
            b_.CreatePtrAdd(start, b_.getInt64(byte)), alignment);
      b_.SetInsertPoint(after);
    }
  }

  void run_at(const Cell &cell, const Indices &position, const Stage &body, const Ranges &items) {
    std::vector<Value *> item(3, b_.getInt64(0));
    for (unsigned dimension = 0; dimension < cells_.dimensions; ++dimension)
      item[dimension] = b_.CreateZExt(
          b_.CreateSub(position[dimension], narrow(items[dimension].low)), b_.getInt64Ty());
    passes::inline_stage(b_, *body.function, [&](passes::SymbolUse use) -> Value * {
      return use.symbol == Symbol::item       ? item[use.index]
             : use.symbol == Symbol::local_id ? cell.number
                                              : nullptr;
    });
  }

  void run_sweep(const PlacedSweep &placed, const Halo &halo) {
    const Stage body = body_on_tiles(placed, cells_, shape_, tiles_, context_);
    const auto items_of = [&](const Stage &stage, std::int64_t edge) {
      Ranges items;
      for (const auto &[range, origin, extent] : zip(items, placed.origin, stage.geometry.extent))
        range = {origin + edge, origin + edge + extent - 1};
      return items;
    };
    const auto test_each_cell = [&] {
      const Ranges items = items_of(body, 0);
      for (const Cell &cell : own_) {
        Instruction *after =
            passes::enter_if(b_, b_.CreateAnd(is_within(cell, halo), is_in(cell.position, items)));
        run_at(cell, cell.position, body, items);
        b_.SetInsertPoint(after);
      }
    };
    const bool holds_tiles = all_of(seq(cells_.dimensions), [&](unsigned dimension) {
      return Sample::likely(2 * shape_.cells[dimension] <= body.geometry.extent[dimension]);
    });
    const auto interior =
        holds_tiles ? std::optional(interiors_.of(body, placed.sweep->launches)) : std::nullopt;
    if (!interior || !takes_any_values(interior->stage))
      return test_each_cell();
    const Ranges inner = items_of(interior->stage, interior->edge);
    either(tile_is_in(inner), [&](bool is_inside) {
      if (!is_inside)
        return test_each_cell();
      for (const Cell &cell : own_)
        run_at(cell, cell.unwrapped, interior->stage, inner);
    });
  }

  const Cells &cells_;
  const Pass &pass_;
  const TileShape &shape_;
  const std::map<std::uint32_t, Uniform> &places_;
  InteriorFinder &interiors_;
  Context &context_;
  Module &module_;
  Function &stage_;
  IRBuilder<> b_;
  Tiles tiles_;
  Indices corner_{};
  std::vector<Cell> own_;
};

} // namespace

bool takes_any_values(const Stage &body) {
  const auto is_local = [](const passes::Touch &touch) {
    return !touch.reaches_other || touch.reaches_local;
  };
  return body.function->size() == 1 &&
         all_of(body.accesses,
                [](const passes::Access &access) { return access.offset.only_items(); }) &&
         all_of(instructions(*body.function),
                [&](Instruction &each) { return all_of(passes::touches_of(each), is_local); });
}

Function *write_pass(const Cells &cells, const Pass &pass, const TileShape &shape,
                     const std::map<std::uint32_t, Uniform> &places, InteriorFinder &interiors,
                     Context &context) {
  return PassWriter(cells, pass, shape, places, interiors, context).write();
}

} // namespace kweld::jit
