#pragma once

#include "test/random/generate/library.h"

namespace kweld::test {

struct WiredCommand {
  const Kernel *kernel;
  /// For each of the kernel's pointers.
  std::vector<std::size_t> memories;
  /// For the choices that are the same at every size.
  std::uint64_t habits;
};

/// Which kernels run on which memories. It has no sizes.
struct Wiring {
  std::vector<Memory> memories;
  std::vector<WiredCommand> commands;
  std::size_t iterations = 1;
  bool no_barriers = false;
};

Wiring generate_wiring(Dice &dice, const Library &library);

} // namespace kweld::test
