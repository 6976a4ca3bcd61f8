#pragma once

#include "test/random/loop.h"

#include <memory>
#include <set>

namespace kweld::test {

struct Outcome {
  /// Of each memory; empty unless it is live.
  std::vector<Bytes> contents;
  /// The kernels that reached the driver.
  std::size_t launches = 0;
  /// Only the API tells them before the process exits.
  std::set<std::string> refusals;
  /// What Oclgrind reported meanwhile.
  std::string reports;
};

/// A program that runs sequences on the device that KWELD_DEVICE selects. It throws on any error.
class Host {
public:
  virtual ~Host() = default;

  [[nodiscard]] virtual Limits limits() const = 0;
  /// The sequence has one iteration.
  virtual Outcome run(const std::vector<Source> &sources, const Sequence &sequence, bool fused) = 0;
};

/// Uses the C++ API, inside a fusion or outside.
std::unique_ptr<Host> make_api_host();
/// Makes plain OpenCL calls, through the layer or straight to the driver.
std::unique_ptr<Host> make_layer_host();

/// With its iterations written out, and each one's released memories apart.
Sequence unrolled(const Sequence &sequence);
/// The released memories that no command after this one uses.
std::set<std::size_t> released_after(const Sequence &sequence, const Command &command);

/// The folder that has bin/ and lib/.
std::string own_prefix();

} // namespace kweld::test
