#pragma once

#include "jit/partition/partition.h"

namespace kweld::jit {

enum class SpanKind : std::uint8_t { resident, tiled };

/// Keeps why parts stay out of spans, for the refusals that a span would have lifted.
class SpanNotes {
public:
  SpanNotes(llvm::ArrayRef<Launches> parts, const Request &request)
      : parts_(parts), request_(request) {}

  /// `why` follows the name of the part's first kernel. The first reason stands.
  void blame(SpanKind kind, std::size_t part, const char *why);
  void add_to(std::vector<Refusal> &refusals) const;

private:
  [[nodiscard]] std::string reason_near(SpanKind kind, const Refusal &refusal) const;

  llvm::ArrayRef<Launches> parts_;
  const Request &request_;
  std::map<SpanKind, std::map<std::size_t, const char *>> reasons_;
};

} // namespace kweld::jit
