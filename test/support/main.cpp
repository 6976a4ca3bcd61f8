// Every test program sets up its own environment, so it runs the same alone as under ctest.
#include "test/support/support.h"

#include <catch2/catch_session.hpp>

#include <cstdlib>
#include <filesystem>

namespace kweld::test {
// Defined by the build.
extern const char *const toolchain_programs;
extern const char *const toolchain_drivers;
} // namespace kweld::test

int main(int argc, char **argv) {
  using namespace kweld::test;
  // Static, so that it outlives an engine that writes to it at exit.
  static const TempDir cache;
  setenv("KWELD_CACHE_DIR", cache.path().c_str(), 1);
  unsetenv("KWELD_CACHE_URL");
  setenv("POCL_CACHE_DIR", (build_dir() + "/pocl-cache").c_str(), 0);
  if (std::filesystem::exists(toolchain_drivers))
    setenv("OCL_ICD_VENDORS", toolchain_drivers, 0);

  const char *path = std::getenv("PATH");
  const std::string programs = build_dir() + "/bin:" + toolchain_programs;
  setenv("PATH", (programs + ":" + (path ? path : "/usr/bin:/bin")).c_str(), 1);

  return Catch::Session().run(argc, argv);
}
