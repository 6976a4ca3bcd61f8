#pragma once

#include "test/random/run/host.h"

#include <atomic>
#include <functional>
#include <optional>
#include <sys/types.h>

namespace kweld::test {

/// How loops are run, whatever they are.
struct Setup {
  bool through_layer = false;
  /// "gpu", "cpu", or empty for the device's own. This and the next two need the tests' compiler.
  std::string shape;
  bool lowers_thresholds = false;
  std::optional<std::uint64_t> missing_rule;
  bool checks_uninitialized = false;
  bool simulates = false;
  std::size_t sequences = sequences_per_loop;
  bool stops_at_fault = false;
  bool is_quiet = false;
};

enum class Fault : std::uint8_t {
  /// An error in the plain run, such as source that does not compile.
  invalid,
  /// The plain run crashed, hung or was reported, so the generator or the driver is wrong.
  unclean,
  /// An error, a crash or a hang in the fused run.
  failed,
  different,
  /// By Oclgrind.
  reported,
};
inline constexpr std::array fault_names{"invalid", "unclean", "failed", "different", "reported"};

/// A loop ends at its first fault.
struct Tally {
  std::uint64_t loops = 0, sequences = 0, fused = 0, wholly_fused = 0, trusted = 0;
  std::array<std::uint64_t, fault_names.size()> faults{};

  Tally &operator+=(const Tally &more);
  [[nodiscard]] std::optional<Fault> first_fault() const;
};

/// The counters and refusals of KWELD_STATS, by name.
using Statistics = std::map<std::string, std::uint64_t>;

/// A process that checks some loops, with an empty cache of its own. The parent never touches a
/// driver, and so may fork.
class Job {
public:
  using Generator = std::function<Loop(std::uint64_t seed, const Limits &limits)>;

  /// What the process leaves in shared memory, even if it dies.
  struct Progress {
    Tally tally;
    Limits limits;
    std::uint64_t seed = 0;
    bool has_started = false;
    bool is_fusing = false;
    /// The parent sets it to have no further loop begin.
    std::atomic<bool> should_stop = false;
  };

  /// Takes the seeds from `first` to below `end`, and prints each fault.
  Job(const Setup &setup, const Generator &generate, std::uint64_t first, std::uint64_t end);
  Job(const Job &) = delete;
  Job &operator=(const Job &) = delete;
  ~Job();

  /// Once this has given true, the progress is final and `statistics` is set. Throws if the process
  /// found no device.
  bool has_ended(bool waits);

  Progress &progress;
  Statistics statistics;
  const std::uint64_t end;

private:
  Setup setup_;
  std::uint64_t first_;
  std::string folder_;
  pid_t process_ = 0;
};

} // namespace kweld::test
