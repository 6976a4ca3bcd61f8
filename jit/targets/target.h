#pragma once

#include "jit/targets/extensions.h"
#include "passes/analysis/barriers.h"
#include "passes/mangling.h"
#include "passes/passes.h"
#include "passes/vocabulary.h"
#include "runtime/model/profile.h"
#include "runtime/model/refusal.h"
#include "support/result.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>

namespace kweld::jit {

/// How the driver's own compiler reads OpenCL C, which ours must match.
struct Dialect {
  /// Whether the driver compiles source at all. If not, unfused kernels come from ours too.
  bool compiles_source = true;
  /// Without `-cl-std`. 120 is OpenCL C 1.2.
  unsigned language_version = 120;
  /// The build options that are known to change nothing, with spaces between.
  llvm::StringRef ignored_options;
  /// How the macros start that only this driver may define, with spaces between.
  llvm::StringRef own_macros =
      "__INTEL __intel __AMD __amd __gfx __GPU__ __MESA __APPLE__ __ARM __MALI __QCOM";
};

/// What in one stage's code can trouble the driver once it stands beside other stages.
struct Hazards {
  /// A test of ours around its barrier would be miscompiled.
  bool needs_whole_range = false;
  /// It has a loop that would be miscompiled in a kernel with a barrier.
  bool forbids_barriers = false;
  passes::Stops::Replication replication;
};

/// Why some stages must not be one kernel.
struct Objection {
  Reason reason;
  std::string detail;
};

/// How a resident kernel's work-groups hand each other their stores.
enum class DeviceOrdering : std::uint8_t { ordered_atomics, fences, own_builtins };

/// One kind of device: its profile, its arithmetic, its driver's faults and its emitter. No other
/// part of the compiler asks which vendor it serves.
class Target {
public:
  explicit Target(const Device &served);
  virtual ~Target() = default;

  /// What the driver's compiler defines after the build options, and ours does not.
  [[nodiscard]] virtual std::string definitions() const { return ""; }
  /// Marks what the driver's compiler would contract in a unit that was source.
  virtual void allow_contraction(llvm::Module &, bool /*of_products*/) const {}
  [[nodiscard]] virtual passes::Arithmetic arithmetic() const;
  /// Whether our build of the function may give other last bits than the driver's.
  [[nodiscard]] virtual bool is_inexact(const passes::BuiltinName &) const { return false; }

  /// Further directives for `HideOperandsPass`.
  [[nodiscard]] virtual std::vector<passes::Directive> operands_to_hide() const { return {}; }
  virtual Hazards hazards_of(llvm::Function &, bool /*has_barrier*/,
                             llvm::FunctionAnalysisManager &) const {
    return {};
  }
  [[nodiscard]] virtual std::optional<Objection>
  objection_to(llvm::ArrayRef<Hazards>, bool /*adds_barrier*/, bool /*in_groups*/) const {
    return std::nullopt;
  }
  /// The passes for a finished kernel that runs in work-groups, if there are any.
  [[nodiscard]] virtual std::string_view last_passes_in_groups() const { return ""; }

  /// Whether `emit` can resolve a call to this declaration, which is no intrinsic.
  [[nodiscard]] bool provides(const llvm::Function &declaration) const;
  [[nodiscard]] bool writes_source() const {
    return device.written_format() == CodeFormat::opencl_c;
  }
  /// The same, or for this module's sake alone.
  [[nodiscard]] bool writes_source_for(const llvm::Module &module) const;
  /// Compiles an optimized spir64 module, whose arithmetic is pinned, and leaves it unusable. What
  /// the device lacks is `unsupported`; code that kweld should have been able to write is
  /// `damaged`.
  Result<DeviceCode> emit(llvm::Module &module) const;

  const Device device;
  const Profile profile;
  Dialect dialect;
  DeviceOrdering ordering = DeviceOrdering::ordered_atomics;

private:
  /// Whether a kernel that calls this is written as OpenCL C, though the device takes other code.
  [[nodiscard]] virtual bool needs_source(const llvm::Function &) const { return false; }
  [[nodiscard]] virtual bool provides_natively(const llvm::Function &declaration) const = 0;
  /// The module has only kernels, and calls only what is provided.
  virtual Result<DeviceCode> write_natively(llvm::Module &module) const = 0;
  /// Adapts a module that is about to become OpenCL C, and returns what must precede its text.
  virtual std::string prepare_source(llvm::Module &) const { return ""; }
};

std::unique_ptr<Target> target_for(const Device &device);

} // namespace kweld::jit
