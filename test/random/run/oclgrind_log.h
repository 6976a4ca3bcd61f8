#pragma once

#include "support/files.h"

#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

namespace kweld::test {

/// Has Oclgrind look for races in the next context that is made, and receives all its
/// reports. Other drivers leave it empty.
class OclgrindLog {
public:
  OclgrindLog() {
    if (!file_)
      throw std::runtime_error("cannot make a file for Oclgrind's reports");
    setenv("OCLGRIND_LOG", ("/proc/self/fd/" + std::to_string(file_.get())).c_str(), 1);
    setenv("OCLGRIND_DATA_RACES", "1", 0);
    // Its optimizer makes instructions that its checks do not know, and drops accesses.
    setenv("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable", 0);
    setenv("OCLGRIND_NUM_THREADS", "1", 0);
    // It would fall silent for the rest of the process.
    setenv("OCLGRIND_MAX_ERRORS", "2000000000", 1);
  }

  /// The start of what has been reported since the last call.
  std::string take() {
    std::string text(600, '\0');
    text.resize(std::max<ssize_t>(read(file_.get(), text.data(), text.size()), 0));
    lseek(file_.get(), 0, SEEK_END);
    return text;
  }

private:
  FileDescriptor file_{memfd_create("oclgrind", MFD_CLOEXEC)};
};

} // namespace kweld::test
