#pragma once

#include "tools/kweld/layered/layered_run.h"

namespace kweld::cli {

/// A kernel that shares its name with others, or has a mangled one.
struct KernelNote {
  std::string label;
  /// What tells it apart: its first line or options that the others lack, or its full name.
  std::string detail;
};

/// Short names that tell a run's kernels apart. Libraries give many one name, or mangled ones.
class KernelLabels {
public:
  /// The reports must outlive it.
  explicit KernelLabels(const std::vector<record::Report> &reports);

  [[nodiscard]] std::string of(const record::Report &report,
                               const record::ReportedLaunch &launch) const;
  [[nodiscard]] std::vector<KernelNote> notes() const;

private:
  struct Known {
    std::string name;
    const record::ReportedProgram *program;
    std::string short_name;
    std::string label;
  };

  [[nodiscard]] const Known *find(const std::string &name,
                                  const record::ReportedProgram &program) const;
  [[nodiscard]] std::string distinction_of(const Known &kernel) const;

  std::vector<Known> known_;
};

/// The line with that number, from 1, without its indentation. Empty if there is none.
std::string source_line(const std::string &source, std::size_t number);

} // namespace kweld::cli
