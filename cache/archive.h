#pragma once

#include "cache/entry.h"

#include <functional>
#include <iosfwd>

namespace kweld::cache {

/// Writes the file that `kweld cache export` makes: sealed entries, one after another.
class ArchiveWriter {
public:
  explicit ArchiveWriter(std::ostream &out);
  void add(const Entry &entry);
  /// Without this, the archive reads as truncated.
  void finish();

private:
  std::ostream &out_;
  std::uint64_t count_ = 0;
};

/// Hands each entry to `visit`, and stops at the first error.
Result<> read_archive(std::istream &in, const std::function<Result<>(const Entry &)> &visit);

} // namespace kweld::cache
