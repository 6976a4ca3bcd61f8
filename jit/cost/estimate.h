#pragma once

#include "passes/analysis/proof.h"

namespace kweld::passes {

/// The door to the sample that leaves no guard. What comes through it may choose among forms that
/// are all right, and no more: the include check keeps it from passes/ and jit/legality.
class Sample {
public:
  static double estimate(const Uniform &value) { return static_cast<double>(value.sample_); }
  static bool likely(const Condition &condition) { return holds(condition.as_number().sample_); }
  template <class T> static const T &likely(const Guarded<T> &guarded) { return guarded.value_; }
};

} // namespace kweld::passes

namespace kweld::jit {
using passes::Sample;
}
