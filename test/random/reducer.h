#pragma once

#include "test/random/loop.h"

#include <functional>

namespace kweld::test {

/// Drops and simplifies parts of the loop, one at a time, for as long as the result `still_fails`.
/// A candidate may be source that does not compile, but never has a race or undefined behaviour.
Loop reduce(Loop loop, const std::function<bool(const Loop &)> &still_fails);

} // namespace kweld::test
