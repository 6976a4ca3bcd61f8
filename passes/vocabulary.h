#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// A *stage* is one launch as a function. Until the kernel is finished it has no parameters in
/// use: it names memories by global variables, and everything else by calls to `kweld.*`.
namespace kweld::passes {

inline constexpr unsigned private_space = 0;
inline constexpr unsigned global_space = 1;
inline constexpr unsigned constant_space = 2;
inline constexpr unsigned local_space = 3;
inline constexpr unsigned generic_space = 4;

enum class Symbol : std::uint8_t {
  value,   ///< The integer at a position of the request's values.
  formula, ///< A formula that the host evaluates.
  scratch, ///< Local memory, as large as a formula says. A tag tells equal sizes apart.
  item,    ///< The work-item's index in a dimension, without the global offset.
  local_id,
  group_id,
  element, ///< Where a map that runs inside another stage has the element that they share.
};

struct SymbolUse {
  Symbol symbol;
  std::uint32_t index;
};

llvm::CallInst *emit(llvm::IRBuilderBase &builder, Symbol symbol, std::uint32_t index);
/// The work-item's index in each of the three dimensions.
std::vector<llvm::Value *> emit_item(llvm::IRBuilderBase &builder);
llvm::CallInst *emit_value(llvm::IRBuilderBase &builder, std::uint32_t position, unsigned bytes);
llvm::CallInst *emit_scratch(llvm::IRBuilderBase &builder, std::uint32_t size, std::uint32_t tag);
llvm::CallInst *emit_element(llvm::IRBuilderBase &builder, unsigned space);
std::optional<SymbolUse> symbol_of(const llvm::Value *value);
std::vector<llvm::CallInst *> uses_of(llvm::Function &function, Symbol symbol);

llvm::GlobalVariable *memory_variable(llvm::Module &module, std::uint32_t memory);
std::optional<std::uint32_t> memory_of(const llvm::Value *value);
/// How far `pointer` is from the start of `memory`.
llvm::Value *emit_offset(llvm::IRBuilderBase &builder, llvm::Value *pointer, std::uint32_t memory);

/// One instruction to a pass, held in a function's metadata as `!{!"name", i64 1, i64 2}`.
struct Directive {
  std::string name;
  std::vector<std::int64_t> numbers;
};

/// Stands in a directive for a number that is absent.
inline constexpr std::int64_t absent = -1;

void attach(llvm::Function &function, llvm::StringRef kind, llvm::ArrayRef<Directive> directives);
/// Reads the directives and removes them.
std::vector<Directive> take(llvm::Function &function, llvm::StringRef kind);

/// A function that returns at once, for a pass to fill.
llvm::Function *create_stage(llvm::Module &module);
/// Directives name a stage by its number.
std::int64_t stage_number(const llvm::Function &stage);
llvm::Function *stage_numbered(llvm::Module &module, std::int64_t number);
llvm::Function *clone_stage(llvm::Function &stage);

/// Copies `stage` to the builder's position, and leaves the builder after it. `substitute` may
/// give a value for each symbol in the copy.
void inline_stage(llvm::IRBuilderBase &builder, llvm::Function &stage,
                  llvm::function_ref<llvm::Value *(SymbolUse)> substitute);

/// The same, where the stage's work-item is `item`.
void inline_stage_at(llvm::IRBuilderBase &builder, llvm::Function &stage,
                     llvm::ArrayRef<llvm::Value *> item, llvm::Value *element = nullptr);

/// The three indices of item number `linear` in a box whose first two extents are given.
std::vector<llvm::Value *> split_index(llvm::IRBuilderBase &builder, llvm::Value *linear,
                                       llvm::Value *width, llvm::Value *height);

/// Whether each index is below its formula. An absent formula sets no bound.
llvm::Value *emit_inside(llvm::IRBuilderBase &builder, llvm::ArrayRef<llvm::Value *> item,
                         llvm::ArrayRef<std::int64_t> extents);

/// Moves the builder into a new block that runs if `condition` holds. Returns what follows it.
llvm::Instruction *enter_if(llvm::IRBuilderBase &builder, llvm::Value *condition);

struct CountedLoop {
  llvm::Value *counter;
  llvm::Instruction *after;
};

/// Moves the builder into a loop from `first` to below `end`, which are signed. `step` defaults
/// to 1.
CountedLoop enter_loop(llvm::IRBuilderBase &builder, llvm::Value *first, llvm::Value *end,
                       llvm::Value *step = nullptr);

/// Points a load or a store at new private memory, and returns that.
llvm::Value *redirect_to_private_copy(llvm::Instruction &access);

void replace_and_erase(llvm::Instruction *instruction, llvm::Value *replacement);

} // namespace kweld::passes
