#pragma once

#include "jit/plan/layout.h"
#include "passes/analysis/dependence.h"

#include <map>

namespace kweld::jit {

using passes::Overlap;

/// How two members share one memory.
struct Sharing {
  std::uint32_t memory = 0;
  Overlap overlap = Overlap::nobody;
  /// Only a property says so.
  bool trusted = false;
  const passes::Access *first = nullptr;
  const passes::Access *second = nullptr;
};

/// Whether one member may follow another inside a kernel.
struct Verdict {
  const Member *first = nullptr;
  const Member *second = nullptr;
  /// The last is `anybody` if they cannot be fused.
  std::vector<Sharing> sharings;
  Assumptions assumptions;

  [[nodiscard]] bool refuses() const {
    return !sharings.empty() && sharings.back().overlap == Overlap::anybody;
  }
};

/// Judges each pair once, however many candidate groups it appears in.
class Verdicts {
public:
  explicit Verdicts(Workspace &workspace) : workspace_(workspace) {}

  const Verdict &of(const Member &first, const Member &second, const Layout &layout);

private:
  Verdict judge(const Member &first, const Member &second, const passes::Correspondence &items);
  std::optional<Overlap> asserted_overlap(const Sharing &sharing, Verdict &verdict,
                                          const passes::Correspondence &items);

  using Identities = llvm::SmallVector<std::pair<bool, std::int64_t>, 3>;
  Workspace &workspace_;
  std::map<std::tuple<const Member *, const Member *, Identities>, Verdict> known_;
};

} // namespace kweld::jit
