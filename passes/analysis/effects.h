#pragma once

#include "runtime/model/refusal.h"

#include <llvm/ADT/SmallVector.h>

#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Instruction;
class Use;
class Value;
} // namespace llvm

namespace kweld::passes {

/// One pointer operand through which an instruction touches memory.
struct Touch {
  llvm::Use *pointer = nullptr;
  bool reads = false;
  bool writes = false;
  /// Also of a volatile access to a memory: others may meet it there, so it stays as it is.
  bool atomic = false;
  /// The number of bytes, as a constant or as the value that holds it; null when unknown.
  llvm::Value *size = nullptr;
  /// The request's memories that it may reach.
  llvm::SmallVector<std::uint32_t, 1> memories;
  bool reaches_local = false;
  /// It may reach private, local or constant data.
  bool reaches_other = false;
  bool untraceable = false;

  [[nodiscard]] llvm::Instruction &instruction() const;
  /// Whether it is an ordinary load, store or block operation on exactly one memory.
  [[nodiscard]] bool is_plain() const;
};

llvm::SmallVector<Touch, 2> touches_of(llvm::Instruction &instruction);
std::vector<Touch> touches_of(llvm::Function &function, std::uint32_t memory);

/// Whether the instruction does anything that outlasts its work-item.
bool has_outside_effect(llvm::Instruction &instruction);

/// Something that keeps a stage from being fused at all.
struct Obstacle {
  Reason reason;
  std::string location;
  std::string detail;
};

/// The first one, unless there is an unresolved call: that alone may touch memory unseen.
std::optional<Obstacle> find_obstacle(llvm::Function &stage);

/// Whether the stage must run in its own work-groups: it has barriers, local memory or group
/// functions, or asks for group or local ids.
bool needs_groups(llvm::Function &stage);

/// Whether it may matter which work-items share a group, or in which order they start. If not, ids
/// are mere numbers, and any thread can do any item's work.
bool items_cooperate(llvm::Function &stage);

/// "file:line", or nothing where the program has no line information.
std::string location_of(const llvm::Instruction &instruction);

} // namespace kweld::passes
