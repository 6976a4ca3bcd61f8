#pragma once

#include "runtime/record/report.h"
#include "tools/kweld/layered/child.h"

#include <set>

namespace kweld::cli {

struct LayeredRun {
  ChildExit ended;
  /// One for each process and API that it used, if it said what it did.
  std::vector<record::Report> reports;
  /// Whether every such process reached its exit handlers.
  bool is_whole = true;
  /// The lines in which the API said how it computed each matrix product.
  std::set<std::string> matrix_products;

  /// The statistics of all the processes together, as JSON.
  [[nodiscard]] std::string stats() const;
  [[nodiscard]] std::uint64_t total(const std::string &counter) const;
  void warn_if_partial() const;
};

/// Runs a program with the OpenCL layer and the Level Zero proxy loaded. It warns if they saw
/// nothing.
Result<LayeredRun> run_under_layer(const std::vector<std::string> &command, Variables variables,
                                   const ChildOptions &options = {});

/// Has every plan compiled at once, unless the user chose otherwise.
Variables with_blocking_compiler(Variables variables);

} // namespace kweld::cli
