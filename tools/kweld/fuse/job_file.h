#pragma once

#include "support/result.h"

#include <kweld/kweld.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace kweld::cli {

template <class Handle> using Owned = std::unique_ptr<Handle, void (*)(Handle *)>;

/// Turns a failure of the C API into an error.
Result<> check_status(kweld_status status);

struct JobBuffer {
  std::string name;
  std::uint64_t size = 0;
};

/// What a file for `kweld fuse` describes. An argument's identity is the address of its buffer.
struct FuseJob {
  Owned<kweld_batch> batch{nullptr, kweld_batch_release};
  std::uint32_t flags = 0;
  std::map<std::string, JobBuffer> buffers;
};

/// `device` is a selector. If it is empty, the file's target is taken, or else the default device.
Result<FuseJob> read_job(const std::string &path, const std::string &device);

} // namespace kweld::cli
