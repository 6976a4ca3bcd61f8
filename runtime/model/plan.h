#pragma once

#include "runtime/model/device.h"
#include "runtime/model/formula.h"
#include "runtime/model/refusal.h"
#include "runtime/model/request.h"
#include "support/result.h"

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kweld {

struct Guard {
  Formula condition = 0;
  /// When false, the plan stays right if the condition fails, but a better one may exist.
  bool required = true;
};

enum class SourceKind : std::uint8_t {
  memory,  ///< The start of the request's memory number `index`.
  bytes,   ///< `size` bytes at position `index` of the values.
  formula, ///< The low `size` bytes of formula `index`.
  local,   ///< As many bytes of local memory as formula `index` says.
  /// At least as many bytes of global memory as formula `index` says, which no other kernel uses
  /// meanwhile. The first `counter_bytes` are zero, and the kernel must leave them so.
  workspace,
};

inline constexpr std::uint32_t counter_bytes = 4096;

struct ArgumentSource {
  SourceKind kind = SourceKind::memory;
  std::uint32_t index = 0;
  std::uint32_t size = 0;
};

/// What a phase of the compiler returned, if the job asked. `name` suits the end of a file's name.
struct Dump {
  std::string name;
  std::string content;
};

/// A fused kernel is launched with no global offset.
struct FusedKernel {
  DeviceCode code;
  std::string entry;
  std::vector<ArgumentSource> arguments;
  std::uint8_t dimensions = 1;
  std::array<Formula, 3> global{};
  /// When absent, any work-group size is right, and the global size may be rounded up to suit it.
  std::optional<std::array<Formula, 3>> local;
  /// When present and false, the step's launches run unfused instead.
  std::optional<Formula> worthwhile;
  /// Memories whose stores were dropped, and memories that are still stored to.
  std::vector<std::uint32_t> internalized;
  std::vector<std::uint32_t> written;
  /// The traffic to global memory that fusing avoids.
  Formula bytes_saved = 0;
  /// A guard on its memories, whose addresses no formula can name: they must start at a multiple.
  std::uint32_t alignment = 1;
  /// It was compiled for `local`, so it takes that size whatever limit the driver reports.
  bool requires_group = false;
  /// Its phases, barriers or tiles in words, if it spans a dependence across the device.
  std::string structure;
  std::vector<Dump> dumps;
};

/// Running `launches` unfused, in order, may always stand in for `fused`.
struct Step {
  std::vector<std::uint32_t> launches;
  std::optional<FusedKernel> fused;
};

/// Steps run one after another, and hold each of the batch's launches exactly once.
struct Plan {
  std::vector<FormulaNode> formulas;
  std::vector<Guard> guards;
  std::vector<Step> steps;
  std::vector<Refusal> refusals;
  /// Values that would make the code faster as constants, should they prove stable.
  std::vector<ByteRange> worth_specializing;
  /// Some launch, fused or not, may depend on the order of its atomics, so that two plain runs may
  /// differ too. A kernel that the compiler could not read counts as one.
  bool order_dependent = false;
  /// The memories in which such a launch stores at places that atomics hand out, as in a queue. No
  /// two runs need agree on them.
  std::vector<std::uint32_t> unordered;
  /// A fused kernel may differ from the driver's own in last bits, as docs/arithmetic.md allows.
  bool inexact = false;
  /// A fused kernel was built with fast math, so no bits are the right ones.
  bool has_fast_math = false;
  std::vector<Dump> dumps;
};

Plan unfused_plan(std::size_t launches);

enum class Fit : std::uint8_t { wrong, right, best };

/// How a plan suits a batch. `numbers` are its formulas, evaluated for that batch.
Fit fit_of(const Plan &plan, std::span<const std::int64_t> numbers);

/// Whether the memories that the kernel takes have its `alignment`.
bool is_aligned_for(const FusedKernel &kernel, std::span<Memory *const> memories);

/// Checks that every number in a decoded plan points at something.
Result<> check_plan(const Plan &plan, const Request &request);

} // namespace kweld
