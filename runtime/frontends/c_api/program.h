#pragma once

#include "runtime/execute/built_program.h"
#include "runtime/frontends/c_api/context.h"

struct kweld_program {
  explicit kweld_program(std::shared_ptr<kweld::BuiltProgram> program)
      : built(std::move(program)) {}

  /// Keeps each kernel, so that the driver's object outlives the batches that use it.
  kweld::Result<std::shared_ptr<const kweld::BuiltKernel>> kernel(const std::string &name);

  const std::shared_ptr<kweld::BuiltProgram> built;

private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const kweld::BuiltKernel>> kernels_;
};
