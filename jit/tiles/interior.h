#pragma once

#include "jit/analyse/graph.h"

namespace kweld::jit {

/// The items of a stage that lie `edge` or more from each end, numbered from the first of them.
/// Their code lacks the tests and clamps of the edges.
struct Interior {
  Stage stage;
  std::int64_t edge = 0;
};

class InteriorFinder {
public:
  InteriorFinder(Context &context, Proof &proof) : context_(context), proof_(proof) {}

  /// With the narrowest edge that leaves the simplest code. `launches` are those that it runs.
  Interior of(const Stage &stage, const Launches &launches);

private:
  Context &context_;
  Proof &proof_;
  /// By the names of the kernels, since a loop's steps are alike.
  llvm::StringMap<std::int64_t> edges_;
};

} // namespace kweld::jit
