#pragma once

#include "runtime/frontends/api/internals.h"

namespace kweld::detail {

/// What a command needs of one buffer, through all its accessors.
struct Requirement {
  std::shared_ptr<buffer_state> storage;
  bool writes = false;
  /// Whether none of the old bytes are needed.
  bool discards = false;
  bool has_offset = false;
};

/// What an `Argument` does not say until the command is submitted.
struct GivenArgument {
  bool is_set = false;
  bool is_constant = false;
  /// Of the value, or of what is pointed to.
  number_type type;
  buffer_state *storage = nullptr;
  const void *pointer = nullptr;
};

/// What a fill or a copy reads or writes: part of a buffer, or else bytes at an address.
struct Operand {
  buffer_state *storage = nullptr;
  const void *pointer = nullptr;
  region bytes;
  Promotion promotion = Promotion::none;
};

/// What a handler has collected.
struct command {
  /// Keeps its storage for the next command.
  void clear();

  std::optional<Operation> operation;
  std::vector<Requirement> requirements;
  std::vector<event> after;

  std::shared_ptr<const kernel_state> code;
  Launch launch;
  std::vector<GivenArgument> given;

  Operand target;
  Operand source;
  std::string pattern;
};

/// Records the command if the stream is in fusion mode and it can be fused; else issues it.
EventPtr submit(command &work, const std::shared_ptr<Stream> &stream);

} // namespace kweld::detail
